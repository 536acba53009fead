import { badInput } from '../platform/errors.ts'
import { UnreadableReply, type Send } from '../platform/send.ts'
import type { Counted } from './backend.ts'
import { withoutStandIns } from './long-integers.ts'
import type { ModelClient, Spend } from './model-client.ts'
import { listModels } from './model-list.ts'
import { ollamaBackend } from './ollama.ts'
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

/** Every request goes through `send`, and whatever that rejects with comes out as it is. */
export function modelClient(pin: ProviderPin, secrets: ProviderSecrets, send: Send): ModelClient {
  const direct = wireFor(pin, secrets, send)
  const wire: Wire = (url, body, headers) => direct(url, body && withoutStandIns(body), headers)
  const backend = pin.type === 'OLLAMA' ? ollamaBackend(rootOf(pin), wire) : sdkBackend(pin, wire)
  return {
    async generate(request) {
      const { counted, ...answer } = await backend.generate(readGeneration(request))
      return { ...answer, ...(await spendOf(pin, request.model, counted)) }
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
