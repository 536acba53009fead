// Reads a job once for all who watch it in this process.
import { setTimeout as sleep } from 'node:timers/promises'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { Alarm } from '../../platform/concurrency/alarm.ts'
import type { Services } from '../../platform/context.ts'
import type { Events } from '../../platform/concurrency/events.ts'

/** Covers an event that was lost, and what changes with time alone, such as a lease running out. */
const POLL_INTERVAL_MS = 1000
/** With many subscribers each hears less often, so that together they get at most 500 events a second. */
const PAUSE_PER_SUBSCRIBER_MS = 2

/** Null if the job is gone. Subscribers get the same object, so they can share what they derive from it. */
export type JobRead = { job: EvaluationJob | null } | { error: unknown }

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
export function subscribeToJob(services: Services, id: string, listener: (read: JobRead) => void) {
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
