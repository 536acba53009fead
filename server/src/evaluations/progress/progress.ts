import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { FAULTS } from '../../platform/health.ts'
import { defineLoader, memoizePerRow } from '../../platform/graphql/loaders.ts'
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

const loadLaneStatus = memoizePerRow((ctx, job: EvaluationJob) => loadLanes(ctx, job.id))

export const loadRunningCount = async (ctx: Context, job: EvaluationJob) =>
  isJobActive(job) ? (await loadLaneStatus(ctx, job)).running : 0

/** Why a job is waiting or has stopped. Null while it is simply running, and once it is complete. */
export async function loadStatusReason(ctx: Context, job: EvaluationJob, now: Date) {
  if (job.stopReason !== null || !isJobActive(job)) return job.stopReason
  if (job.pausedUntil && job.pausedUntil > now) return `Rate-limited until ${job.pausedUntil.toISOString()}.`
  const { held, pauseReason } = await loadLaneStatus(ctx, job)
  const isWaiting = held === 0 && now.getTime() - job.updatedAt.getTime() >= NO_WORKER_AFTER_MS
  const fault = ctx.health.recentWriteFault() ?? (isWaiting ? ((await ctx.health.storeFault()) ?? 'NO_WORKER') : null)
  return fault ? FAULTS[fault] : pauseReason
}
