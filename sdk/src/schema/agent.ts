import * as z from 'zod'
import { headersSchema } from './headers.ts'
import { exactJsonSchema, displayJsonSchema, storedSetting } from './json-setting.ts'
import { httpUrl, prose, text, valueName } from './validation.ts'
import { authSchema } from './auth.ts'
import { codeHash, codeModule } from './code.ts'

export const PROTOCOLS = ['JSON', 'OPENAI_CHAT', 'LANGGRAPH', 'A2A', 'MODEL', 'CODE'] as const
export const ENVIRONMENTS = ['DEVELOPMENT', 'STAGING', 'PRODUCTION'] as const

export const FRAMEWORKS = [
  'SPRING_AI',
  'LANGGRAPH',
  'LANGCHAIN',
  'CREWAI',
  'AUTOGEN',
  'PYDANTIC_AI',
  'SEMANTIC_KERNEL',
  'LLAMA_INDEX',
  'CUSTOM_REST',
  'OTHER',
] as const

export const CAPABILITIES = [
  'STREAMING',
  'MEMORY',
  'RAG',
  'TOOLS',
  'STRUCTURED_OUTPUT',
  'REASONING',
  'MULTI_AGENT',
] as const

export const MAX_EXTRACTED_VALUES = 20

/** In `extract`, these stand in place of a path. */
export const RAW_ANSWER = 'RAW_ANSWER'
export const RAW_ANSWER_WITH_REASONING = 'RAW_ANSWER_WITH_REASONING'

const jsonPath = text(500).trim().min(1)

export const agentVersionSchema = z.object({
  url: httpUrl
    .optional()
    .describe(
      'Forge sends a POST here for each item. Write {{secret:VALUE}} around a key that its name does not give away.',
    ),
  provider: text(200).trim().min(1).optional().describe('In place of a URL: the provider whose model is the agent.'),
  module: codeModule
    .optional()
    .describe('In place of a URL: a function, as ./agent.ts, ./agent.ts#run or ./agent.py#run.'),
  command: z
    .array(text(4000))
    .min(1)
    .max(100)
    .optional()
    .describe('In place of a URL: a program and its arguments. It reads the input on stdin, and prints its reply.'),
  codeHash: codeHash.optional(),
  runOn: z
    .enum(['SERVER', 'CLIENT'])
    .optional()
    .describe('CLIENT calls the URL from where `forge` was started, and keeps its headers there.'),
  protocol: z.enum(PROTOCOLS).default('JSON'),
  headers: headersSchema.optional().describe('Stored as secrets, and sent only to the origin of the URL.'),
  auth: authSchema.optional().describe('A bearer token, an API key or a login. Stored as a secret header.'),
  body: text(100_000).optional(),
  output: jsonPath.optional().describe('JSONPath of the answer in the reply.'),
  usage: jsonPath.optional().describe('JSONPath of the token counts and cost in the reply.'),
  toolCalls: jsonPath.optional().describe('JSONPath of the tool calls in the reply.'),
  extract: z
    .record(valueName, jsonPath)
    .refine(
      (paths) => Object.keys(paths).length <= MAX_EXTRACTED_VALUES,
      `may name at most ${MAX_EXTRACTED_VALUES} values`,
    )
    .optional()
    .describe(
      "JSONPaths of values in the reply, by a name that a metric's `of` takes. `documents` is what was retrieved. RAW_ANSWER or RAW_ANSWER_WITH_REASONING, in place of a path, is the answer as it came.",
    ),
  session: jsonPath.optional().describe('JSONPath of a session id that the agent issues, for {{run.session}}.'),
  model: text(200)
    .trim()
    .min(1)
    .optional()
    .describe('Sent to a provider, OPENAI_CHAT and LANGGRAPH. Offered to a body as {{model}}.'),
  parameters: exactJsonSchema
    .optional()
    .describe('Sent to a provider, OPENAI_CHAT and LANGGRAPH. Offered to a body as {{parameters.NAME}}.'),
  stream: z.boolean().optional().describe('OPENAI_CHAT: asks for a streamed reply.'),
  assistant: text(200)
    .trim()
    .min(1)
    .optional()
    .describe('LANGGRAPH: the name of a graph or the id of an assistant. Default: agent.'),
  a2aVersion: z
    .string()
    .regex(/^(0\.3|1\.0)$/, 'must be 0.3 or 1.0')
    .optional()
    .describe('A2A: "0.3" or "1.0". By default Forge finds out.'),
  label: text(200).trim().min(1).optional(),
  environment: z.enum(ENVIRONMENTS).optional(),
  gitCommit: text(100).optional(),
  notes: prose.optional().describe('Why this version exists.'),
})

/** The API also takes the version that is being edited, which a file has no use for. */
export const agentVersionInputSchema = agentVersionSchema.extend({ secretsFrom: z.string().optional() })

const optionalText = z.string().optional()

/** What an agent version pins. */
export const storedAgentSchema = z.object({
  url: optionalText,
  provider: optionalText,
  module: optionalText,
  command: z.array(z.string()).optional(),
  /** Any code has one. A function that was given to the SDK has no module or command. */
  codeHash: optionalText,
  /** Code has it too. */
  runOn: z.literal('CLIENT').optional(),
  protocol: z.enum(PROTOCOLS),
  headerNames: z.array(z.string()),
  body: optionalText,
  output: optionalText,
  usage: optionalText,
  toolCalls: optionalText,
  extract: z.record(z.string(), z.string()).optional(),
  session: optionalText,
  model: optionalText,
  parameters: storedSetting.optional(),
  stream: z.boolean().optional(),
  assistant: optionalText,
  a2aVersion: optionalText,
  label: optionalText,
  environment: z.enum(ENVIRONMENTS).optional(),
  gitCommit: optionalText,
})

export type StoredAgentSettings = z.output<typeof storedAgentSchema>

/** The same, with its provider's URL and default model filled in. Code has `CODE_URL`. */
export type AgentSettings = StoredAgentSettings & { url: string }

export const agentDetailsSchema = z.object({
  framework: z.enum(FRAMEWORKS).nullish(),
  language: text(50).nullish(),
  capabilities: z.array(z.enum(CAPABILITIES)).nullish(),
  metadata: displayJsonSchema.nullish(),
  healthUrl: httpUrl.nullish(),
  healthIntervalMinutes: z.int().min(1).max(1440).nullish(),
})

export const storedDetailsSchema = agentDetailsSchema.pick({ framework: true, capabilities: true }).extend({
  language: z.string().nullish(),
  metadata: storedSetting.nullish(),
  healthUrl: z.string().nullish(),
  healthIntervalMinutes: z.number().nullish(),
})

export type AgentDetails = z.output<typeof storedDetailsSchema>
