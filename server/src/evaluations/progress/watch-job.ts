// One subscription to a job. The job's read is shared, and access to it is checked for each sign-in or key.
import { notFound } from '@broks-forge/sdk/errors'
import { setTimeout as sleep } from 'node:timers/promises'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { requirePrincipal } from '../../access/authorize.ts'
import type { Context, Principal, Services } from '../../platform/context.ts'
import { isOutage } from '../../platform/database/outage.ts'
import { acquireSubscriberSlot } from '../../platform/concurrency/request-queues.ts'
import { Alarm } from '../../platform/concurrency/alarm.ts'
import type { Events } from '../../platform/concurrency/events.ts'
import { toJobId, requireJob, visibleJobs } from '../jobs/jobs.ts'
import { isJobActive } from '../jobs/pins.ts'

/** Covers an event that was lost, and what changes with time alone, such as a lease running out. */
const POLL_INTERVAL_MS = 1000
/** With many subscribers each hears less often, so that together they get at most 500 events a second. */
const PAUSE_PER_SUBSCRIBER_MS = 2

/** Null if the job is gone. Subscribers get the same object, so they can share what they derive from it. */
type JobRead = { job: EvaluationJob | null } | { error: unknown }

/** Reads a job once for all who watch it in this process. */
interface Feed {
  listeners: Set<(read: JobRead) => void>
  alarm: Alarm
}

const feedsByProcess = new WeakMap<Events, Map<string, Feed>>()

async function pollJob({ prisma, events }: Services, id: string, { listeners, alarm }: Feed) {
  const stopListening = events.listen(id, () => alarm.ringIn(0))
  while (listeners.size > 0) {
    // One who joins during the read may already know of something later.
    const audience = [...listeners]
    const read = await prisma.evaluationJob.findUnique({ where: { id } }).then(
      (job) => ({ job }),
      (error: unknown) => ({ error }),
    )
    for (const listener of audience) listener(read)
    const pauseMs = (listeners.size - 1) * PAUSE_PER_SUBSCRIBER_MS
    if (pauseMs > 0) await sleep(pauseMs, undefined, { ref: false })
    await alarm.sleep(Math.max(0, POLL_INTERVAL_MS - pauseMs))
  }
  stopListening()
  feedsByProcess.get(events)?.delete(id)
}

/** Calls `listener` soon, and whenever the job may have changed. It authorizes nobody. Returns the function that stops it. */
function subscribeToJob(services: Services, id: string, listener: (read: JobRead) => void) {
  const feeds = feedsByProcess.get(services.events) ?? new Map<string, Feed>()
  feedsByProcess.set(services.events, feeds)
  const running = feeds.get(id)
  const feed = running ?? { listeners: new Set(), alarm: new Alarm() }
  feeds.set(id, feed)
  feed.listeners.add(listener)
  if (running) feed.alarm.ringIn(0)
  else void pollJob(services, id, feed)
  return () => {
    feed.listeners.delete(listener)
    if (feed.listeners.size === 0) feed.alarm.ringIn(0)
  }
}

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
