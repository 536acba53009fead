import type * as PriceTable from '@pydantic/genai-prices'
import { CATALOG } from './catalog.ts'
import type { Spend } from './model-client.ts'
import type { Prices, ProviderType } from './provider-schema.ts'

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

let table: Promise<typeof PriceTable> | undefined

/** USD by the table that ships with Forge, or null for a model that is not in it. */
export async function tablePrice(model: string, tokens: Tokens, type?: string): Promise<number | null> {
  const counts = countsOf(tokens)
  const providerId = type === undefined ? undefined : CATALOG[type as ProviderType].seller
  if (!counts || providerId === null || LOCAL_TAG.test(model)) return null
  const { calcPrice } = await (table ??= import('@pydantic/genai-prices'))
  const usage = {
    input_tokens: counts.input,
    output_tokens: counts.output,
    cache_read_tokens: counts.cached,
    cache_write_tokens: counts.written,
  }
  return calcPrice(usage, model, { providerId })?.total_price ?? null
}
