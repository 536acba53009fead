import type { Prices, ProviderType } from '@broks-forge/sdk/schema/provider'
import type { Usage } from '@pydantic/genai-prices'
import { remembering } from '../platform/remembering.ts'
import { CATALOG } from './catalog.ts'
import type { Spend } from './model-client.ts'

export type Tokens = Pick<Spend, 'inputTokens' | 'outputTokens' | 'cachedTokens'> & { cacheWriteTokens?: number | null }

/** Null unless both sides were counted: half a cost would pass for the whole. */
function countsOf({ inputTokens: input, outputTokens: output, cachedTokens, cacheWriteTokens }: Tokens) {
  if (input === null || output === null) return null
  const cached = Math.min(cachedTokens ?? 0, input)
  return { input, output, cached, written: Math.min(cacheWriteTokens ?? 0, input - cached) }
}

export function ownPrice({ input, output, cachedInput = input }: Prices, tokens: Tokens) {
  const counts = countsOf(tokens)
  return counts && ((counts.input - counts.cached) * input + counts.cached * cachedInput + counts.output * output) / 1e6
}

/** A tag as in `deepseek-r1:8b` marks a model that is run locally, whatever a seller asks for one of that name. */
const LOCAL_TAG = /:(latest|[\d.x]+[bm])\b/i

/** Finding a model takes most of a pricing, so each gets a table of its own, with one entry. */
async function openTable() {
  const { calcPrice } = await import('@pydantic/genai-prices')
  const entryOf = remembering((key) => {
    const [model, providerId] = JSON.parse(key) as [string, string | null]
    const found = calcPrice({}, model, { providerId: providerId ?? undefined })
    return found && { ...found.provider, models: [found.model] }
  })
  return (usage: Usage, model: string, providerId: string | undefined) => {
    const provider = entryOf(JSON.stringify([model, providerId]))
    return provider && calcPrice(usage, model, { provider })
  }
}

let table: ReturnType<typeof openTable> | undefined

/** USD by the table that ships with Forge, or null for a model that is not in it. */
export async function tablePrice(model: string, tokens: Tokens, type?: string): Promise<number | null> {
  const counts = countsOf(tokens)
  const providerId = type === undefined ? undefined : CATALOG[type as ProviderType].seller
  if (!counts || providerId === null || LOCAL_TAG.test(model)) return null
  const priceOf = await (table ??= openTable())
  const usage = {
    input_tokens: counts.input,
    output_tokens: counts.output,
    cache_read_tokens: counts.cached,
    cache_write_tokens: counts.written,
  }
  return priceOf(usage, model, providerId)?.total_price ?? null
}
