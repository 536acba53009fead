// Token counts and cost, under the names that providers and frameworks give them.
import { isJsonObject, member, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'
import { outputWithReasoning } from '../../providers/backend.ts'
import type { Spend } from '../../providers/model-client.ts'
import { firstAt } from './reading.ts'

export type Usage = Spend

function amountOf(given: Json | undefined) {
  const value = given instanceof LosslessNumber ? given.value : given
  const amount =
    typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : Number.NaN
  return amount >= 0 && amount < 1e9 ? amount : null
}

function tokensOf(value: Json | undefined) {
  const amount = amountOf(value)
  return amount === null ? null : Math.round(amount)
}

const INPUT = firstAt('prompt_tokens', 'input_tokens', 'promptTokens', 'inputTokens', 'promptTokenCount')
const OUTPUT = firstAt('completion_tokens', 'output_tokens', 'completionTokens', 'outputTokens', 'candidatesTokenCount')
const TOTAL = firstAt('total_tokens', 'totalTokens')
const CACHED = firstAt(
  'prompt_tokens_details.cached_tokens',
  'input_tokens_details.cached_tokens',
  'input_token_details.cache_read',
  'inputTokenDetails.cacheReadTokens',
  'cached_tokens',
  'cachedTokens',
  'cachedInputTokens',
  'prompt_cache_hit_tokens',
  'cachedContentTokenCount',
)
const CACHE_READ = firstAt('cache_read_input_tokens', 'cacheReadInputTokens')
const CACHE_WRITTEN = firstAt('cache_creation_input_tokens', 'cacheWriteInputTokens')
const REASONING = firstAt(
  'completion_tokens_details.reasoning_tokens',
  'output_tokens_details.reasoning_tokens',
  'output_tokens_details.thinking_tokens',
  'output_token_details.reasoning',
  'outputTokenDetails.reasoningTokens',
  'reasoning_tokens',
  'reasoningTokens',
)
const COST = firstAt('cost_usd', 'costUsd', 'cost', 'total_cost')

/** The tokens that Anthropic, Bedrock and Gemini leave out of their count of the input. */
function inputApart(usage: Json | undefined, input: number, output: number | null, total: number | null) {
  const isIncluded = member(usage, 'prompt_tokens') != null || total === input + (output ?? 0)
  const cached = isIncluded ? 0 : (tokensOf(CACHE_READ(usage)) ?? 0) + (tokensOf(CACHE_WRITTEN(usage)) ?? 0)
  return cached + (tokensOf(member(usage, 'toolUsePromptTokenCount')) ?? 0)
}

/** Input tokens include cached ones, and output tokens include reasoning, even where the reply counts them apart. */
export function readUsage(usage: Json | undefined, reply?: Json): Usage {
  if (Array.isArray(usage)) return sumUsage(usage.map((call) => readUsage(call)))
  const stated = tokensOf(INPUT(usage) ?? member(reply, 'prompt_eval_count'))
  const output = tokensOf(OUTPUT(usage) ?? member(reply, 'eval_count'))
  const total = tokensOf(TOTAL(usage))
  const input = stated === null ? null : tokensOf(stated + inputApart(usage, stated, output, total))
  const reasoning = tokensOf(REASONING(usage))
  const thoughts = tokensOf(member(usage, 'thoughtsTokenCount'))
  const priceInDollars = member(usage, 'currency') === 'USD' ? member(usage, 'total_price') : undefined
  const written =
    thoughts === null ? outputWithReasoning({ input, output, reasoning, total }) : (output ?? 0) + thoughts
  const unstated = written !== null && output !== null && written > output ? written - output : null
  return {
    inputTokens: input,
    outputTokens: written,
    cachedTokens: tokensOf(CACHED(usage) ?? CACHE_READ(usage)),
    reasoningTokens: reasoning ?? thoughts ?? unstated,
    costUsd: amountOf(COST(usage) ?? priceInDollars ?? COST(reply)),
  }
}

/** A figure that no part reports stays null. */
export function sumUsage(parts: Usage[]): Usage {
  const sum = (key: keyof Usage) =>
    parts.some((part) => part[key] !== null) ? parts.reduce((total, part) => total + (part[key] ?? 0), 0) : null
  return {
    inputTokens: tokensOf(sum('inputTokens')),
    outputTokens: tokensOf(sum('outputTokens')),
    cachedTokens: tokensOf(sum('cachedTokens')),
    reasoningTokens: tokensOf(sum('reasoningTokens')),
    costUsd: sum('costUsd'),
  }
}

/** A stream's reports are running totals, each of only some figures. So a later null or zero erases nothing. */
export function mergeReports(reports: (Json | undefined)[]): Json | undefined {
  return reports.reduce((earlier, later) => {
    if (!isJsonObject(earlier) || !isJsonObject(later)) return later || (earlier ?? later)
    const merged = Object.entries(later).map(([key, value]) => [key, mergeReports([member(earlier, key), value])])
    return { ...earlier, ...(Object.fromEntries(merged) as JsonObject) }
  }, undefined)
}
