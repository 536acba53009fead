// What Forge takes from an agent's reply, whatever the protocol.
import { LosslessNumber } from 'lossless-json'
import { isTooDeep, MAX_DEPTH } from '../datasets/limits.ts'
import { at, member, tryParseJson, type Json } from '../platform/json.ts'
import { UnreadableReply } from '../platform/send.ts'

export type ToolCall = {
  name: string
  arguments: Json
}

export const USAGE_KEYS = ['inputTokens', 'outputTokens', 'cachedTokens', 'reasoningTokens', 'costUsd'] as const

export type Usage = Record<(typeof USAGE_KEYS)[number], number | null>

export interface Answer extends Usage {
  output: string
  reasoning: string | null
  toolCalls: ToolCall[] | null
  finishReason: string | null
  firstTokenMs: number | null
}

export const stringOr = (value: Json | undefined) => (typeof value === 'string' && value !== '' ? value : null)

/** The first value found at any of these dotted paths. */
export function firstAt(...paths: string[]) {
  const steps = paths.map((path) => path.split('.'))
  return (value: Json | undefined) => {
    if (value == null) return undefined
    for (const path of steps) {
      const found = at(value, path)
      if (found != null) return found
    }
    return undefined
  }
}

function amountOf(given: Json | undefined, limit: number) {
  const value = given instanceof LosslessNumber ? given.value : given
  const amount =
    typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : Number.NaN
  return amount >= 0 && amount < limit ? amount : null
}

function tokensOf(value: Json | undefined) {
  const amount = amountOf(value, 1e9)
  return amount === null ? null : Math.round(amount)
}

const INPUT = firstAt('prompt_tokens', 'input_tokens', 'promptTokens', 'inputTokens', 'promptTokenCount')
const OUTPUT = firstAt('completion_tokens', 'output_tokens', 'completionTokens', 'outputTokens', 'candidatesTokenCount')
const CACHED = firstAt(
  'prompt_tokens_details.cached_tokens',
  'input_tokens_details.cached_tokens',
  'input_token_details.cache_read',
  'cached_tokens',
  'cachedTokens',
  'prompt_cache_hit_tokens',
  'cachedContentTokenCount',
)
const CACHE_READ = firstAt('cache_read_input_tokens', 'cacheReadInputTokens')
const CACHE_WRITTEN = firstAt('cache_creation_input_tokens', 'cacheWriteInputTokens')
const REASONING = firstAt(
  'completion_tokens_details.reasoning_tokens',
  'output_tokens_details.reasoning_tokens',
  'output_token_details.reasoning',
  'reasoning_tokens',
  'reasoningTokens',
)
const COST = firstAt('cost_usd', 'costUsd', 'cost', 'total_cost')

/** Input tokens include cached ones, and output tokens include reasoning, even where the reply counts them apart. */
export function readUsage(usage: Json | undefined, reply?: Json): Usage {
  const input = tokensOf(INPUT(usage) ?? member(reply, 'prompt_eval_count'))
  const output = tokensOf(OUTPUT(usage) ?? member(reply, 'eval_count'))
  const cacheRead = tokensOf(CACHE_READ(usage))
  const cacheWritten = tokensOf(CACHE_WRITTEN(usage))
  const thoughts = tokensOf(member(usage, 'thoughtsTokenCount'))
  const priceInDollars = member(usage, 'currency') === 'USD' ? member(usage, 'total_price') : undefined
  const countsCacheApart = member(usage, 'prompt_tokens') == null
  return {
    inputTokens:
      input === null ? null : tokensOf(input + (countsCacheApart ? (cacheRead ?? 0) + (cacheWritten ?? 0) : 0)),
    outputTokens: output === null ? null : output + (thoughts ?? 0),
    cachedTokens: tokensOf(CACHED(usage)) ?? cacheRead,
    reasoningTokens: tokensOf(REASONING(usage)) ?? thoughts,
    costUsd: amountOf(COST(usage) ?? priceInDollars ?? COST(reply), 1e9),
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

const TOOL_NAME = firstAt('function.name', 'name', 'tool', 'toolName', 'tool_name')
const TOOL_ARGUMENTS = firstAt(
  'function.arguments',
  'arguments',
  'args',
  'input',
  'toolInput',
  'tool_input',
  'parameters',
)

/** Takes a list of names or of calls in any of the usual shapes, or a list for each step. Null for anything else. */
export function readToolCalls(list: Json | undefined): ToolCall[] | null {
  if (list == null) return null
  const calls = [list].flat(2).map((call) => {
    const given = TOOL_ARGUMENTS(call) ?? null
    const name = typeof call === 'string' ? call : TOOL_NAME(call)
    return { name, arguments: typeof given === 'string' ? (tryParseJson(given) ?? given) : given }
  })
  return calls.every((call): call is ToolCall => typeof call.name === 'string') ? calls : null
}

/** Some chat templates put the opening tag in the prompt, which leaves the closing one alone on a line. */
const openingOf = (text: string) =>
  /^\s*<think>/.exec(text)?.[0] ?? (/^<\/think>$/m.test(text) && !text.includes('<think>') ? '' : undefined)

/** A leading `<think>` block is reasoning, and is not graded. One that never closes leaves no answer. */
export function splitReasoning(text: string) {
  const opening = openingOf(text)
  if (opening === undefined) return { output: text, reasoning: null }
  const end = text.indexOf('</think>')
  if (end < 0) return { output: '', reasoning: text.slice(opening.length).trim() }
  return {
    output: text.slice(end + '</think>'.length).trimStart(),
    reasoning: text.slice(opening.length, end).trim(),
  }
}

/** Takes over `usage`. This runs once a call, and spreading the parts into one literal takes ten times as long. */
export function textAnswer(text: string, usage: Usage, rest: Partial<Answer>): Answer {
  if (rest.finishReason === 'error' || rest.finishReason === 'insufficient_system_resource')
    throw new UnreadableReply(`The model failed part of the way: its finish reason is "${rest.finishReason}".`, text)
  if (rest.toolCalls?.some((call) => isTooDeep(call.arguments)))
    throw new UnreadableReply(`A tool call's arguments are nested over ${MAX_DEPTH} deep.`)
  const { output, reasoning } = splitReasoning(text)
  return Object.assign(usage, { toolCalls: null, finishReason: null, firstTokenMs: null }, rest, {
    output,
    reasoning: reasoning ?? rest.reasoning ?? null,
  })
}
