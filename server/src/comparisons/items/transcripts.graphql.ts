import { TranscriptType, TurnExcerptType } from '../../evaluations/runs/transcript.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { WordChangeType } from '../../versions/diff.graphql.ts'
import { loadItemExcerpt, loadItemTranscript, loadTurnChanges } from './item-transcripts.ts'
import { ComparedItemType, ItemResultType } from './items.graphql.ts'
import { diffReplies, TURN_PARTS, type TurnChange } from './turn-changes.ts'

const TurnPart = describedEnum('TurnPart', 'What can differ between two turns.', TURN_PARTS)

const TurnChangeType = builder.objectRef<TurnChange>('TurnChange').implement({
  description: 'A turn in which the two sides of an item differ.',
  fields: (t) => ({
    number: t.exposeInt('number', { description: 'From 1.' }),
    parts: t.expose('parts', { type: [TurnPart], description: 'What is unknown on either side is not listed.' }),
    outputDiff: t.field({
      type: [WordChangeType],
      nullable: true,
      description: 'Null where the replies are long, or have little in common.',
      resolve: diffReplies,
    }),
  }),
})

builder.objectField(ItemResultType, 'transcript', (t) =>
  t.field({
    type: TranscriptType,
    nullable: true,
    description: 'Of the trial shown. Null if it was not run.',
    resolve: (result, _args, ctx) => loadItemTranscript(ctx, result),
  }),
)

builder.objectField(ItemResultType, 'excerpt', (t) =>
  t.field({
    type: TurnExcerptType,
    nullable: true,
    description: 'On both sides, the turn in which the candidate failed, else its last. Null for a single reply.',
    resolve: (result, _args, ctx) => loadItemExcerpt(ctx, result),
  }),
)

builder.objectField(ComparedItemType, 'turnChanges', (t) =>
  t.field({
    type: [TurnChangeType],
    nullable: true,
    description: 'The turns in which the trials shown differ. Null unless both have a transcript.',
    resolve: (item, _args, ctx) => loadTurnChanges(ctx, item),
  }),
)
