import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { builder } from '../platform/graphql/builder.ts'
import { defineArtifactKind, newArtifactFields } from '../versions/kind-types.graphql.ts'
import { previewPrompt, prompts, getPromptTemplate } from './prompts.ts'

export const { artifactType: Prompt, versionType: PromptVersion } = defineArtifactKind('PROMPT', {
  artifact: 'A template that turns an item into what the agent receives.',
  version: 'One wording of a prompt.',
})

builder.objectFields(PromptVersion, (t) => ({
  template: t.string({ resolve: getPromptTemplate }),
  variables: t.stringList({
    resolve: (version) => [
      ...new Set(listPlaceholders(parseTemplate(getPromptTemplate(version))).map(({ name }) => name)),
    ],
  }),
  preview: t.string({
    description: 'What the agent would receive for this item.',
    args: { itemId: t.arg.id({ required: true }) },
    resolve: (version, { itemId }, ctx) => previewPrompt(ctx, version, itemId),
  }),
}))

export const PromptVersionInput = builder.inputType('PromptVersionInput', {
  description: 'A wording of a prompt.',
  fields: (t) => ({
    template: t.string({ required: true, description: 'Text with `{{input}}` and `{{column}}` placeholders.' }),
    notes: t.string(),
  }),
})

const CreatePromptInput = builder.inputType('CreatePromptInput', {
  description: 'A new prompt with its first version.',
  fields: (t) => ({ ...newArtifactFields(t), version: t.field({ type: PromptVersionInput, required: true }) }),
})

builder.mutationFields((t) => ({
  createPrompt: t.field({
    type: Prompt,
    description: 'Its first version becomes the active one.',
    args: { input: t.arg({ type: CreatePromptInput, required: true }) },
    resolve: (_root, { input }, ctx) => prompts.create(ctx, input, withoutNulls(input.version)),
  }),
  createPromptVersion: t.field({
    type: PromptVersion,
    description: 'It waits for a promotion. The same template gives the version that already holds it.',
    args: { promptId: t.arg.id({ required: true }), input: t.arg({ type: PromptVersionInput, required: true }) },
    resolve: (_root, { promptId, input }, ctx) => prompts.createVersion(ctx, promptId, withoutNulls(input)),
  }),
}))
