// The attempts of a run that failed and were made again. An errored run's last attempt is its error, and is not here.
import { count, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob, Run } from '../../generated/prisma/client.ts'
import { ERROR_CLASSES } from '../platform/failures.ts'

export const ATTEMPT_CAUSES = { RATE_LIMIT: 'The status was 429, or a 402 that named a wait.', ...ERROR_CLASSES }

export const ATTEMPT_TARGETS = {
  AGENT: 'The agent, or the model that stands for one.',
  JUDGE: "A provider's model that a metric called.",
  SCORER: 'The service of a CUSTOM metric.',
}

export type AttemptCause = keyof typeof ATTEMPT_CAUSES

export type FailedAttempts = {
  target: keyof typeof ATTEMPT_TARGETS
  /** The `provider:` id of a judge. */
  provider?: string | null | undefined
  cause: AttemptCause
  attempts: number
}

/** Over a job. */
export type FailedAttemptTotal = FailedAttempts & { runs: number }

export function withAttempt(known: FailedAttempts[], failed: Omit<FailedAttempts, 'attempts'>): FailedAttempts[] {
  const same = known.find(
    ({ target, provider, cause }) => target === failed.target && provider === failed.provider && cause === failed.cause,
  )
  if (!same) return [...known, { ...failed, attempts: 1 }]
  return known.with(known.indexOf(same), { ...same, attempts: same.attempts + 1 })
}

/** Null where they were not recorded. */
export const failedAttemptsOf = (job: Pick<EvaluationJob, 'recordsAttempts'>, run: Pick<Run, 'failedAttempts'>) =>
  (run.failedAttempts as FailedAttempts[] | null) ?? (job.recordsAttempts ? [] : null)

const MET: Partial<Record<AttemptCause, string>> = {
  RATE_LIMIT: 'a rate limit (HTTP 429)',
  SERVER_ERROR: 'a server error',
  TIMEOUT: 'a timeout',
  NETWORK: 'a network error',
}

const CALLED = { AGENT: 'the agent', JUDGE: 'a judge', SCORER: 'a scorer' }

export const describeFailedAttempts = ({ target, cause, attempts, runs }: FailedAttemptTotal, total: number) =>
  `${plural(attempts, 'call')} to ${CALLED[target]}, in ${count(runs)} of ${plural(total, 'run')}, met ${MET[cause] ?? 'an error'} and ${attempts === 1 ? 'was' : 'were'} made again.`
