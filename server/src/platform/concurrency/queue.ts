// BullMQ on either backend, behind the few calls that Forge makes.
import { setTimeout as sleep } from 'node:timers/promises'
import { createPostgresBackend, DEFAULT_SCHEMA, Queue, Worker } from 'bullmq'
import type { Logger } from 'pino'
import { createPool } from '../database/database.ts'
import { isOutage } from '../database/outage.ts'
import type { Database } from '../database/probe-database.ts'

export interface Backend {
  database: Database
  redisUrl?: string | undefined
}

// An entry only tells a worker to look at PostgreSQL, so none is kept or retried once it has run.
const defaultJobOptions = { removeOnComplete: true, removeOnFail: true }

/** A commit does not wait for the disk. If a crash of PostgreSQL loses an entry, a sweep adds it again, as after one of Redis. */
const QUEUE_SETTINGS = `SET search_path = ${DEFAULT_SCHEMA}; SET synchronous_commit = off`

/** Null with Redis. A pool of BullMQ's own would name its schema in a way that a pooler refuses. */
const createQueuePool = ({ database, redisUrl }: Backend, log: Logger, max: number) =>
  redisUrl ? null : createPool(database, log, { max, onConnect: (client) => client.query(QUEUE_SETTINGS) })

/** The wait before each new attempt to reach Redis. BullMQ's own grows to 20 seconds, which would prolong an outage. */
export const retryStrategy = () => 500

/** BullMQ waits for a backend that is down to come back. Nothing is lost by going on: workers sweep for lanes. */
const withTimeout = (work: Promise<unknown>) => Promise.race([work, sleep(1000, undefined, { ref: false })])

export function openQueue<Payload extends object>(backend: Backend, name: string, log: Logger) {
  const pool = createQueuePool(backend, log, 2)
  const queue = pool
    ? new Queue(name, { connection: pool, defaultJobOptions }, createPostgresBackend)
    : new Queue<object>(name, {
        connection: { url: backend.redisUrl, enableOfflineQueue: false, retryStrategy },
        defaultJobOptions,
      })
  queue.on('error', (err) => log.warn({ err }, 'queue error'))
  return {
    /** An entry whose id is already in the queue is not added again. */
    async add(entries: { id: string; payload: Payload }[]) {
      // On PostgreSQL, `addBulk` makes two temporary tables, which takes as long as adding ten entries.
      await withTimeout(Promise.all(entries.map(({ id, payload }) => queue.add(name, payload, { jobId: id }))))
    },
    /** Has an entry added every `everyMs`, however many processes ask for it. A schedule that is running is left alone. */
    async schedule(everyMs: number, payload: Payload) {
      async function restore() {
        const { every, next = 0 } = (await queue.getJobScheduler(name)) ?? {}
        if (every === everyMs && next > Date.now() - everyMs) return
        await queue.upsertJobScheduler(name, { every: everyMs }, { data: payload, opts: defaultJobOptions })
      }
      await withTimeout(restore())
    },
    /** Rejects unless the queue takes an entry, which is removed before it is due. */
    async probe(payload: Payload) {
      await (await queue.add(name, payload, { delay: 60_000 })).remove()
    },
    ready: async () => void (await queue.waitUntilReady()),
    waiting: () => queue.getWaitingCount(),
    erase: () => withTimeout(queue.obliterate({ force: true })),
    close: () => withTimeout(queue.close().finally(() => pool?.end())),
  }
}

export function openWorker<Payload>(
  backend: Backend,
  name: string,
  log: Logger,
  { concurrency, work }: { concurrency: number; work: (payload: Payload) => Promise<void> },
) {
  const options = { concurrency, lockDuration: 8000, stalledInterval: 4000, runRetryDelay: 1000 }
  // BullMQ stores a failure's message, which may quote a text that is later erased.
  const processor = ({ data }: { data: Payload }) =>
    work(data).catch((cause: unknown) => Promise.reject(new Error("See the worker's log.", { cause })))
  // One of them listens.
  const pool = createQueuePool(backend, log, 4)
  const worker = pool
    ? new Worker(name, processor, { ...options, connection: pool }, createPostgresBackend)
    : new Worker(name, processor, {
        ...options,
        connection: { url: backend.redisUrl, maxRetriesPerRequest: null, retryStrategy },
      })
  worker.on('error', (err) => log.warn({ err }, 'worker error'))
  worker.on('failed', (_job, failure) => {
    const err = failure.cause ?? failure
    log[isOutage(err) ? 'warn' : 'error']({ err }, 'queue entry failed')
  })
  return {
    ready: async () => void (await worker.waitUntilReady()),
    /** Takes no further entry, and closes once `drained` says that those under way are done. */
    async close(drained: Promise<unknown>) {
      const closing = worker.close().finally(() => pool?.end())
      closing.catch(() => {})
      await drained
      await withTimeout(closing)
    },
  }
}
