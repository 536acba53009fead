// Calls the AI SDK's models directly. Its `generateText` would add retries, downloads and warnings on the console.
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { dig, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../platform/network/send.ts'
import { outputWithReasoning, toTokenCount, type Embedded, type ModelBackend } from './backend.ts'
import { finalText } from './final-text.ts'
import { normalizeFinishReason, findRefusal } from './finish-reason.ts'
import type { ProviderPin } from '../pin.ts'
import type { ChatResult } from '../calls/request.ts'
import { withRouteFallback } from './routes.ts'
import { loadSdkModels, createTransportSignal, PLACEHOLDER_KEY } from './sdk-models.ts'
import { createBodyEditor, toCallOptions } from './sdk-request.ts'
import { readModelToolCalls } from './tool-calls.ts'
import { parseProviderJson, type ProviderTransport } from '../calls/transport.ts'

/** Runs one call of the SDK through Forge's transport, and unwraps the errors that the SDK wraps. */
async function callSdk<T>(
  pin: ProviderPin,
  wire: ProviderTransport,
  { model, edit }: { model: string; edit?: ((body: JsonObject) => Json) | undefined },
  call: (models: Awaited<ReturnType<typeof loadSdkModels>>, abortSignal: AbortSignal) => PromiseLike<T>,
) {
  const seen: { text?: string; document?: Json; rejection?: { error: unknown } } = {}
  const transport: typeof fetch = async (url, init) => {
    const headers = [...new Headers(init?.headers)].filter(([, value]) => !value.endsWith(PLACEHOLDER_KEY))
    const written = init?.body as string
    const body = edit ? JSON.stringify(edit(JSON.parse(written))) : written
    try {
      seen.text = await wire(url as string, body, Object.fromEntries(headers))
      seen.document = parseProviderJson(seen.text)
    } catch (error) {
      seen.rejection = { error }
      throw error
    }
    return new Response(seen.text)
  }
  const models = await loadSdkModels(pin, model)
  try {
    return { result: await call(models, createTransportSignal(transport)), text: seen.text, document: seen.document }
  } catch (error) {
    if (seen.rejection) throw seen.rejection.error
    if (seen.text === undefined)
      throw badInput(`This type of provider (\`${pin.type}\`) cannot take this request: ${errorMessage(error)}`)
    throw new UnreadableReply(
      `The provider's reply holds no answer in the shape of its type (\`${pin.type}\`).`,
      seen.text,
    )
  }
}

function readStatedCost(document: Json | undefined) {
  const cost = dig(document, 'usage', 'cost')
  return typeof cost === 'number' && cost >= 0 && cost < 1e9 ? cost : undefined
}

const countAt = (document: Json | undefined, ...path: string[]) => {
  const count = dig(document, ...path)
  return typeof count === 'number' ? toTokenCount(count) : null
}

/** Google's total also counts what its own tools gave the model to read. */
function readTotalTokens(document: Json | undefined) {
  const google = countAt(document, 'usageMetadata', 'totalTokenCount')
  if (google === null) return countAt(document, 'usage', 'total_tokens')
  return google - (countAt(document, 'usageMetadata', 'toolUsePromptTokenCount') ?? 0)
}

function readTokenCounts({ inputTokens, outputTokens }: ChatResult['usage'], document: Json | undefined) {
  // The SDK writes 0 for a count that was not reported, and no prompt is empty.
  const isReported = Boolean(inputTokens.total)
  const reported = (value: number | undefined) => (isReported ? toTokenCount(value) : null)
  const input = reported(inputTokens.total)
  const cached = reported(inputTokens.cacheRead)
  const output = toTokenCount(outputTokens.total || reported(outputTokens.total))
  const reasoning = reported(outputTokens.reasoning)
  // A gateway that counts cached tokens beside the input has them in its total, where they would pass for reasoning.
  const total = (cached ?? 0) > (input ?? 0) ? null : readTotalTokens(document)
  const written = outputWithReasoning({ input, output, reasoning, total })
  const unreported = output && written ? written - output : 0
  return {
    inputTokens: input,
    outputTokens: written,
    cachedTokens: cached,
    cacheWriteTokens: reported(inputTokens.cacheWrite),
    reasoningTokens: reasoning || unreported || reasoning,
  }
}

/** The Responses API marks what a model says on the way to its answer. */
const isCommentary = ({ providerMetadata = {} }: ChatResult['content'][number]) =>
  Object.values(providerMetadata).some(({ phase }) => phase === 'commentary')

export const createSdkBackend = (pin: ProviderPin, wire: ProviderTransport): ModelBackend => ({
  async generate(request) {
    const { model } = request
    const { result, text, document } = await withRouteFallback(pin, request, (route) => {
      const options = toCallOptions(pin, request, route)
      return callSdk(pin, wire, { model, edit: createBodyEditor(pin, request, route) }, (models, abortSignal) => {
        const chosen = route.api === 'responses' ? models.responses(model) : models.languageModel(model)
        return chosen.doGenerate({ ...options, abortSignal })
      })
    })
    const { content } = result
    const finishReason = normalizeFinishReason(result.finishReason, document, text)
    if (finishReason === null && content.length === 0)
      throw new UnreadableReply("The provider's reply holds no answer.", text)

    const toolCalls = readModelToolCalls(result, document)
    return {
      text:
        finalText(content.filter((part) => !isCommentary(part))) || finalText(content) || (findRefusal(document) ?? ''),
      reasoning: content.map((part) => (part.type === 'reasoning' ? part.text : '')).join('') || null,
      toolCalls: finishReason === 'tool_calls' && toolCalls.length === 0 ? null : toolCalls,
      finishReason,
      counted: {
        ...readTokenCounts(result.usage, document),
        statedCostUsd: readStatedCost(document),
        servedBy: result.response?.modelId,
      },
    }
  },

  async embed(model, texts) {
    const batches: Embedded[] = []
    for (let done = 0; done < texts.length;) {
      const { result, document } = await callSdk(pin, wire, { model }, async (models, abortSignal) => {
        const embedder = models.embeddingModel(model)
        const values = texts.slice(done, done + ((await embedder.maxEmbeddingsPerCall) ?? Infinity))
        done += values.length
        return embedder.doEmbed({ values, abortSignal })
      })
      batches.push({
        vectors: result.embeddings,
        inputTokens: toTokenCount(result.usage?.tokens),
        statedCostUsd: readStatedCost(document),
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
