import { builder } from '../platform/graphql/builder.ts'
import { PromptVersion } from '../prompts/prompts.graphql.ts'
import { previewPrompt } from './prompt-preview.ts'

builder.objectField(PromptVersion, 'preview', (t) =>
  t.string({
    description: 'What the agent would receive for this item, or in its first turn. Chat messages are JSON text.',
    args: { itemId: t.arg.id({ required: true }) },
    resolve: (version, { itemId }, ctx) => previewPrompt(ctx, version, itemId),
  }),
)
