import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { Alarm } from '../platform/alarm.ts'
import type { Context } from '../platform/context.ts'
import { batched } from '../platform/loaders.ts'
import { isOutage } from '../platform/outage.ts'
import { requireJob } from './jobs.ts'
import { isActive } from './pins.ts'

/** Covers an event that was lost, and what changes with time alone, such as a lease running out. */
const LOOK_AGAIN_MS = 1000
/** Enough for a restart or a failover of the database. After it, the subscriber is told. */
const OUTAGE_PATIENCE_MS = 30_000
/** A lane is free for a moment between two turns. Longer than this, and no worker is taking it. */
const NO_WORKER_AFTER_MS = 2000

const loadLanes = batched(
  ({ db }, jobIds: readonly string[]) => db.$queryRaw<{ held: number; running: number }[]>`
    SELECT count(l.number)::int AS held, coalesce(sum(l.running), 0)::int AS running
    FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY AS j(id, position)
    LEFT JOIN "Lane" l ON l."jobId" = j.id AND l."leaseUntil" > now()
    GROUP BY position ORDER BY position`,
)

export const runningCount = async (ctx: Context, job: EvaluationJob) =>
  isActive(job) ? (await loadLanes(ctx, job.id)).running : 0

/** Why a job is waiting or has stopped. Null while it is simply running, and once it is complete. */
export async function statusReason(ctx: Context, job: EvaluationJob, now: Date) {
  if (job.stopReason !== null || !isActive(job)) return job.stopReason
  if (job.pausedUntil && job.pausedUntil > now) return `Rate-limited until ${job.pausedUntil.toISOString()}.`
  if (now.getTime() - job.updatedAt.getTime() < NO_WORKER_AFTER_MS || (await loadLanes(ctx, job.id)).held > 0)
    return null
  return 'Waiting for a worker. If none is running, start `forge serve` or `forge worker`.'
}

/** Gives the job now and whenever it may have changed, until it ends. Access is checked again each time. */
export async function watchJob(ctx: Context, id: string) {
  const { id: uuid } = await requireJob(ctx, id, 'VIEWER')
  let seenAt = performance.now()
  /** Null while the database is away. */
  async function look() {
    try {
      const job = await requireJob({ ...ctx, principal: await ctx.reauthenticate() }, id, 'VIEWER')
      seenAt = performance.now()
      return job
    } catch (error) {
      if (isOutage(error) && performance.now() - seenAt < OUTAGE_PATIENCE_MS) return null
      throw error
    }
  }
  return (async function* () {
    const alarm = new Alarm()
    const wake = () => alarm.ringIn(0)
    const stopListening = ctx.events.listen(uuid, wake)
    ctx.signal.addEventListener('abort', wake)
    try {
      while (!ctx.signal.aborted) {
        const job = await look()
        if (job) yield job
        if (job && !isActive(job)) return
        await alarm.sleep(LOOK_AGAIN_MS)
      }
    } finally {
      stopListening()
      ctx.signal.removeEventListener('abort', wake)
    }
  })()
}
