// Token counts and cost, under the names that providers and frameworks give them.
import { isJsonObject, getMember, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'
import { outputWithReasoning } from '../../providers/backends/backend.ts'
import type { ModelUsage } from '../../providers/model-client.ts'
import { firstAt } from './parsed-reply.ts'

export type Usage = ModelUsage

function parseAmount(given: Json | undefined) {
  const value = given instanceof LosslessNumber ? given.value : given
  const amount =
    typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : Number.NaN
  return amount >= 0 && amount < 1e9 ? amount : null
}

function parseTokenCount(value: Json | undefined) {
  const amount = parseAmount(value)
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
function uncountedInputTokens(usage: Json | undefined, input: number, output: number | null, total: number | null) {
  const isIncluded = getMember(usage, 'prompt_tokens') != null || total === input + (output ?? 0)
  const cached = isIncluded
    ? 0
    : (parseTokenCount(CACHE_READ(usage)) ?? 0) + (parseTokenCount(CACHE_WRITTEN(usage)) ?? 0)
  return cached + (parseTokenCount(getMember(usage, 'toolUsePromptTokenCount')) ?? 0)
}

/** Input tokens include cached ones, and output tokens include reasoning, even where the reply counts them apart. */
export function readUsage(usage: Json | undefined, reply?: Json): Usage {
  if (Array.isArray(usage)) return sumUsage(usage.map((call) => readUsage(call)))
  const stated = parseTokenCount(INPUT(usage) ?? getMember(reply, 'prompt_eval_count'))
  const output = parseTokenCount(OUTPUT(usage) ?? getMember(reply, 'eval_count'))
  const total = parseTokenCount(TOTAL(usage))
  const input = stated === null ? null : parseTokenCount(stated + uncountedInputTokens(usage, stated, output, total))
  const reasoning = parseTokenCount(REASONING(usage))
  const thoughts = parseTokenCount(getMember(usage, 'thoughtsTokenCount'))
  const priceInDollars = getMember(usage, 'currency') === 'USD' ? getMember(usage, 'total_price') : undefined
  const written =
    thoughts === null ? outputWithReasoning({ input, output, reasoning, total }) : (output ?? 0) + thoughts
  const unstated = written !== null && output !== null && written > output ? written - output : null
  return {
    inputTokens: input,
    outputTokens: written,
    cachedTokens: parseTokenCount(CACHED(usage) ?? CACHE_READ(usage)),
    reasoningTokens: reasoning ?? thoughts ?? unstated,
    costUsd: parseAmount(COST(usage) ?? priceInDollars ?? COST(reply)),
  }
}

/** A figure that no part reports stays null. */
export function sumUsage(parts: Usage[]): Usage {
  const sum = (key: keyof Usage) =>
    parts.some((part) => part[key] !== null) ? parts.reduce((total, part) => total + (part[key] ?? 0), 0) : null
  return {
    inputTokens: parseTokenCount(sum('inputTokens')),
    outputTokens: parseTokenCount(sum('outputTokens')),
    cachedTokens: parseTokenCount(sum('cachedTokens')),
    reasoningTokens: parseTokenCount(sum('reasoningTokens')),
    costUsd: sum('costUsd'),
  }
}

/** A stream's reports are running totals, each of only some figures. So a later null or zero erases nothing. */
export function mergeUsageReports(reports: (Json | undefined)[]): Json | undefined {
  return reports.reduce((earlier, later) => {
    if (!isJsonObject(earlier) || !isJsonObject(later)) return later || (earlier ?? later)
    const merged = Object.entries(later).map(([key, value]) => [
      key,
      mergeUsageReports([getMember(earlier, key), value]),
    ])
    return { ...earlier, ...(Object.fromEntries(merged) as JsonObject) }
  }, undefined)
}
