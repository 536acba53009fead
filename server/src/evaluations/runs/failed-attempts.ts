// The attempts of a run that failed and were made again. An errored run's last attempt is its error, and is not here.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import * as z from 'zod'
import type { EvaluationJob, Run } from '../../../generated/prisma/client.ts'
import { ERROR_CLASSES } from '../../platform/network/failures.ts'
import { createJsonParser, keySchema } from '../../platform/database/stored-json.ts'

export const ATTEMPT_CAUSES = { RATE_LIMIT: 'The status was 429, or a 402 that named a wait.', ...ERROR_CLASSES }

export const ATTEMPT_TARGETS = {
  AGENT: 'The agent, or the model that stands for one.',
  JUDGE: "A provider's model that a metric called.",
  SCORER: 'The service of a CUSTOM metric.',
  SIMULATOR: 'The model that plays the user.',
}

export type AttemptCause = keyof typeof ATTEMPT_CAUSES

export const failedAttemptsSchema = z.object({
  target: keySchema(ATTEMPT_TARGETS),
  /** The `provider:` id of a judge. */
  provider: z.string().nullish(),
  cause: keySchema(ATTEMPT_CAUSES),
  attempts: z.number(),
})

export type FailedAttempts = z.output<typeof failedAttemptsSchema>

/** Over a job. */
export type FailedAttemptTotal = FailedAttempts & { runs: number }

export function addFailedAttempt(known: FailedAttempts[], failed: Omit<FailedAttempts, 'attempts'>): FailedAttempts[] {
  const same = known.find(
    ({ target, provider, cause }) => target === failed.target && provider === failed.provider && cause === failed.cause,
  )
  if (!same) return [...known, { ...failed, attempts: 1 }]
  return known.with(known.indexOf(same), { ...same, attempts: same.attempts + 1 })
}

const parseAttempts = createJsonParser('Run', 'failedAttempts', z.array(failedAttemptsSchema))

/** Null where they were not recorded. */
export function parseFailedAttempts(job: EvaluationJob, run: Pick<Run, 'sequence' | 'trial' | 'failedAttempts'>) {
  const { sequence, trial, failedAttempts } = run
  if (failedAttempts === null) return job.recordsAttempts ? [] : null
  return parseAttempts({ id: `${sequence}.${trial} of job ${job.id}`, failedAttempts })
}

const CAUSE_PHRASES: Partial<Record<AttemptCause, string>> = {
  RATE_LIMIT: 'a rate limit (HTTP 429)',
  SERVER_ERROR: 'a server error',
  TIMEOUT: 'a timeout',
  NETWORK: 'a network error',
}

const TARGET_PHRASES = { AGENT: 'the agent', JUDGE: 'a judge', SCORER: 'a scorer', SIMULATOR: 'the simulated user' }

export const describeFailedAttempts = ({ target, cause, attempts, runs }: FailedAttemptTotal, total: number) =>
  `${pluralize(attempts, 'call')} to ${TARGET_PHRASES[target]}, in ${formatCount(runs)} of ${pluralize(total, 'run')}, met ${CAUSE_PHRASES[cause] ?? 'an error'} and ${attempts === 1 ? 'was' : 'were'} made again.`
