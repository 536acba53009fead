import { badInput } from '@broks-forge/sdk/errors'
import { UnreadableReply, type Send } from '../platform/send.ts'
import type { Counted } from './backend.ts'
import { isRefusal } from './finish-reason.ts'
import { withoutStandIns } from './long-integers.ts'
import type { Completion, ModelClient, Spend } from './model-client.ts'
import { listModels } from './model-list.ts'
import { ollamaBackend } from './ollama.ts'
import { withBaseUrl } from './pasted-url.ts'
import { canEmbed, type ProviderPin } from './pin.ts'
import { ownPrice, tablePrice } from './prices.ts'
import { readGeneration } from './request.ts'
import { sdkBackend } from './sdk-backend.ts'
import type { ProviderSecrets } from './secrets.ts'
import { rootOf, wireFor, type Wire } from './wire.ts'

async function costOf({ prices, type }: ProviderPin, model: string, counted: Counted) {
  if (counted.statedCostUsd !== undefined) return counted.statedCostUsd
  if (prices) return ownPrice(prices, counted)
  return (await tablePrice(counted.servedBy || model, counted, type)) ?? tablePrice(model, counted, type)
}

async function spendOf(pin: ProviderPin, model: string, counted: Counted): Promise<Spend> {
  const { inputTokens, outputTokens, cachedTokens, reasoningTokens } = counted
  return { inputTokens, outputTokens, cachedTokens, reasoningTokens, costUsd: await costOf(pin, model, counted) }
}

/** A filter stopped the prompt before any model read it. */
const refused = (): Completion => ({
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

export const backendFor = (pin: ProviderPin, wire: Wire) =>
  pin.type === 'OLLAMA' ? ollamaBackend(rootOf(pin), wire) : sdkBackend(pin, wire)

/** A job's stored pin may have a whole endpoint as its URL. Models are cached by pin, so each pin is normalized once. */
const readPins = new WeakMap<ProviderPin, ProviderPin>()

/** Every request goes through `send`. Whatever that rejects with comes out as it is, unless it is a filter's refusal. */
export function modelClient(stored: ProviderPin, secrets: ProviderSecrets, send: Send): ModelClient {
  const pin = readPins.get(stored) ?? withBaseUrl(stored)
  readPins.set(stored, pin)
  const direct = wireFor(pin, secrets, send)
  const wire: Wire = (url, body, headers) => direct(url, body && withoutStandIns(body), headers)
  const backend = backendFor(pin, wire)
  return {
    async generate(request) {
      try {
        const { counted, ...answer } = await backend.generate(readGeneration(request))
        return { ...answer, ...(await spendOf(pin, request.model, counted)) }
      } catch (error) {
        if (isRefusal(error)) return refused()
        throw error
      }
    },
    async embed({ model, texts }) {
      if (!canEmbed(pin.type)) throw badInput(`${pin.type} has no embeddings. Name a provider of another type.`)
      const { vectors, ...used } = await backend.embed(model, texts)
      if (
        vectors.length !== texts.length ||
        vectors.some(({ length }) => length === 0 || length !== vectors[0]?.length)
      )
        throw new UnreadableReply(
          `The provider did not give ${texts.length} embeddings of one length, one for each text.`,
        )
      const counted = { ...used, outputTokens: 0, cachedTokens: null, reasoningTokens: null }
      return { vectors, ...(await spendOf(pin, model, counted)) }
    },
    listModels: () => listModels(pin, wire),
  }
}
