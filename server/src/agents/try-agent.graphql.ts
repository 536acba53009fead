import { PROJECT_REFERENCE } from '../access/projects.graphql.ts'
import { builder } from '../platform/builder.ts'
import { withoutNulls } from '../platform/validation.ts'
import { AgentVersionInput, readAgentVersion } from './agents.graphql.ts'
import { tryAgent, type Attempt } from './try-agent.ts'

const AgentAttempt = builder.objectRef<Attempt>('AgentAttempt').implement({
  description: 'One trial call to an agent. It has an `output` or an `error`.',
  fields: (t) => ({
    request: t.exposeString('request', { description: 'The body that was sent.' }),
    httpStatus: t.exposeInt('httpStatus', { nullable: true }),
    latencyMs: t.exposeFloat('latencyMs', { nullable: true }),
    reply: t.exposeString('reply', { nullable: true, description: 'The start of the raw reply.' }),
    output: t.exposeString('output', { nullable: true, description: 'The answer that was read from it.' }),
    error: t.exposeString('error', { nullable: true }),
  }),
})

const TryAgentInput = builder.inputType('TryAgentInput', {
  description: 'Settings to try, and one input.',
  fields: (t) => ({
    project: t.id({ required: true, description: PROJECT_REFERENCE }),
    agentId: t.id({ description: 'The agent whose stored secrets fill the headers that have no value.' }),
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
