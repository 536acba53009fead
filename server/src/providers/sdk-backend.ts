// Calls the AI SDK's models directly. Its `generateText` would add retries, downloads and warnings on the console.
import { badInput, messageOf } from '../platform/errors.ts'
import { at, dig, isJsonObject, tryParseJson, type Json } from '../platform/json.ts'
import { UnreadableReply } from '../platform/send.ts'
import { tokenCount, type Backend } from './backend.ts'
import { CATALOG } from './catalog.ts'
import type { ProviderPin } from './pin.ts'
import type { ChatModel } from './request.ts'
import { sdkModels, signalFor, STAND_IN_KEY } from './sdk-models.ts'
import { documentOf, type Wire } from './wire.ts'

type Result = Awaited<ReturnType<ChatModel['doGenerate']>>

function merged(base: unknown, extra: unknown): unknown {
  if (!isJsonObject(base) || !isJsonObject(extra)) return extra
  const added = Object.entries(extra).map(([key, value]) => [key, merged(base[key], value)])
  return { ...base, ...Object.fromEntries(added) }
}

/** Runs one call of the SDK over the wire, and undoes its wrapping of errors. */
async function throughSdk<T>(
  pin: ProviderPin,
  wire: Wire,
  extra: object,
  call: (models: Awaited<ReturnType<typeof sdkModels>>, abortSignal: AbortSignal) => PromiseLike<T>,
) {
  const seen: { text?: string; document?: Json; rejection?: { error: unknown } } = {}
  const transport: typeof fetch = async (url, init) => {
    const headers = [...new Headers(init?.headers)].filter(([, value]) => !value.endsWith(STAND_IN_KEY))
    const written = init?.body as string
    const body = Object.keys(extra).length > 0 ? JSON.stringify(merged(JSON.parse(written), extra)) : written
    try {
      seen.text = await wire(url as string, body, Object.fromEntries(headers))
      seen.document = documentOf(seen.text)
    } catch (error) {
      seen.rejection = { error }
      throw error
    }
    return new Response(seen.text)
  }
  const models = await sdkModels(pin)
  try {
    return { result: await call(models, signalFor(transport)), text: seen.text, document: seen.document }
  } catch (error) {
    if (seen.rejection) throw seen.rejection.error
    if (seen.text === undefined) throw badInput(`${pin.type} cannot take this request: ${messageOf(error)}`)
    throw new UnreadableReply(`The provider's reply holds no answer in the shape of ${pin.type}.`, seen.text)
  }
}

function costIn(document: Json | undefined) {
  const cost = dig(document, 'usage', 'cost')
  return typeof cost === 'number' && cost >= 0 && cost < 1e9 ? cost : undefined
}

function refusalIn(document: Json | undefined) {
  const refusal = dig(document, 'choices', 0, 'message', 'refusal')
  return typeof refusal === 'string' && refusal !== '' ? refusal : undefined
}

/** Where Anthropic, Bedrock and Google list the parts of an answer, and where a part has a tool's arguments. */
const ARGUMENT_PLACES = [
  { parts: ['content'], within: ['input'] },
  { parts: ['output', 'message', 'content'], within: ['toolUse', 'input'] },
  { parts: ['candidates', 0, 'content', 'parts'], within: ['functionCall', 'args'] },
]

/** These providers give arguments as objects, whose long integers the SDK rounds. So they are read from the reply. */
function toolCallsOf({ content }: Result, document: Json | undefined) {
  const calls = content.filter((part) => part.type === 'tool-call')
  const stated = ARGUMENT_PLACES.flatMap(({ parts, within }) =>
    [at(document, parts)].flat().map((part) => at(part, within)),
  ).filter(isJsonObject)
  return calls.map(({ toolName, input }, index) => ({
    name: toolName,
    arguments: (stated.length === calls.length ? stated[index] : undefined) ?? tryParseJson(input) ?? input,
  }))
}

function finishOf({ unified, raw }: Result['finishReason']) {
  if (raw === 'error') return raw
  return unified === 'other' ? (raw ?? null) : unified.replace('-', '_')
}

function countsOf({ inputTokens, outputTokens }: Result['usage']) {
  // The SDK writes 0 for a count that was not reported, and no prompt is empty.
  const isReported = Boolean(inputTokens.total)
  const reported = (value: number | undefined) => (isReported ? tokenCount(value) : null)
  return {
    inputTokens: reported(inputTokens.total),
    outputTokens: tokenCount(outputTokens.total || reported(outputTokens.total)),
    cachedTokens: reported(inputTokens.cacheRead),
    cacheWriteTokens: reported(inputTokens.cacheWrite),
    reasoningTokens: reported(outputTokens.reasoning),
  }
}

// OpenAI's strict mode refuses most schemas that people write.
const LENIENT_SCHEMA = { openai: { strictJsonSchema: false } }

/** Their SDK has no top-k, although many of the servers do. */
const COMPATIBLE = ['OPENROUTER', 'HUGGINGFACE', 'META_LLAMA', 'CUSTOM']

export const sdkBackend = (pin: ProviderPin, wire: Wire): Backend => ({
  async generate({ model, prompt, settings, extra, schema }) {
    const format = schema &&
      CATALOG[pin.type].takesSchema && {
        responseFormat: { type: 'json' as const, schema },
        providerOptions: LENIENT_SCHEMA,
      }
    const added =
      settings.topK !== undefined && COMPATIBLE.includes(pin.type) ? { ...extra, top_k: settings.topK } : extra
    const { result, text, document } = await throughSdk(pin, wire, added, (models, abortSignal) =>
      models.languageModel(model).doGenerate({ prompt, ...settings, ...format, abortSignal }),
    )
    const refusal = refusalIn(document)
    const finishReason = refusal ? 'content_filter' : finishOf(result.finishReason)
    if (finishReason === 'error') throw new UnreadableReply('The model failed before it had answered.', text)
    if (finishReason === null && result.content.length === 0)
      throw new UnreadableReply("The provider's reply holds no answer.", text)

    const joined = (type: 'text' | 'reasoning') =>
      result.content.map((part) => (part.type === type ? part.text : '')).join('')
    const toolCalls = toolCallsOf(result, document)
    return {
      text: joined('text') || (refusal ?? ''),
      reasoning: joined('reasoning') || null,
      toolCalls: toolCalls.length > 0 ? toolCalls : null,
      finishReason,
      counted: { ...countsOf(result.usage), statedCostUsd: costIn(document), servedBy: result.response?.modelId },
    }
  },

  async embed(model, texts) {
    const batches: Awaited<ReturnType<Backend['embed']>>[] = []
    for (let done = 0; done < texts.length;) {
      const { result, document } = await throughSdk(pin, wire, {}, async (models, abortSignal) => {
        const embedder = models.embeddingModel(model)
        const values = texts.slice(done, done + ((await embedder.maxEmbeddingsPerCall) ?? Infinity))
        done += values.length
        return embedder.doEmbed({ values, abortSignal })
      })
      batches.push({
        vectors: result.embeddings,
        inputTokens: tokenCount(result.usage?.tokens),
        statedCostUsd: costIn(document),
      })
    }
    const total = (key: 'inputTokens' | 'statedCostUsd') =>
      batches.every((batch) => batch[key] != null)
        ? batches.reduce((sum, batch) => sum + (batch[key] ?? 0), 0)
        : undefined
    return {
      vectors: batches.flatMap(({ vectors }) => vectors),
      inputTokens: total('inputTokens') ?? null,
      statedCostUsd: total('statedCostUsd'),
    }
  },
})
