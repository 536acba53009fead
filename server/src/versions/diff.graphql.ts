import type { Json } from '@broks-forge/sdk/json'
import type * as Rows from '../../generated/prisma/client.ts'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { diffFields, diffWords, type FieldChange, type WordChange } from './diff.ts'
import { Version } from './interfaces.graphql.ts'
import { requireVersion } from './versions.ts'

const WordChangeKind = describedEnum('WordChangeKind', 'Which side of a comparison has a piece of text.', {
  SAME: 'Both.',
  ADDED: 'Only the later one.',
  REMOVED: 'Only the earlier one.',
})

export const WordChangeType = builder.objectRef<WordChange>('WordChange').implement({
  description: 'A piece of a word-by-word comparison.',
  fields: (t) => ({ kind: t.expose('kind', { type: WordChangeKind }), text: t.exposeString('text') }),
})

export const FieldChangeType = builder.objectRef<FieldChange>('FieldChange').implement({
  description: 'A field that differs between two versions.',
  fields: (t) => ({
    path: t.exposeString('path'),
    before: t.exposeString('before', { nullable: true }),
    after: t.exposeString('after', { nullable: true }),
    metric: t.exposeString('metric', { nullable: true, description: 'The label of the metric that it belongs to.' }),
    isMove: t.boolean({
      description: 'The metric changed its place. `before` and `after` are the places, counted from 1.',
      resolve: ({ isMove }) => isMove ?? false,
    }),
    words: t.field({ type: [WordChangeType], resolve: ({ before, after }) => diffWords(before ?? '', after ?? '') }),
  }),
})

export const VersionDiff = builder.objectRef<{ from: Rows.Version; to: Rows.Version }>('VersionDiff').implement({
  description: 'How two versions of one kind differ.',
  fields: (t) => ({
    from: t.expose('from', { type: Version }),
    to: t.expose('to', { type: Version }),
    fields: t.field({
      type: [FieldChangeType],
      resolve: ({ from, to }) => diffFields(from.content as Json, to.content as Json),
    }),
  }),
})

builder.queryField('versionDiff', (t) =>
  t.field({
    type: VersionDiff,
    description: 'Compares any two versions of one kind.',
    args: { from: t.arg.id({ required: true }), to: t.arg.id({ required: true }) },
    async resolve(_root, args, ctx) {
      const from = await requireVersion(ctx, args.from, 'VIEWER')
      return { from, to: await requireVersion(ctx, args.to, 'VIEWER', from.kind) }
    },
  }),
)
