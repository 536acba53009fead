// Reads a generation, which is written in OpenAI's shape, into the AI SDK's.
import type { LanguageModel } from 'ai'
import * as z from 'zod'
import { badInput } from '../platform/errors.ts'
import { readSetting } from '../platform/json-setting.ts'
import { tryParseJson, type JsonObject } from '../platform/json.ts'
import { validate } from '../platform/validation.ts'
import { isStandIn, withStandIns } from './long-integers.ts'
import type { Generation } from './model-client.ts'

export type ChatModel = Extract<LanguageModel, { specificationVersion: 'v3' }>
type CallOptions = Parameters<ChatModel['doGenerate']>[0]
type Prompt = CallOptions['prompt']

const textPart = z.object({ type: z.literal('text'), text: z.string() })
const imagePart = z.object({ type: z.literal('image_url'), image_url: z.object({ url: z.url() }) })

const asParts = (content: unknown) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content)
const plainText = z
  .preprocess(asParts, z.array(textPart))
  .transform((parts) => parts.map(({ text }) => text).join('\n'))

const toolCall = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.unknown() }) })

const messagesSchema = z.object({
  messages: z
    .array(
      z.discriminatedUnion('role', [
        z.object({ role: z.enum(['system', 'developer']), content: plainText }),
        z.object({
          role: z.literal('user'),
          content: z.preprocess(asParts, z.array(z.discriminatedUnion('type', [textPart, imagePart]))),
        }),
        z.object({
          role: z.literal('assistant'),
          content: plainText.nullish(),
          tool_calls: z.array(toolCall).nullish(),
        }),
        z.object({ role: z.literal('tool'), content: plainText, tool_call_id: z.string() }),
      ]),
    )
    .min(1),
})

/** An image's URL is passed on for the provider to read. Forge never downloads it. */
function imageOf(url: string) {
  const [, mediaType, data] = /^data:([^;,]+);base64,(.*)$/s.exec(url) ?? []
  return { type: 'file' as const, mediaType: mediaType ?? 'image/*', data: data ?? new URL(url) }
}

const argumentsOf = (given: unknown) =>
  typeof given === 'string' ? withStandIns(tryParseJson(given) ?? given) : (given ?? {})

function promptOf(given: Generation['messages']): Prompt {
  const { messages } = validate(messagesSchema, { messages: withStandIns(given) })
  const calls = messages.flatMap((message) => (message.role === 'assistant' && message.tool_calls) || [])
  return messages.map((message): Prompt[number] => {
    switch (message.role) {
      case 'user':
        return {
          role: 'user',
          content: message.content.map((part) => (part.type === 'text' ? part : imageOf(part.image_url.url))),
        }
      case 'assistant': {
        const made = (message.tool_calls ?? []).map(({ id, function: called }) => ({
          type: 'tool-call' as const,
          toolCallId: id,
          toolName: called.name,
          input: argumentsOf(called.arguments),
        }))
        const said = message.content ? [{ type: 'text' as const, text: message.content }] : []
        return { role: 'assistant', content: [...said, ...made] }
      }
      case 'tool': {
        const toolCallId = message.tool_call_id
        const toolName = calls.find(({ id }) => id === toolCallId)?.function.name
        if (toolName === undefined) throw badInput('messages has a tool result that answers no tool call.')
        const output = { type: 'text' as const, value: message.content }
        return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] }
      }
      default:
        return { role: 'system', content: message.content }
    }
  })
}

const SPELLINGS = new Map([
  ['maxTokens', 'maxOutputTokens'],
  ['max_tokens', 'maxOutputTokens'],
  ['max_output_tokens', 'maxOutputTokens'],
  ['top_p', 'topP'],
  ['top_k', 'topK'],
  ['stop', 'stopSequences'],
  ['presence_penalty', 'presencePenalty'],
  ['frequency_penalty', 'frequencyPenalty'],
  ['tool_choice', 'toolChoice'],
])

const tool = z
  .object({
    function: z.object({
      name: z.string(),
      description: z.string().optional(),
      parameters: z.record(z.string(), z.unknown()).default({ type: 'object', properties: {} }),
      strict: z.boolean().optional(),
    }),
  })
  .transform(({ function: { parameters, ...about } }) => ({
    type: 'function' as const,
    ...about,
    inputSchema: parameters as object,
  }))

const portable = z
  .object({
    temperature: z.number(),
    maxOutputTokens: z.int().min(1),
    topP: z.number(),
    topK: z.int(),
    seed: z.union([z.int(), z.custom<number>(isStandIn)], { error: 'must be a whole number' }),
    presencePenalty: z.number(),
    frequencyPenalty: z.number(),
    stopSequences: z.preprocess((given) => [given].flat(), z.array(z.string())),
    tools: z.array(tool),
    toolChoice: z.union([
      z.enum(['auto', 'none', 'required']).transform((type) => ({ type })),
      z
        .object({ function: z.object({ name: z.string() }) })
        .transform((choice) => ({ type: 'tool' as const, toolName: choice.function.name })),
    ]),
  })
  .partial()

const parametersSchema = z.object({ parameters: portable })

const RESERVED = ['model', 'messages', 'stream']

/** `settings` are translated for each type of provider. `extra` goes into the request's body as it was written. */
export function readParameters(parameters: Generation['parameters']) {
  const entries = Object.entries(withStandIns(readSetting(parameters) ?? {}) as JsonObject)
    .filter(([, value]) => value != null)
    .map(([name, value]) => [SPELLINGS.get(name) ?? name, value] as const)
  const reserved = entries.find(([name]) => RESERVED.includes(name))
  if (reserved) throw badInput(`parameters cannot hold ${reserved[0]}, which Forge sets itself.`, 'parameters')
  return {
    settings: validate(parametersSchema, { parameters: Object.fromEntries(entries) }).parameters,
    extra: Object.fromEntries(entries.filter(([name]) => !Object.hasOwn(portable.shape, name))),
  }
}

export const readGeneration = ({ model, messages, parameters, schema }: Generation) => ({
  model,
  prompt: promptOf(messages),
  ...readParameters(parameters),
  schema,
})

export type ChatRequest = ReturnType<typeof readGeneration>
