// A job ends only here. Runs are written only while it is RUNNING, so the summary taken with its row locked is final.
import { Prisma, type EvaluationJob, type JobStatus } from '../../../generated/prisma/client.ts'
import type { Services } from '../../platform/context.ts'
import { inTransaction, type Db } from '../../platform/database/database.ts'
import { columnsSql, prepared } from '../../platform/database/prepared.ts'
import { BASELINE_ERROR_RATE_LIMIT } from '../baselines/baseline-limits.ts'
import { findDrop, reviseDrop } from '../drops/find-drop.ts'
import { runsKnownFailures } from '../summaries/known-failures.ts'
import { findEarlierGradedAt } from '../reuse/grading-age.ts'
import { canAffordRound, mayAddRound, needsAnotherRound } from '../rounds/next-round.ts'
import { countJobItems } from '../runs/numbering.ts'
import { loadDueJobs, loadSpentByOthers } from './matrix-limits.ts'
import { hasAllRuns, isJobActive, parsePins } from './pins.ts'
import { decidesState } from './part.ts'
import { queueJob } from './queue-job.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { computeGateCounts, computeSummary, type Summary } from '../summaries/summary.ts'

export const STOP_CAUSES = {
  QUOTA: 'The target said that its quota or credit is spent.',
  TOLD_TO_WAIT: 'The target asked Forge to wait ten minutes or more.',
  NO_PROGRESS: 'No run finished for ten minutes.',
  COST_LIMIT: 'Its cost limit (`maxCostUsd`) was reached.',
  COST_UNKNOWN: 'It has a cost limit (`maxCostUsd`), and none of its first calls had a known cost.',
  CALLS_FAILED:
    'No call succeeded, or many in a row, to the agent or to a judge, failed in the same final way or for too long.',
  RUNNER_LOST: 'The command or SDK call that ran its code has ended, or cannot reach the server.',
  CANNOT_RUN: 'Something that the job needs is gone, such as its agent, its project or the key to its secrets.',
}

export type StopCause = keyof typeof STOP_CAUSES

export const HAS_STOPPED_ANSWERING = 'has stopped answering'

/** Its runs were left for a resume, so no errored run says what went wrong. */
export const stoppedForOutage = ({ stopCause, stopReason }: Pick<EvaluationJob, 'stopCause' | 'stopReason'>) =>
  stopCause === 'CALLS_FAILED' && stopReason?.includes(HAS_STOPPED_ANSWERING) === true

/** A job fails with a cause, or completes because its first items have shown a regression. */
export interface JobStop {
  reason: string
  cause?: StopCause
  afterItems?: number
}

type Ending = Partial<Pick<EvaluationJob, 'stopCause' | 'stopReason' | 'stoppedAfter' | 'updatedBy'>>

/** Every lane waits for this lock, so PostgreSQL takes it from a process that freezes or is cut off while holding it. */
export async function lockJob(db: Db, id: string) {
  const [job] = await db.$queryRaw<EvaluationJob[]>(prepared`
    SELECT ${columnsSql(Prisma.EvaluationJobScalarFieldEnum, 'j')}
    FROM "EvaluationJob" j, set_config('idle_in_transaction_session_timeout', '5s', true)
    WHERE id = ${id}::uuid FOR NO KEY UPDATE OF j`)
  if (!job) throw new Error(`There is no job ${id}`)
  return job
}

const countCompleteJob = async (db: Db, job: EvaluationJob): Promise<Summary> => ({
  ...(await computeSummary(db, job)),
  ...(await computeGateCounts(db, job)),
})

/** Also removes what only a running job, or its resume, needs. */
async function storeEnd(db: Db, job: EvaluationJob) {
  await db.$executeRaw(prepared`
    WITH lanes AS (DELETE FROM "Lane" WHERE "jobId" = ${job.id}::uuid AND ${Prisma.raw(String(job.status === 'COMPLETED'))}),
      runner AS (DELETE FROM "Runner" WHERE "jobId" = ${job.id}::uuid),
      answers AS (DELETE FROM "UngradedRun" WHERE "jobId" = ${job.id}::uuid AND ${Prisma.raw(String(job.stoppedAfter !== null))})
    UPDATE "EvaluationJob" SET status = ${job.status}::"JobStatus", "pausedUntil" = ${job.pausedUntil},
      "stopCause" = ${job.stopCause}, "stopReason" = ${job.stopReason}, "stoppedAfter" = ${job.stoppedAfter},
      summary = ${JSON.stringify(job.summary)}::jsonb, "completedAt" = ${job.completedAt},
      "updatedAt" = ${job.updatedAt}, "updatedBy" = ${job.updatedBy}
    WHERE id = ${job.id}::uuid`)
  return job
}

/** `job` must be locked. `counted` is its summary, if that was taken under this lock. */
export async function endJob(db: Db, job: EvaluationJob, status: JobStatus, data: Ending, counted?: Summary) {
  const blank = { pausedUntil: null, stopCause: null, stopReason: null, stoppedAfter: null }
  const ended = { ...blank, status, ...data }
  const isWhole = hasAllRuns({ ...job, ...ended }) && decidesState(job)
  const counts =
    counted ?? (await (status === 'COMPLETED' ? countCompleteJob : computeSummary)(db, { ...job, ...ended }))
  const gradedAt = await findEarlierGradedAt(db, job, counts)
  const summary: Summary = {
    ...counts,
    gradedAt,
    drop: (isWhole && (await findDrop(db, job, gradedAt))) || undefined,
    ofKnownFailures: (await runsKnownFailures(db, job)) || undefined,
    ofCode: Boolean(parsePins(job).agent.codeHash) || undefined,
  }
  if (isWhole && job.errored / job.planned < BASELINE_ERROR_RATE_LIMIT) await reviseDrop(db, job)
  const now = new Date()
  return storeEnd(db, { ...job, ...ended, summary, completedAt: now, updatedAt: now })
}

/** For a database that no worker can reach, whose leases were held by workers elsewhere. */
export async function cancelActiveJobs(db: Db, stopReason: string) {
  const jobs = await db.evaluationJob.findMany({
    where: { status: { in: ['PENDING', 'RUNNING'] } },
    orderBy: { id: 'asc' },
  })
  for (const job of jobs) {
    await db.lane.updateMany({ where: { jobId: job.id }, data: { leaseUntil: null, running: 0 } })
    await endJob(db, job, 'CANCELLED', { stopReason })
  }
  return jobs
}

export async function loadMostCommonError(db: Db, jobId: string) {
  const [row] = await db.$queryRaw<{ error: string }[]>`
    SELECT min(error) AS error FROM "Run" WHERE "jobId" = ${jobId}::uuid AND outcome = 'ERRORED'
    GROUP BY "errorClass", "httpStatus" ORDER BY count(*) DESC LIMIT 1`
  return row?.error
}

/** For a job that has all the runs that it planned. */
async function completeOrAddRound(db: Db, job: EvaluationJob) {
  const summary = await countCompleteJob(db, { ...job, status: 'COMPLETED', stoppedAfter: null })
  const goesOn =
    mayAddRound(job) &&
    needsAnotherRound(job, summary) &&
    canAffordRound(job, summary, await loadSpentByOthers(db, job))
  if (!goesOn) return endJob(db, job, 'COMPLETED', {}, summary)
  return db.evaluationJob.update({
    where: { id: job.id },
    data: { trials: job.trials + 1, planned: job.planned + countJobItems(job) },
  })
}

/**
 * Ends a job that has all its runs and needs no further round, or that was told to stop and has no call left in flight, and starts those that
 * waited for it. After any other end, a worker's sweep starts them.
 */
export async function endJobIfDone(services: Services, jobId: string) {
  const ended = await inTransaction(services, async ({ db }) => {
    const job = await lockJob(db, jobId)
    if (job.status !== 'RUNNING') return null
    if (job.errored === job.planned) {
      const stopReason = `No call succeeded. ${await loadMostCommonError(db, jobId)}`
      return endJob(db, job, 'FAILED', { stopCause: 'CALLS_FAILED', stopReason })
    }
    if (countFinishedRuns(job) === job.planned) return completeOrAddRound(db, job)
    if (job.stopReason === null) return null
    const held = await db.$executeRaw`SELECT FROM "Lane" WHERE "jobId" = ${jobId}::uuid AND "leaseUntil" > now()`
    if (held > 0) return null
    const { stopCause, stopReason, stoppedAfter } = job
    return stoppedAfter === null
      ? endJob(db, job, 'FAILED', { stopCause, stopReason })
      : endJob(db, job, 'COMPLETED', { stoppedAfter })
  })
  services.events.publish(jobId)
  if (!ended) return
  for (const next of isJobActive(ended) ? [ended] : await loadDueJobs(services.db, ended))
    await queueJob(services, next)
}
