// A job ends only here. Runs are written only while it is RUNNING, so the summary taken with its row locked is final.
import type { EvaluationJob, JobStatus, Prisma } from '../../generated/prisma/client.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, type Db } from '../platform/database.ts'
import { totalOf } from './rates.ts'
import { recount } from './summary.ts'

export const STOP_CAUSES = {
  QUOTA: 'The target said that its quota or credit is spent.',
  TOLD_TO_WAIT: 'The target asked Forge to wait ten minutes or more.',
  NO_PROGRESS: 'No run finished for ten minutes.',
  COST_LIMIT: '`maxCostUsd` was reached.',
  CALLS_FAILED: 'No call succeeded, or the first ones all failed in the same final way.',
  CANNOT_RUN: 'Something that the job needs is gone, such as its project or the key to its secrets.',
}

export interface Stop {
  cause: keyof typeof STOP_CAUSES
  reason: string
}

export async function lockJob(db: Db, id: string) {
  await db.$executeRaw`SELECT FROM "EvaluationJob" WHERE id = ${id}::uuid FOR NO KEY UPDATE`
  return db.evaluationJob.findUniqueOrThrow({ where: { id } })
}

/** `job` must be locked. */
export async function endJob(db: Db, job: EvaluationJob, status: JobStatus, data: Prisma.EvaluationJobUpdateInput) {
  const summary = (await recount(db, job)) as unknown as Prisma.InputJsonObject
  const ended = { status, summary, completedAt: new Date(), pausedUntil: null, stopCause: null, stopReason: null }
  return db.evaluationJob.update({ where: { id: job.id }, data: { ...ended, ...data } })
}

async function commonestError(db: Db, jobId: string) {
  const [row] = await db.$queryRaw<{ error: string }[]>`
    SELECT min(error) AS error FROM "Run" WHERE "jobId" = ${jobId}::uuid
    GROUP BY "errorClass", "httpStatus" ORDER BY count(*) DESC LIMIT 1`
  return row?.error
}

/** Ends a job that has all its runs, or that was told to stop and has no call left in flight. */
export async function settleJob(services: Services, jobId: string) {
  await inTransaction(services, async ({ db }) => {
    const job = await lockJob(db, jobId)
    if (job.status !== 'RUNNING') return
    if (job.errored === job.planned) {
      const stopReason = `No call succeeded. ${await commonestError(db, jobId)}`
      await endJob(db, job, 'FAILED', { stopCause: 'CALLS_FAILED', stopReason })
    } else if (totalOf(job) === job.planned) {
      await endJob(db, job, 'COMPLETED', {})
      await db.lane.deleteMany({ where: { jobId } })
    } else if (job.stopReason !== null) {
      const held = await db.$executeRaw`SELECT FROM "Lane" WHERE "jobId" = ${jobId}::uuid AND "leaseUntil" > now()`
      if (held === 0) await endJob(db, job, 'FAILED', { stopCause: job.stopCause, stopReason: job.stopReason })
    }
  })
  services.events.publish(jobId)
}
