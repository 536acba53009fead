import type { RunOutcome } from '../../../../generated/prisma/client.ts'
import type { Usage } from '../../../agents/replies/usage.ts'
import type { Scores } from '../../../metrics/scores.ts'
import type { ErrorClass } from '../../../platform/network/failures.ts'
import type { FailedAttempts } from '../../runs/failed-attempts.ts'

type Maybe<Keys extends string, Value> = Partial<Record<Keys, Value | null | undefined>>

/** A row of `Run`. What is undefined is not sent to the database. */
export interface FinishedRun
  extends
    Maybe<keyof Usage | 'firstTokenMs' | 'httpStatus' | 'judgeCostUsd' | 'simulatorCostUsd', number>,
    Maybe<
      | 'prompt'
      | 'output'
      | 'reasoning'
      | 'toolCalls'
      | 'transcript'
      | 'ending'
      | 'finishReason'
      | 'error'
      | 'reusedFrom',
      string
    > {
  sequence: number
  trial: number
  outcome: RunOutcome
  latencyMs: number | null
  attempts: number
  failedAttempts?: FailedAttempts[] | null | undefined
  errorClass?: ErrorClass
  scores: Scores
  /** Only in an answer that is stored ungraded: no metric has seen it yet. */
  awaitsSpans?: true | undefined
  /** Only in a run that was read from a source job. */
  completedAt?: string
}

export const usageColumns = (usage: Usage) => ({
  inputTokens: usage.inputTokens ?? undefined,
  outputTokens: usage.outputTokens ?? undefined,
  cachedTokens: usage.cachedTokens ?? undefined,
  reasoningTokens: usage.reasoningTokens ?? undefined,
  costUsd: usage.costUsd ?? undefined,
})
