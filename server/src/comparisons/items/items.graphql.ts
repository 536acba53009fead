import { formatCount } from '@broks-forge/sdk/format'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import { CriterionType, loadCriteria } from '../../evaluations/runs/criteria.graphql.ts'
import { RunOutcome } from '../../evaluations/runs/runs.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import type { Context } from '../../platform/context.ts'
import { WordChangeType } from '../../versions/diff.graphql.ts'
import { diffWords } from '../../versions/diff.ts'
import type { Comparison } from '../compare.ts'
import { ComparisonType } from '../comparison.graphql.ts'
import { loadItemResult, MAX_SHOWN_LENGTH, type ItemResult, type LocatedResult } from './item-results.ts'
import { listComparedItems, formatItemKey, type ComparedItem, type ItemKind } from './items.ts'

const ItemKindEnum = describedEnum<ItemKind>('ComparedItemKind', 'What became of an item between two jobs.', {
  REGRESSED: 'It passes less often than before, and is not flaky.',
  IMPROVED: 'It passes more often than before, and is not flaky.',
  INCOMPARABLE: 'Its result differs, between jobs that were not graded alike.',
  FLAKY: 'It both passed and failed in the baseline, and in the candidate too unless that had too few trials to tell.',
  UNSCORED: 'It has no scored run in one of the jobs.',
  UNCHANGED: 'It always passes in both jobs, or never.',
  EXPECTED_CHANGED: 'Its expected value differs, so it is not compared.',
  EDITED: 'Its input differs, or a column that both jobs read, so it is not compared.',
  ADDED: 'Only the candidate has it.',
  REMOVED: 'Only the baseline has it.',
  NOT_RUN: 'One of the jobs did not run it.',
  REUSED: 'Both jobs hold the answer of one call, so it is not compared.',
})

const MetricResult = builder.objectRef<ItemResult['results'][number]>('ItemMetricResult').implement({
  description: "One metric's verdict on the trial shown.",
  fields: (t) => ({
    metric: t.exposeString('metric'),
    passed: t.exposeBoolean('passed', { nullable: true }),
    score: t.exposeFloat('score', { nullable: true }),
    detail: t.exposeString('detail', { nullable: true }),
  }),
})

export const ItemResultType = builder.objectRef<LocatedResult>('ItemResult').implement({
  description: 'What one job made of an item. Of several trials it shows the one that tells most of the change.',
  fields: (t) => ({
    sequence: t.exposeInt('sequence'),
    input: t.exposeString('input', { nullable: true }),
    expected: t.exposeString('expected', { nullable: true }),
    passed: t.exposeInt('passed', { description: 'Trials.' }),
    failed: t.exposeInt('failed', { description: 'Trials, the errored ones included.' }),
    unscored: t.exposeInt('unscored', { description: 'Trials.' }),
    runId: t.exposeID('runId', {
      nullable: true,
      description: 'Null for an imported baseline, and if it was not run.',
    }),
    outcome: t.expose('outcome', { type: RunOutcome, nullable: true }),
    output: t.exposeString('output', { nullable: true }),
    error: t.exposeString('error', { nullable: true }),
    latencyMs: t.exposeFloat('latencyMs', { nullable: true }),
    results: t.expose('results', { type: [MetricResult] }),
    criteria: t.field({
      type: [CriterionType],
      description: 'Of the metrics and checks whose scores can lie between 0 and 1.',
      async resolve({ item, which, sequence }, _args, ctx) {
        const { profile, jobs } = item.comparison.sides[which]
        return loadCriteria(ctx, profile, jobs[0] ? await loadJob(ctx, jobs[0].id) : null, sequence)
      },
    }),
  }),
})

export const ComparedItemType = builder.objectRef<ComparedItem>('ComparedItem').implement({
  description: 'One item of a comparison.',
  fields(t) {
    const about = `Longer texts are cut, and end in an ellipsis. At most ${formatCount(MAX_SHOWN_LENGTH)}; the run has them whole.`
    const side = (which: 'before' | 'after') =>
      t.field({
        type: ItemResultType,
        nullable: true,
        description: 'Null if that job lacks the item.',
        args: { maxLength: t.arg.int({ required: true, defaultValue: 2000, description: about }) },
        resolve: (item, { maxLength }, ctx) =>
          loadItemResult(ctx, item, which, Math.max(0, Math.min(maxLength, MAX_SHOWN_LENGTH))),
      })
    return {
      key: t.string({ description: 'Names it within this comparison.', resolve: formatItemKey }),
      kind: t.expose('kind', { type: ItemKindEnum }),
      baseline: side('before'),
      candidate: side('after'),
    }
  },
})
const ComparedItemConnection = defineConnection(ComparedItemType)

builder.objectFields(ComparedItemConnection, (t) => ({
  offset: t.int({ description: 'How many items come before this page.', resolve: ({ place }) => place?.offset ?? 0 }),
  previousCursor: t.string({
    nullable: true,
    description: 'Pass it as `after` for the page before. Null if that is the first page, or there is none.',
    resolve: ({ place }) => place?.previousCursor,
  }),
}))

const SliceInput = builder.inputType('SliceInput', {
  description: 'The items with one value in one column.',
  fields: (t) => ({ column: t.string({ required: true }), value: t.string({ required: true }) }),
})

const findItem = async (ctx: Context, comparison: Comparison, key: string) =>
  (await listComparedItems(ctx, comparison, { key, first: 1 }).rows()).nodes[0]

builder.objectFields(ComparisonType, (t) => ({
  items: t.field({
    type: ComparedItemConnection,
    description: 'In the order of `ComparedItemKind`; then the largest moves first, then in dataset order.',
    args: {
      ...pageArgs(t.arg),
      kinds: t.arg({ type: [ItemKindEnum] }),
      metric: t.arg.string({
        description: "A metric's label, to sort the items by its results and not by their outcomes.",
      }),
      slice: t.arg({ type: SliceInput }),
    },
    resolve: (comparison, args, ctx) => listComparedItems(ctx, comparison, args),
  }),
  item: t.field({
    type: ComparedItemType,
    nullable: true,
    args: { key: t.arg.string({ required: true }) },
    resolve: (comparison, { key }, ctx) => findItem(ctx, comparison, key),
  }),
  outputDiff: t.field({
    type: [WordChangeType],
    nullable: true,
    description: `Of the first ${formatCount(MAX_SHOWN_LENGTH)} characters of an item's two outputs. Null unless it has both.`,
    args: { key: t.arg.string({ required: true }) },
    async resolve(comparison, { key }, ctx) {
      const item = await findItem(ctx, comparison, key)
      if (!item) return null
      const [was, is] = await Promise.all(
        (['before', 'after'] as const).map((which) => loadItemResult(ctx, item, which, MAX_SHOWN_LENGTH)),
      )
      return was?.output == null || is?.output == null ? null : diffWords(was.output, is.output)
    },
  }),
}))
