import {
  CAPABILITIES,
  ENVIRONMENTS,
  FRAMEWORKS,
  type PROTOCOLS,
  type StoredAgentSettings as Stored,
} from '@broks-forge/sdk/schema/agent'
import { toApiSetting } from '@broks-forge/sdk/schema/json-setting'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import type { InputFieldBuilder } from '@pothos/core'
import { Actor, loadActor } from '../access/actors.graphql.ts'
import { builder, describedEnum, type SchemaTypes } from '../platform/graphql/builder.ts'
import { parseUuid } from '../platform/ids.ts'
import { Provider } from '../providers/providers.graphql.ts'
import { loadProvider } from '../providers/providers.ts'
import { defineArtifactKind, newArtifactFields } from '../versions/kind-types.graphql.ts'
import { HeaderInput, parseHeaderInputs, SecretHeader, SECRETS_FROM } from '../versions/secret-headers.graphql.ts'
import { loadSecretHeaders } from '../versions/secret-headers.ts'
import { agentDetails, agents, agentSettings, createAgent, updateAgent } from './agents.ts'
import { DEFAULT_BODY } from './protocols/request-body.ts'

export const { artifactType: Agent, versionType: AgentVersion } = defineArtifactKind('AGENT', {
  artifact: 'An AI agent: a service, a model, a function or a command.',
  version: 'How to call one build of an agent.',
})

const Protocol = describedEnum<(typeof PROTOCOLS)[number]>('Protocol', 'How Forge talks to an agent.', {
  JSON: 'Any body, and a reply in JSON, plain text, SSE or NDJSON.',
  OPENAI_CHAT: "OpenAI's chat completions, plain or streamed.",
  LANGGRAPH: "A LangGraph server's `/runs/stream`.",
  A2A: 'Agent2Agent 0.3 or 1.0, over JSON-RPC.',
  MODEL: "None: a provider's model answers. It is set by naming a provider.",
  CODE: 'None: a runner calls a function or a command. It is set by naming one.',
})
const RunOn = describedEnum('RunOn', 'Where the calls to an agent are made.', {
  SERVER: "By Forge's workers.",
  CLIENT: 'By a runner: the `forge` command or the SDK, where it was started.',
})
const Environment = builder.enumType('Environment', { description: 'Where a build runs.', values: ENVIRONMENTS })
const Framework = builder.enumType('Framework', { description: 'What an agent is built with.', values: FRAMEWORKS })
const Capability = builder.enumType('Capability', { description: 'Something an agent does.', values: CAPABILITIES })
const Visibility = describedEnum('Visibility', 'Who sees an agent and its jobs.', {
  PROJECT: 'Everyone in the project.',
  PRIVATE: 'Its owner, and administrators.',
})

const SHOWN_AS_TEXT = 'An object, or its JSON text if it holds a number that a double would round.'

builder.objectFields(Agent, (t) => ({
  visibility: t.expose('visibility', { type: Visibility }),
  owner: t.field({
    type: Actor,
    nullable: true,
    resolve: ({ ownerId }, _args, ctx) => (ownerId ? loadActor(ctx, `user:${ownerId}`) : null),
  }),
  framework: t.field({ type: Framework, nullable: true, resolve: (agent) => agentDetails(agent).framework }),
  language: t.string({ nullable: true, resolve: (agent) => agentDetails(agent).language }),
  capabilities: t.field({ type: [Capability], resolve: (agent) => agentDetails(agent).capabilities ?? [] }),
  metadata: t.field({
    type: 'JSON',
    nullable: true,
    description: SHOWN_AS_TEXT,
    resolve: (agent) => agentDetails(agent).metadata,
  }),
  healthUrl: t.string({
    nullable: true,
    resolve: (agent) => agentDetails(agent).healthUrl,
  }),
  healthIntervalMinutes: t.int({
    nullable: true,
    description: 'Null when health is checked only on demand.',
    resolve: (agent) => agentDetails(agent).healthIntervalMinutes,
  }),
}))

builder.objectFields(AgentVersion, (t) => {
  const setting = (
    key: keyof { [Key in keyof Stored as Stored[Key] extends string | undefined ? Key : never]: unknown },
    description?: string,
  ) => t.string({ nullable: true, description, resolve: (version) => agentSettings(version)[key] })
  return {
    url: t.string({
      nullable: true,
      description: 'Null for a provider and for code. Here, in the body and in the parameters, a key reads `[secret]`.',
      resolve: (version) => agentSettings(version).url,
    }),
    provider: t.field({
      type: Provider,
      nullable: true,
      resolve(version, _args, ctx) {
        const id = parseUuid('provider', agentSettings(version).provider ?? '')
        return id ? loadProvider(ctx, id) : null
      },
    }),
    module: setting('module', "The function's file, relative to the `forge.yaml`, and its export."),
    command: t.stringList({ nullable: true, resolve: (version) => agentSettings(version).command }),
    codeHash: setting('codeHash', 'The SHA-256 of its code. A function that was given to the SDK has only this.'),
    runOn: t.field({ type: RunOn, resolve: (version) => agentSettings(version).runOn ?? 'SERVER' }),
    protocol: t.field({ type: Protocol, resolve: (version) => agentSettings(version).protocol }),
    body: t.string({
      nullable: true,
      description: 'The template, as JSON text. Null where the protocol writes the request.',
      resolve(version) {
        const { body, protocol } = agentSettings(version)
        return body ?? (protocol === 'JSON' ? DEFAULT_BODY : null)
      },
    }),
    headers: t.field({
      type: [SecretHeader],
      resolve: (version, _args, ctx) => loadSecretHeaders(ctx, version.id),
    }),
    output: setting('output', 'JSONPath of the answer.'),
    usage: setting('usage', 'JSONPath of the token counts.'),
    toolCalls: setting('toolCalls', 'JSONPath of the tool calls.'),
    extract: t.field({
      type: 'JSON',
      nullable: true,
      description: 'JSONPaths of values in the reply, by name.',
      resolve: (version) => agentSettings(version).extract,
    }),
    session: setting('session', 'JSONPath of a session id that the agent issues.'),
    model: setting('model'),
    parameters: t.field({
      type: 'JSON',
      nullable: true,
      description: SHOWN_AS_TEXT,
      resolve: (version) => toApiSetting(agentSettings(version).parameters),
    }),
    stream: t.boolean({ resolve: (version) => agentSettings(version).stream ?? false }),
    assistant: setting('assistant'),
    a2aVersion: setting('a2aVersion'),
    label: setting('label'),
    gitCommit: setting('gitCommit'),
    environment: t.field({
      type: Environment,
      nullable: true,
      resolve: (version) => agentSettings(version).environment,
    }),
  }
})

type Fields = InputFieldBuilder<SchemaTypes, 'InputObject'>

const AuthInput = builder.inputType('AuthInput', {
  description: 'One of `bearer`, `apiKey` and `username`. It is stored as a secret header.',
  fields: (t) => ({
    bearer: t.string({ description: 'Sent as `Authorization: Bearer TOKEN`.' }),
    apiKey: t.string(),
    header: t.string({ description: 'Where `apiKey` goes. The default is `X-API-Key`.' }),
    username: t.string({ description: 'For basic authentication.' }),
    password: t.string(),
  }),
})

export const AgentVersionInput = builder.inputType('AgentVersionInput', {
  description: 'How to call one build of an agent.',
  fields: (t) => ({
    url: t.string({
      description:
        'Here, in the body and in the parameters, `{{secret:VALUE}}` marks a key, and `[secret]` keeps the stored one.',
    }),
    provider: t.id({ description: 'In place of a URL: the id or name of the provider whose model is the agent.' }),
    module: t.string({
      description: 'In place of a URL: the function that a runner calls. The server only records it.',
    }),
    command: t.stringList({ description: 'In place of a URL: the command that a runner starts.' }),
    codeHash: t.string({ description: 'The SHA-256 of that code, which a runner gives.' }),
    runOn: t.field({ type: RunOn }),
    protocol: t.field({ type: Protocol }),
    headers: t.field({ type: [HeaderInput] }),
    auth: t.field({ type: AuthInput }),
    body: t.string({ description: `A template, as JSON text. The default is \`${DEFAULT_BODY}\`.` }),
    output: t.string({ description: 'JSONPath of the answer. By default it is looked for under the usual keys.' }),
    usage: t.string({ description: 'JSONPath of the token counts.' }),
    toolCalls: t.string({ description: 'JSONPath of the tool calls.' }),
    extract: t.field({
      type: 'JSON',
      description:
        "JSONPaths of values in the reply, by a name that a metric's `of` takes. `documents` is what was retrieved.",
    }),
    session: t.string({ description: 'JSONPath of a session id that the agent issues, for `{{run.session}}`.' }),
    model: t.string({ description: 'Sent by OPENAI_CHAT and LANGGRAPH. Offered to a body as `{{model}}`.' }),
    parameters: t.field({
      type: 'JSON',
      description:
        'An object, or its JSON text, which keeps a number that a double would round. ' +
        'Sent by OPENAI_CHAT and LANGGRAPH. Offered to a body as `{{parameters.NAME}}`.',
    }),
    stream: t.boolean({ description: 'OPENAI_CHAT: asks for a streamed reply.' }),
    assistant: t.string({
      description: 'LANGGRAPH: the name of a graph or the id of an assistant. The default is `agent`.',
    }),
    a2aVersion: t.string({ description: 'A2A: `0.3` or `1.0`. By default Forge finds out.' }),
    label: t.string({ description: 'Names the build. A new label makes a new version.' }),
    environment: t.field({ type: Environment }),
    gitCommit: t.string(),
    notes: t.string(),
    secretsFrom: t.id({ description: SECRETS_FROM }),
  }),
})

export const readAgentVersion = (input: typeof AgentVersionInput.$inferInput) =>
  withoutNulls({ ...input, headers: parseHeaderInputs(input.headers), auth: input.auth && withoutNulls(input.auth) })

const detailFields = (t: Fields) => ({
  visibility: t.field({ type: Visibility }),
  ownerId: t.id({ description: 'A member of the organization.' }),
  framework: t.field({ type: Framework }),
  language: t.string(),
  capabilities: t.field({ type: [Capability] }),
  metadata: t.field({ type: 'JSON', description: 'Any object, or its JSON text, such as retrieval settings.' }),
  healthUrl: t.string({
    description: 'What a health check gets. By default, the usual one for the framework or protocol.',
  }),
  healthIntervalMinutes: t.int({ description: 'From 1 to 1,440. Null, the default, turns scheduled checks off.' }),
})

const CreateAgentInput = builder.inputType('CreateAgentInput', {
  description: 'A new agent with its first version.',
  fields: (t) => ({
    ...newArtifactFields(t),
    ...detailFields(t),
    version: t.field({ type: AgentVersionInput, required: true }),
  }),
})

const UpdateAgentInput = builder.inputType('UpdateAgentInput', {
  description: 'What is left out stays as it is.',
  fields: (t) => ({ revision: t.int({ required: true }), ...detailFields(t) }),
})

builder.mutationFields((t) => ({
  createAgent: t.field({
    type: Agent,
    description: 'Its first version becomes the active one.',
    args: { input: t.arg({ type: CreateAgentInput, required: true }) },
    resolve: (_root, { input }, ctx) => createAgent(ctx, input, readAgentVersion(input.version)),
  }),
  createAgentVersion: t.field({
    type: AgentVersion,
    description: 'It waits for a promotion. The same label and settings give the version that already has them.',
    args: { agentId: t.arg.id({ required: true }), input: t.arg({ type: AgentVersionInput, required: true }) },
    resolve: (_root, { agentId, input }, ctx) => agents.createVersion(ctx, agentId, readAgentVersion(input)),
  }),
  updateAgent: t.field({
    type: Agent,
    description: 'Edits what describes an agent. Visibility and owner need its owner or an ADMIN.',
    args: { id: t.arg.id({ required: true }), input: t.arg({ type: UpdateAgentInput, required: true }) },
    resolve: (_root, { id, input }, ctx) => updateAgent(ctx, id, input),
  }),
}))
