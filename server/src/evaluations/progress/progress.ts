import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { FAULTS } from '../../platform/health.ts'
import { defineLoader, memoizePerRow } from '../../platform/graphql/loaders.ts'
import { WAITS_FOR_TURN } from '../jobs/matrix-limits.ts'
import { isJobActive } from '../jobs/pins.ts'

/** A lane is free for a moment between two leases. Longer than this, and no worker is taking it. */
const NO_WORKER_AFTER_MS = 2000

const loadLanes = defineLoader(
  ({ db }, jobIds: readonly string[]) => db.$queryRaw<{ held: number; running: number; pauseReason: string | null }[]>`
    SELECT count(l.number)::int AS held, coalesce(sum(l.running), 0)::int AS running, max(l."pauseReason") AS "pauseReason"
    FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY AS j(id, position)
    LEFT JOIN "Lane" l ON l."jobId" = j.id AND l."leaseUntil" > now()
    GROUP BY position ORDER BY position`,
)

/** Whether each waits for other jobs of its matrix, and when the last of those ended. */
const loadTurn = defineLoader(
  ({ db }, jobIds: readonly string[]) => db.$queryRaw<{ waits: boolean | null; lastEndedAt: Date | null }[]>`
    SELECT ${Prisma.raw(WAITS_FOR_TURN)} AS waits,
      (SELECT max("completedAt") FROM "EvaluationJob" WHERE "matrixId" = j."matrixId") AS "lastEndedAt"
    FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY AS wanted(id, position)
    LEFT JOIN "EvaluationJob" j ON j.id = wanted.id ORDER BY position`,
)

const loadLaneStatus = memoizePerRow((ctx, job: EvaluationJob) => loadLanes(ctx, job.id))

export const loadRunningCount = async (ctx: Context, job: EvaluationJob) =>
  isJobActive(job) ? (await loadLaneStatus(ctx, job)).running : 0

/** Why a job is waiting or has stopped. Null while it is simply running, and once it is complete. */
export async function loadStatusReason(ctx: Context, job: EvaluationJob, now: Date) {
  if (job.stopReason !== null || !isJobActive(job)) return job.stopReason
  if (job.pausedUntil && job.pausedUntil > now) return `Rate-limited until ${job.pausedUntil.toISOString()}.`
  const turn = job.matrixId && job.status === 'PENDING' ? await loadTurn(ctx, job.id) : null
  if (turn?.waits) return 'Waiting for its turn in the matrix.'
  const dueAt = Math.max(job.updatedAt.getTime(), turn?.lastEndedAt?.getTime() ?? 0)
  const { held, pauseReason } = await loadLaneStatus(ctx, job)
  const isWaiting = held === 0 && now.getTime() - dueAt >= NO_WORKER_AFTER_MS
  const fault = ctx.health.recentWriteFault() ?? (isWaiting ? ((await ctx.health.storeFault()) ?? 'NO_WORKER') : null)
  return fault ? FAULTS[fault] : pauseReason
}
