// One subscription to a job. The job's read is shared, and access to it is checked for each sign-in or key.
import { notFound } from '@broks-forge/sdk/errors'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { requirePrincipal } from '../../access/authorize.ts'
import type { Context, Principal } from '../../platform/context.ts'
import { isOutage } from '../../platform/database/outage.ts'
import { acquireSubscriberSlot } from '../../platform/concurrency/request-queues.ts'
import { subscribeToJob, type JobRead } from './job-feed.ts'
import { toJobId, requireJob, visibleJobs } from '../jobs/jobs.ts'
import { isJobActive } from '../jobs/pins.ts'

/** Enough for a restart or a failover of the database. After it, the subscriber is told. */
const MAX_OUTAGE_MS = 30_000

const accessChecks = new WeakMap<EvaluationJob, Map<string, Promise<Principal>>>()

async function checkAccess(ctx: Context, job: EvaluationJob) {
  const now = { ...ctx, principal: await ctx.reauthenticate() }
  if (await ctx.db.evaluationJob.count({ where: { ...visibleJobs(now), id: job.id } })) return requirePrincipal(now)
  throw notFound('evaluation', toJobId(job))
}

/** Each read is checked anew, once for all the subscriptions that have the same credentials. */
async function requireAccess(ctx: Context, job: EvaluationJob) {
  const principal = requirePrincipal(ctx)
  const credentials = `${principal.actor} ${principal.signInId}`
  const checks = accessChecks.get(job) ?? new Map<string, Promise<Principal>>()
  accessChecks.set(job, checks)
  if (!checks.has(credentials)) checks.set(credentials, checkAccess(ctx, job))
  // In place, so that the event's fields are resolved with the roles of this moment.
  Object.assign(principal, await checks.get(credentials))
}

async function* streamJobUpdates(ctx: Context, id: string) {
  let latest: JobRead | undefined
  let wake: (() => void) | undefined
  const stopFollowing = subscribeToJob(ctx, id, (read) => {
    latest = read
    wake?.()
  })
  const onAbort = () => wake?.()
  ctx.signal.addEventListener('abort', onAbort)
  let seenAt = performance.now()

  /** Null while the database is away. */
  async function take() {
    const read = latest as JobRead
    latest = undefined
    try {
      if ('error' in read) throw read.error
      if (!read.job) throw notFound('evaluation', toJobId({ id }))
      await requireAccess(ctx, read.job)
      seenAt = performance.now()
      return read.job
    } catch (error) {
      const mayBeBackSoon = isOutage(error) && ctx.health.outageFault() !== 'DISK_FULL'
      if (mayBeBackSoon && performance.now() - seenAt < MAX_OUTAGE_MS) return null
      throw error
    }
  }

  try {
    while (!ctx.signal.aborted) {
      if (!latest) await new Promise<void>((resolve) => (wake = resolve))
      if (ctx.signal.aborted) return
      const endTurn = await acquireSubscriberSlot(ctx, id)
      try {
        const job = await take()
        if (job) yield job
        if (job && !isJobActive(job)) return
      } finally {
        endTurn()
      }
    }
  } finally {
    stopFollowing()
    ctx.signal.removeEventListener('abort', onAbort)
  }
}

/** Gives the job now and whenever it may have changed, until it ends. */
export async function watchJob(ctx: Context, id: string) {
  const job = await ctx.queues.subscribers.run(id, ctx.signal, () => requireJob(ctx, id, 'VIEWER'))
  return streamJobUpdates(ctx, job.id)
}
