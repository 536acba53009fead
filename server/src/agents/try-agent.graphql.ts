import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { PROJECT_REFERENCE } from '../access/organizations/projects.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { AgentVersionInput, readAgentVersion } from './agents.graphql.ts'
import type { Usage } from './replies/usage.ts'
import { tryAgent, type TryAgentResult } from './try-agent.ts'

const AttemptToolCall = builder
  .objectRef<NonNullable<TryAgentResult['toolCalls']>[number]>('AttemptToolCall')
  .implement({
    description: 'A tool that an agent called in a trial.',
    fields: (t) => ({
      name: t.exposeString('name'),
      arguments: t.exposeString('arguments', { description: 'As JSON text.' }),
      result: t.exposeString('result', {
        nullable: true,
        description: 'As JSON text. Null where the reply does not show it.',
      }),
    }),
  })

const AttemptValue = builder.objectRef<NonNullable<TryAgentResult['extracted']>[number]>('AttemptValue').implement({
  description: "A value that an agent's `extract` names, as a trial found it.",
  fields: (t) => ({
    name: t.exposeString('name'),
    value: t.exposeString('value', { nullable: true, description: 'As JSON text. Null if its path found nothing.' }),
  }),
})

const AttemptUsage = builder.objectRef<Usage>('AttemptUsage').implement({
  description: 'What an agent said that a trial used. What it did not report is null.',
  fields: (t) => ({
    inputTokens: t.exposeInt('inputTokens', { nullable: true }),
    outputTokens: t.exposeInt('outputTokens', { nullable: true }),
    cachedTokens: t.exposeInt('cachedTokens', { nullable: true }),
    reasoningTokens: t.exposeInt('reasoningTokens', { nullable: true }),
    costUsd: t.exposeFloat('costUsd', { nullable: true }),
  }),
})

const AgentAttempt = builder.objectRef<TryAgentResult>('AgentAttempt').implement({
  description: 'One trial call to an agent. It has an `output` or an `error`.',
  fields: (t) => ({
    url: t.exposeString('url', { description: 'Where the request went.' }),
    request: t.exposeString('request', { description: 'The body that was sent first.' }),
    calls: t.exposeInt('calls', { description: 'More than one if the protocol had to ask again for its answer.' }),
    httpStatus: t.exposeInt('httpStatus', { nullable: true }),
    latencyMs: t.exposeFloat('latencyMs', { nullable: true }),
    reply: t.exposeString('reply', { nullable: true, description: 'The start of the last raw reply.' }),
    format: t.exposeString('format', {
      nullable: true,
      description: 'The format that the reply was recognized as, such as "Anthropic Messages".',
    }),
    output: t.exposeString('output', { nullable: true, description: 'The answer that was read from it.' }),
    toolCalls: t.expose('toolCalls', {
      type: [AttemptToolCall],
      nullable: true,
      description: 'Null where the reply does not show whether a tool was called.',
    }),
    extracted: t.field({ type: [AttemptValue], resolve: ({ extracted }) => extracted ?? [] }),
    usage: t.expose('usage', { type: AttemptUsage, nullable: true }),
    finishReason: t.exposeString('finishReason', { nullable: true }),
    error: t.exposeString('error', { nullable: true }),
  }),
})

const TryAgentInput = builder.inputType('TryAgentInput', {
  description: 'Settings to try, and one input.',
  fields: (t) => ({
    project: t.id({ required: true, description: PROJECT_REFERENCE }),
    agentId: t.id({
      description: 'The agent whose stored secrets fill each `[secret]`, and the headers that have no value.',
    }),
    version: t.field({ type: AgentVersionInput, required: true }),
    input: t.string({ required: true }),
  }),
})

builder.mutationField('tryAgent', (t) =>
  t.field({
    type: AgentAttempt,
    description: 'Sends one input, and shows the request, the raw reply and what was read from it. It stores no run.',
    args: { input: t.arg({ type: TryAgentInput, required: true }) },
    resolve: (_root, { input }, ctx) =>
      tryAgent(ctx, {
        ...withoutNulls({ ...input, version: readAgentVersion(input.version) }),
        project: input.project,
      }),
  }),
)
