// Carries a job's messages between a worker and the process that its runner is connected to. Within one process they
// are handed over, and otherwise they go through a table. One sender's arrive in order, and may arrive twice.
import { Alarm, runPeriodically } from '../../platform/concurrency/alarm.ts'
import type { Services } from '../../platform/context.ts'
import { newUuid } from '../../platform/ids.ts'

/** For a notice that was lost. */
const POLL_MS = 1000

type Mail = Pick<Services, 'events' | 'executorPool' | 'log'>

const listeners = new WeakMap<Services['events'], Map<string, (body: string) => void>>()

const toTopic = (jobId: string, address: string) => `mail ${jobId} ${address}`

/** Mail for a job that has ended is dropped. */
export async function sendMail({ events, executorPool }: Mail, jobId: string, address: string, body: string) {
  const topic = toTopic(jobId, address)
  const deliver = listeners.get(events)?.get(topic)
  if (deliver) return deliver(body)
  await executorPool.query(
    `INSERT INTO "RunnerMessage" ("jobId", address, id, body)
     SELECT "jobId", $2, $3, $4 FROM "Runner" WHERE "jobId" = $1 FOR KEY SHARE`,
    [jobId, address, newUuid(), body],
  )
  events.publish(topic)
}

/** Gives the mailbox's address, which nobody can guess. */
export function openMailbox({ events, executorPool, log }: Mail, jobId: string, deliver: (body: string) => void) {
  const address = newUuid()
  const topic = toTopic(jobId, address)
  const local = listeners.get(events) ?? new Map<string, typeof deliver>()
  listeners.set(events, local.set(topic, deliver))
  let delivered: string[] = []

  /** A message is deleted by the statement after the one that read it, so a broken connection loses none. */
  async function collect() {
    const { rows } = await executorPool.query<{ id: string; body: string }>(
      `WITH done AS (DELETE FROM "RunnerMessage" WHERE "jobId" = $1 AND address = $2 AND id = ANY ($3))
       SELECT id, body FROM "RunnerMessage" WHERE "jobId" = $1 AND address = $2 AND id <> ALL ($3) ORDER BY id`,
      [jobId, address, delivered],
    )
    delivered = rows.map(({ id }) => id)
    for (const { body } of rows) deliver(body)
  }

  const alarm = new Alarm()
  const stopListening = events.listen(topic, () => alarm.ringIn(0))
  const stop = runPeriodically(
    POLL_MS,
    collect,
    (err) => log.warn({ err, jobId }, "could not read a runner's mail"),
    alarm,
  )
  return {
    address,
    close() {
      local.delete(topic)
      stopListening()
      return stop()
    },
  }
}
