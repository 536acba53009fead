import * as z from 'zod'
import { headersSchema } from '../platform/header-schema.ts'
import { httpUrl, prose, storableJson, text } from '../platform/validation.ts'

export const PROTOCOLS = ['JSON'] as const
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

const jsonPath = text(500).trim().min(1)

export const agentVersionSchema = z.object({
  url: httpUrl.describe('Forge sends a POST here for each item.'),
  protocol: z.enum(PROTOCOLS).default('JSON'),
  headers: headersSchema.optional().describe('Stored as secrets, and sent only to the origin of the URL.'),
  body: text(100_000).optional(),
  output: jsonPath.optional().describe('JSONPath of the answer in the reply.'),
  usage: jsonPath.optional().describe('JSONPath of the token counts and cost in the reply.'),
  toolCalls: jsonPath.optional().describe('JSONPath of the tool calls in the reply.'),
  model: text(200).trim().min(1).optional().describe('Offered to the body as {{model}}.'),
  parameters: storableJson.optional().describe('Offered to the body as {{parameters.NAME}}.'),
  label: text(200).trim().min(1).optional(),
  environment: z.enum(ENVIRONMENTS).optional(),
  gitCommit: text(100).optional(),
  notes: prose.optional().describe('Why this version exists.'),
})

export type AgentVersionInput = z.output<typeof agentVersionSchema>

/** What an agent version pins. */
export type AgentSettings = Omit<AgentVersionInput, 'headers' | 'notes'> & { headerNames: string[] }

export const agentDetailsSchema = z.object({
  framework: z.enum(FRAMEWORKS).nullish(),
  language: text(50).nullish(),
  capabilities: z.array(z.enum(CAPABILITIES)).nullish(),
  metadata: storableJson.nullish(),
})

export type AgentDetails = z.output<typeof agentDetailsSchema>
