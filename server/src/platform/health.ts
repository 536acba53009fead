// Whether jobs can run now and, if not, why. It is found out by trying, and only when someone asks.
import { setTimeout as sleep } from 'node:timers/promises'
import type pg from 'pg'
import { isDiskFull } from './database/disk.ts'
import type { Events } from './concurrency/events.ts'
import { classifyStorageFault, type StorageFault } from './database/outage.ts'

export const FAULTS = {
  DISK_FULL: "The database's disk is full. Free some space on it, or make it larger.",
  READ_ONLY: 'The database is read-only. Make it writable, or point the server at the primary (`FORGE_DATABASE_URL`).',
  NO_DATABASE: 'The server cannot reach its database. Try again in a moment.',
  NO_QUEUE: "The job queue cannot be used. The server's log has the details.",
  NO_WORKER: 'Waiting for a worker. If none is running, start one (`forge serve` or `forge worker`).',
}

export type Fault = keyof typeof FAULTS

/** A database or a Redis that hangs counts as unavailable, like one that refuses connections. */
const TIMEOUT_MS = 4000
const CACHED_MS = 1000
/** A lane repeats a failed write several times in this time. */
const FAILED_WRITE_MS = 3000
const WORKER_PING = { asked: 'roll call', answered: 'worker present', tries: 4, eachMs: 500 }

/** A small write may fit in a page that exists, so this makes a new file of half a megabyte. */
const WRITE_PROBE = `BEGIN;
  CREATE TEMPORARY TABLE forge_write_probe AS SELECT repeat('x', 1000) FROM generate_series(1, 500);
  ROLLBACK`

interface HealthDependencies {
  pool: pg.Pool
  executorPool: pg.Pool
  events: Events
  /** Of an embedded database. */
  dataDir: string | undefined
  /** Whether this process works on every job. */
  isWorker: boolean
  /** Rejects unless the queue takes an entry. */
  probeQueue(): Promise<unknown>
}

const withFaultOnTimeout = (check: Promise<Fault | null>, fault: Fault) =>
  Promise.race([check, sleep(TIMEOUT_MS, fault, { ref: false })])

/** A session that began read-only stays so after the database's setting is changed back. */
async function closeIdleConnections(pool: pg.Pool) {
  const idle = await Promise.allSettled(Array.from({ length: pool.idleCount }, () => pool.connect()))
  for (const client of idle) if (client.status === 'fulfilled') client.value.release(true)
}

export function createHealth({ pool, executorPool, events, dataDir, isWorker, probeQueue }: HealthDependencies) {
  // Every process hears of a worker's failed write, so that the API can say why a job waits.
  let failedWrite: { fault: StorageFault; at: number } | undefined
  executorPool.on('release', (error) => {
    const fault = classifyStorageFault(error)
    if (!fault) return
    failedWrite = { fault, at: performance.now() }
    events.publish(fault)
  })
  for (const fault of ['DISK_FULL', 'READ_ONLY'] as const)
    events.listen(fault, () => (failedWrite = { fault, at: performance.now() }))
  const recentWriteFault = () =>
    failedWrite && performance.now() - failedWrite.at < FAILED_WRITE_MS ? failedWrite.fault : null

  if (isWorker) events.listen(WORKER_PING.asked, () => events.publish(WORKER_PING.answered))

  /** PostgreSQL stops when it cannot write its log, and then only the folder can tell why. */
  const outageFault = (): Fault => (dataDir && isDiskFull(dataDir) ? 'DISK_FULL' : 'NO_DATABASE')

  let wasReadOnly = false
  async function checkDatabase() {
    if (wasReadOnly) await Promise.all([pool, executorPool].map(closeIdleConnections))
    const fault = await pool
      .query(WRITE_PROBE)
      .then(recentWriteFault, (error) => classifyStorageFault(error) ?? outageFault())
    wasReadOnly = fault === 'READ_ONLY'
    return fault
  }

  const checkQueue = () =>
    Promise.all([events.ping(), probeQueue()]).then(
      () => null,
      () => 'NO_QUEUE' as const,
    )

  async function checkWorkers() {
    if (isWorker) return null
    let stopListening = () => {}
    const answer = new Promise((resolve) => (stopListening = events.listen(WORKER_PING.answered, () => resolve(true))))
    try {
      for (let tries = 0; tries < WORKER_PING.tries; tries++) {
        events.publish(WORKER_PING.asked)
        if (await Promise.race([answer, sleep(WORKER_PING.eachMs, false, { ref: false })])) return null
      }
      return 'NO_WORKER'
    } finally {
      stopListening()
    }
  }

  /** Callers share a check, so that asking often costs nothing more. */
  function cached(check: () => Promise<Fault | null>) {
    let latest: Promise<Fault | null> | undefined
    return () => (latest ??= check().finally(() => setTimeout(() => (latest = undefined), CACHED_MS).unref()))
  }

  const storeFault = cached(
    async () =>
      (await withFaultOnTimeout(checkDatabase(), 'NO_DATABASE')) ?? withFaultOnTimeout(checkQueue(), 'NO_QUEUE'),
  )
  const workerFault = cached(checkWorkers)

  return {
    recentWriteFault,
    outageFault,
    /** Of the database or the queue. */
    storeFault,
    fault: async () => (await storeFault()) ?? workerFault(),
  }
}

export type Health = ReturnType<typeof createHealth>
