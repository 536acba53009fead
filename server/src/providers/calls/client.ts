import { badInput } from '@broks-forge/sdk/errors'
import { UnreadableReply, type Send } from '../../platform/network/send.ts'
import type { UnpricedUsage } from '../backends/backend.ts'
import { isContentFilterError } from '../backends/finish-reason.ts'
import { decodeLongIntegers } from './long-integers.ts'
import type { Completion, ModelClient, ModelUsage } from '../model-client.ts'
import { listModels } from './model-list.ts'
import { createOllamaBackend } from '../backends/ollama.ts'
import { explainUnfitForProvider } from '../media-types.ts'
import { withBaseUrl } from '../pasted-url.ts'
import { canEmbed, type ProviderPin } from '../pin.ts'
import { computeCustomPrice, computeTablePrice } from '../prices.ts'
import { listFileParts, toChatRequest } from './request.ts'
import { createSdkBackend } from '../backends/sdk-backend.ts'
import type { ProviderSecrets } from '../secrets.ts'
import { providerBaseUrl, createProviderTransport, type ProviderTransport } from './transport.ts'

async function computeCost({ prices, type }: ProviderPin, model: string, counted: UnpricedUsage) {
  if (counted.statedCostUsd !== undefined) return counted.statedCostUsd
  if (prices) return computeCustomPrice(prices, counted)
  return (await computeTablePrice(counted.servedBy || model, counted, type)) ?? computeTablePrice(model, counted, type)
}

async function priceUsage(pin: ProviderPin, model: string, counted: UnpricedUsage): Promise<ModelUsage> {
  const { inputTokens, outputTokens, cachedTokens, reasoningTokens } = counted
  return { inputTokens, outputTokens, cachedTokens, reasoningTokens, costUsd: await computeCost(pin, model, counted) }
}

/** A filter stopped the prompt before any model read it. */
const filteredCompletion = (): Completion => ({
  text: '',
  reasoning: null,
  toolCalls: [],
  finishReason: 'content_filter',
  inputTokens: null,
  outputTokens: null,
  cachedTokens: null,
  reasoningTokens: null,
  costUsd: null,
})

export const createModelBackend = (pin: ProviderPin, wire: ProviderTransport) =>
  pin.type === 'OLLAMA' ? createOllamaBackend(providerBaseUrl(pin), wire) : createSdkBackend(pin, wire)

/** A job's stored pin may have a whole endpoint as its URL. Models are cached by pin, so each pin is normalized once. */
const readPins = new WeakMap<ProviderPin, ProviderPin>()

/** Every request goes through `send`. Whatever that rejects with comes out as it is, unless it is a filter's refusal. */
export function createModelClient(stored: ProviderPin, secrets: ProviderSecrets, send: Send): ModelClient {
  const pin = readPins.get(stored) ?? withBaseUrl(stored)
  readPins.set(stored, pin)
  const direct = createProviderTransport(pin, secrets, send)
  const wire: ProviderTransport = (url, body, headers) => direct(url, body && decodeLongIntegers(body), headers)
  const backend = createModelBackend(pin, wire)
  return {
    async generate(request) {
      const chat = toChatRequest(request)
      const mediaTypes = listFileParts(chat.prompt).map(({ mediaType }) => mediaType)
      const unfit = explainUnfitForProvider(pin, request.model, mediaTypes)
      if (unfit) throw badInput(unfit)
      try {
        const { counted, ...answer } = await backend.generate(chat)
        return { ...answer, ...(await priceUsage(pin, request.model, counted)) }
      } catch (error) {
        if (isContentFilterError(error)) return filteredCompletion()
        throw error
      }
    },
    async embed({ model, texts }) {
      if (!canEmbed(pin.type))
        throw badInput(`This type of provider (\`${pin.type}\`) has no embeddings. Name a provider of another type.`)
      const { vectors, ...used } = await backend.embed(model, texts)
      const isUneven = vectors.some(({ length }) => length === 0 || length !== vectors[0]?.length)
      if (vectors.length !== texts.length || isUneven)
        throw new UnreadableReply(
          `The provider did not give ${texts.length} embeddings of one length, one for each text.`,
        )
      const counted = { ...used, outputTokens: 0, cachedTokens: null, reasoningTokens: null }
      return { vectors, ...(await priceUsage(pin, model, counted)) }
    },
    listModels: () => listModels(pin, wire),
  }
}
