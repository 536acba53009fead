import * as z from 'zod'
import { headersSchema } from './headers.ts'
import { httpUrl, name, text } from './validation.ts'

export const PROVIDER_TYPES = [
  'OPENAI',
  'ANTHROPIC',
  'AZURE_OPENAI',
  'AWS_BEDROCK',
  'GOOGLE_VERTEX',
  'GOOGLE_GEMINI',
  'COHERE',
  'MISTRAL',
  'GROQ',
  'OPENROUTER',
  'DEEPSEEK',
  'HUGGINGFACE',
  'OLLAMA',
  'META_LLAMA',
  'CUSTOM',
] as const

export type ProviderType = (typeof PROVIDER_TYPES)[number]

const key = z
  .string()
  .trim()
  .min(1)
  .max(8000)
  .regex(/^[!-~]*$/, 'must be ASCII text without spaces, and without "Bearer"')

// It becomes part of a host name.
const place = z.string().regex(/^[a-z0-9][a-z0-9-]{0,39}$/, 'must be lower-case letters, digits and hyphens')

const price = z.number().min(0).max(1_000_000)

const pricesSchema = z.strictObject({
  input: price,
  output: price,
  cachedInput: price.optional().describe('The input price by default.'),
})

export type Prices = z.output<typeof pricesSchema>

export const providerSchema = z.object({
  name,
  type: z.enum(PROVIDER_TYPES),
  url: httpUrl.optional().describe("The base URL, or one of its endpoints. The type's own by default."),
  apiKey: key.optional().describe('Stored as a secret, and sent only to the origin of the URL.'),
  headers: headersSchema.optional().describe('Stored as secrets, and sent only to the origin of the URL.'),
  model: text(200).trim().min(1).optional().describe('The model to use where none is named.'),
  prices: pricesSchema.optional().describe('USD per million tokens, in place of the built-in table.'),
  requestsPerMinute: z.int().min(1).max(1_000_000).optional(),
  region: place.optional().describe('AWS_BEDROCK: such as us-east-1.'),
  accessKeyId: key.optional().describe('AWS_BEDROCK: with secretAccessKey, in place of apiKey.'),
  secretAccessKey: key.optional().describe('AWS_BEDROCK: with accessKeyId.'),
  sessionToken: key.optional().describe('AWS_BEDROCK: for temporary access keys.'),
  cloudProject: z
    .string()
    .regex(/^[a-z0-9][a-z0-9.:-]{0,99}$/, 'must be the id of a Google Cloud project')
    .optional()
    .describe('GOOGLE_VERTEX: the id of the Google Cloud project.'),
  location: place.optional().describe('GOOGLE_VERTEX: such as us-central1. global by default.'),
  serviceAccount: z
    .string()
    .trim()
    .min(1)
    .max(20_000)
    .optional()
    .describe("GOOGLE_VERTEX: the text of a service account's JSON key file, in place of apiKey."),
})

export type ProviderFields = z.output<typeof providerSchema>
