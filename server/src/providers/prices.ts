import type { Prices, ProviderType } from '@broks-forge/sdk/schema/provider'
import type { Usage } from '@pydantic/genai-prices'
import { memoize } from '../platform/memoize.ts'
import { PROVIDER_CATALOG } from './catalog.ts'
import type { ModelUsage } from './model-client.ts'

export type BilledTokens = Pick<ModelUsage, 'inputTokens' | 'outputTokens' | 'cachedTokens'> & {
  cacheWriteTokens?: number | null
}

/** Null unless both sides were counted: half a cost would pass for the whole. */
function toBillableCounts({ inputTokens: input, outputTokens: output, cachedTokens, cacheWriteTokens }: BilledTokens) {
  if (input === null || output === null) return null
  const cached = Math.min(cachedTokens ?? 0, input)
  return { input, output, cached, written: Math.min(cacheWriteTokens ?? 0, input - cached) }
}

export function computeCustomPrice({ input, output, cachedInput = input }: Prices, tokens: BilledTokens) {
  const counts = toBillableCounts(tokens)
  return counts && ((counts.input - counts.cached) * input + counts.cached * cachedInput + counts.output * output) / 1e6
}

/** A tag as in `deepseek-r1:8b` marks a model that is run locally, whatever a seller asks for one of that name. */
const LOCAL_TAG = /:(latest|[\d.x]+[bm])\b/i

/** Finding a model takes most of a pricing, so each gets a table of its own, with one entry. */
async function loadPriceTable() {
  const { calcPrice } = await import('@pydantic/genai-prices')
  const findEntry = memoize((key) => {
    const [model, providerId] = JSON.parse(key) as [string, string | null]
    const found = calcPrice({}, model, { providerId: providerId ?? undefined })
    return found && { ...found.provider, models: [found.model] }
  })
  return (usage: Usage, model: string, providerId: string | undefined) => {
    const provider = findEntry(JSON.stringify([model, providerId]))
    return provider && calcPrice(usage, model, { provider })
  }
}

let table: ReturnType<typeof loadPriceTable> | undefined

/** USD by the table that ships with Forge, or null for a model that is not in it. */
export async function computeTablePrice(model: string, tokens: BilledTokens, type?: string): Promise<number | null> {
  const counts = toBillableCounts(tokens)
  const providerId = type === undefined ? undefined : PROVIDER_CATALOG[type as ProviderType].seller
  if (!counts || providerId === null || LOCAL_TAG.test(model)) return null
  const computePrice = await (table ??= loadPriceTable())
  const usage = {
    input_tokens: counts.input,
    output_tokens: counts.output,
    cache_read_tokens: counts.cached,
    cache_write_tokens: counts.written,
  }
  return computePrice(usage, model, providerId)?.total_price ?? null
}
