import { clip } from '@broks-forge/sdk/format'
import { isJsonObject, stringifyJson, type Json } from '@broks-forge/sdk/json'
import { storable } from '@broks-forge/sdk/text'
import type { RunOutcome } from '../../../generated/prisma/client.ts'
import type { Answer } from '../../agents/replies/answer.ts'
import type { Usage } from '../../agents/replies/usage.ts'
import type { Result } from '../../metrics/scorer.ts'
import type { ErrorClass } from '../../platform/failures.ts'
import type { Redact } from '../../platform/redact.ts'
import type { FailedAttempts } from '../failed-attempts.ts'

type Maybe<Keys extends string, Value> = Partial<Record<Keys, Value | null | undefined>>

/** A row of `Run`. What is undefined is not sent to the database. */
export interface FinishedRun
  extends
    Maybe<keyof Usage | 'firstTokenMs' | 'httpStatus' | 'judgeCostUsd', number>,
    Maybe<'prompt' | 'output' | 'reasoning' | 'toolCalls' | 'finishReason' | 'error', string> {
  sequence: number
  trial: number
  outcome: RunOutcome
  latencyMs: number | null
  attempts: number
  failedAttempts?: FailedAttempts[] | null | undefined
  errorClass?: ErrorClass
  results: (Result | null)[]
}

export const tenths = (ms: number) => Math.round(ms * 10) / 10

/** Text from the far side, made safe to keep. Local metrics see it before this, so redaction changes no result. */
export const kept = (redact: Redact, text: string | null) => (text === null ? undefined : storable(redact(text)))

export function keptJson(redact: Redact, value: Json): Json {
  if (typeof value === 'string') return storable(redact(value))
  if (Array.isArray(value)) return value.map((entry) => keptJson(redact, entry))
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [redact(key), keptJson(redact, entry)]))
}

export const usageColumns = (usage: Usage) => ({
  inputTokens: usage.inputTokens ?? undefined,
  outputTokens: usage.outputTokens ?? undefined,
  cachedTokens: usage.cachedTokens ?? undefined,
  reasoningTokens: usage.reasoningTokens ?? undefined,
  costUsd: usage.costUsd ?? undefined,
})

export const answerColumns = (redact: Redact, answer: Answer) => ({
  output: kept(redact, answer.output),
  reasoning: kept(redact, answer.reasoning),
  toolCalls: answer.toolCalls ? stringifyJson(keptJson(redact, answer.toolCalls)) : undefined,
  finishReason: answer.finishReason === null ? undefined : clip(kept(redact, answer.finishReason) ?? '', 100),
  firstTokenMs: answer.firstTokenMs === null ? undefined : tenths(answer.firstTokenMs),
})
