// Reads a generation, which is written in OpenAI's shape, into the AI SDK's.
import { badInput } from '@broks-forge/sdk/errors'
import { getMember, isJsonObject, tryParseJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { validate } from '@broks-forge/sdk/schema/validation'
import type { LanguageModel } from 'ai'
import * as z from 'zod'
import { isEncodedInteger, encodeLongIntegers } from './long-integers.ts'
import type { GenerationRequest } from '../model-client.ts'

export type ChatModel = Extract<LanguageModel, { specificationVersion: 'v3' }>
export type SdkCallOptions = Parameters<ChatModel['doGenerate']>[0]
export type ChatResult = Awaited<ReturnType<ChatModel['doGenerate']>>
type Prompt = SdkCallOptions['prompt']

const PDF_URL = 'data:application/pdf;base64,'
const AUDIO_TYPES: Record<string, string> = { mp3: 'audio/mpeg', m4a: 'audio/mp4' }

const textPart = z.object({ type: z.literal('text'), text: z.string() })
const imagePart = z.object({
  type: z.literal('image_url'),
  image_url: z.object({ url: z.url(), detail: z.string().nullish() }),
})

const filePart = z.object({
  type: z.literal('file'),
  file: z.object({ file_data: z.string().startsWith(PDF_URL), filename: z.string().optional() }),
})
const audioPart = z.object({
  type: z.literal('input_audio'),
  input_audio: z.object({ data: z.string(), format: z.string() }),
})
const userPart = z.discriminatedUnion('type', [textPart, imagePart, filePart, audioPart])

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
          content: z.preprocess(asParts, z.array(userPart)),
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

function imageData(url: string) {
  if (!/^data:/i.test(url)) {
    const link = new URL(url)
    // Google wants the type of a link too.
    const extension = /\.(png|gif|webp|heic|heif|jpeg)$/.exec(link.pathname.toLowerCase().replace(/jpg$/, 'jpeg'))?.[1]
    return { mediaType: `image/${extension ?? '*'}`, data: link }
  }
  const [head, mediaType] = /^data:(image\/[^;,]+)(?:;[^;,]+)*;base64,/i.exec(url) ?? []
  if (!head || !mediaType)
    throw badInput('An image_url with a data: URL must hold an image in Base64, as in data:image/png;base64,…')
  return { mediaType: mediaType.toLowerCase(), data: url.slice(head.length) }
}

/** An image's URL is passed on for the provider to read. Forge never downloads it. */
const toImagePart = ({ url, detail }: z.output<typeof imagePart>['image_url']) => ({
  type: 'file' as const,
  ...imageData(url),
  ...(detail && { providerOptions: { openai: { imageDetail: detail }, azure: { imageDetail: detail } } }),
})

function toUserPart(part: z.output<typeof userPart>) {
  if (part.type === 'text') return part
  if (part.type === 'image_url') return toImagePart(part.image_url)
  if (part.type === 'input_audio') {
    const { data, format } = part.input_audio
    return { type: 'file' as const, mediaType: AUDIO_TYPES[format] ?? `audio/${format}`, data }
  }
  const { file_data: url, filename } = part.file
  return { type: 'file' as const, mediaType: 'application/pdf', data: url.slice(PDF_URL.length), filename }
}

export const listFileParts = (prompt: Prompt) =>
  prompt.flatMap((message) => (message.role === 'user' ? message.content.filter((part) => part.type === 'file') : []))

/** For a provider that fetches no image from the web. */
export function refuseImageLinks(provider: string, prompt: Prompt) {
  if (listFileParts(prompt).some(({ data }) => data instanceof URL))
    throw badInput(`${provider} takes an image only as a data: URL, and Forge downloads none.`)
}

const parseArguments = (given: unknown) =>
  typeof given === 'string' ? encodeLongIntegers(tryParseJson(given) ?? given) : (given ?? {})

function refuseMisplacedFiles(messages: Json[]) {
  const isFile = (part: Json) => ['image_url', 'file', 'input_audio'].includes(String(getMember(part, 'type')))
  const holder = messages.find(
    (message) => getMember(message, 'role') !== 'user' && [getMember(message, 'content') ?? []].flat().some(isFile),
  )
  if (holder)
    throw badInput(
      `A model takes files only from the user, and a ${String(getMember(holder, 'role'))} message has one.`,
    )
}

function toSdkPrompt(given: GenerationRequest['messages']): Prompt {
  refuseMisplacedFiles(given)
  const { messages } = validate(messagesSchema, { messages: encodeLongIntegers(given) })
  const calls = messages.flatMap((message) => (message.role === 'assistant' && message.tool_calls) || [])
  return messages.map((message): Prompt[number] => {
    switch (message.role) {
      case 'user':
        return {
          role: 'user',
          content: message.content.map(toUserPart),
        }
      case 'assistant': {
        const made = (message.tool_calls ?? []).map(({ id, function: called }) => ({
          type: 'tool-call' as const,
          toolCallId: id,
          toolName: called.name,
          input: parseArguments(called.arguments),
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
  ['max_completion_tokens', 'maxOutputTokens'],
  ['maxCompletionTokens', 'maxOutputTokens'],
  ['top_p', 'topP'],
  ['top_k', 'topK'],
  ['stop', 'stopSequences'],
  ['presence_penalty', 'presencePenalty'],
  ['frequency_penalty', 'frequencyPenalty'],
  ['tool_choice', 'toolChoice'],
])

export const settingName = (written: string) => SPELLINGS.get(written) ?? written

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

const portableSettingsSchema = z
  .object({
    temperature: z.number(),
    maxOutputTokens: z.int().min(1),
    topP: z.number(),
    topK: z.int(),
    seed: z.union([z.int(), z.custom<number>(isEncodedInteger)], { error: 'must be a whole number' }),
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

const parametersSchema = z.object({ parameters: portableSettingsSchema })

const RESERVED = ['model', 'messages', 'stream']

/** A tool that the provider runs, such as `{ type: 'web_search' }` or Google's `{ googleSearch: {} }`. */
const isProviderTool = (given: Json) =>
  isJsonObject(given) && !given.function && (given.type ? given.type !== 'function' : !given.name)

/** `settings` are translated for each type of provider. `extra` and `ownTools` go into the body as they were written. */
export function parseModelParameters(parameters: GenerationRequest['parameters']) {
  const written = Object.entries(encodeLongIntegers(parseJsonSetting(parameters) ?? {}) as JsonObject).filter(
    ([, value]) => value != null,
  )
  const reserved = written.find(([name]) => RESERVED.includes(name))
  if (reserved) throw badInput(`parameters cannot hold ${reserved[0]}, which Forge sets itself.`, 'parameters')
  const named = Object.fromEntries(written.map(([name, value]) => [settingName(name), value]))
  const ownTools = Array.isArray(named.tools) ? named.tools.filter(isProviderTool) : []
  if (Array.isArray(named.tools)) named.tools = named.tools.filter((given) => !isProviderTool(given))
  return {
    settings: validate(parametersSchema, { parameters: named }).parameters,
    extra: Object.fromEntries(
      Object.entries(named).filter(([name]) => !Object.hasOwn(portableSettingsSchema.shape, name)),
    ),
    ownTools,
    /** How the limit on tokens was spelt. */
    limitName: written.findLast(([name]) => settingName(name) === 'maxOutputTokens')?.[0],
  }
}

const OPENAI_ONLY =
  /^(reasoning_effort|response_format|verbosity|n|logit_bias|logprobs|top_logprobs|parallel_tool_calls|service_tier|user)$/

/** For an API that would ignore them without a word. What Forge leaves out itself, it reports. */
export const withoutOpenAiOnly = (extra: JsonObject) =>
  Object.fromEntries(Object.entries(extra).filter(([name]) => !OPENAI_ONLY.test(name)))

export const toChatRequest = ({ model, messages, parameters, schema }: GenerationRequest) => ({
  model,
  prompt: toSdkPrompt(messages),
  ...parseModelParameters(parameters),
  schema,
})

export type ChatRequest = ReturnType<typeof toChatRequest>
