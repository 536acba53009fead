import { parsePromptMessages, RUN_MESSAGES, type PromptMessage } from '@broks-forge/sdk/prompt'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { builder } from '../platform/graphql/builder.ts'
import { defineArtifactKind, newArtifactFields } from '../versions/kind-types.graphql.ts'
import { prompts, getPromptTemplate } from './prompts.ts'

export const { artifactType: Prompt, versionType: PromptVersion } = defineArtifactKind('PROMPT', {
  artifact: 'A template that turns an item into what the agent receives.',
  version: 'One wording of a prompt.',
})

const ROLE = 'system, developer, user or assistant. Null for `{{run.messages}}`, the place of the conversation.'

const PromptMessageType = builder.objectRef<PromptMessage>('PromptMessage').implement({
  description: 'A message of a chat prompt.',
  fields: (t) => ({
    role: t.exposeString('role', { nullable: true, description: ROLE }),
    content: t.exposeString('content'),
  }),
})

const PromptMessageInput = builder.inputType('PromptMessageInput', {
  description: 'A message of a chat prompt.',
  fields: (t) => ({ role: t.string({ description: ROLE }), content: t.string({ required: true }) }),
})

builder.objectFields(PromptVersion, (t) => ({
  template: t.string({ description: 'For a chat prompt, its messages as JSON.', resolve: getPromptTemplate }),
  messages: t.field({
    type: [PromptMessageType],
    nullable: true,
    description: 'Null for a text, and for a list that holds more than roles and texts.',
    resolve: (version) => parsePromptMessages(getPromptTemplate(version)),
  }),
  variables: t.stringList({
    resolve: (version) =>
      [...new Set(listPlaceholders(parseTemplate(getPromptTemplate(version))).map(({ name }) => name))].filter(
        (name) => name !== RUN_MESSAGES,
      ),
  }),
}))

export const PromptVersionInput = builder.inputType('PromptVersionInput', {
  description: 'A wording of a prompt.',
  fields: (t) => ({
    template: t.string({ description: 'Text with `{{input}}` and `{{column}}` placeholders.' }),
    messages: t.field({
      type: [PromptMessageInput],
      description: 'In place of a template. With no place and no `{{input}}`, the conversation goes last.',
    }),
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
