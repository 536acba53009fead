// Opens what every run mode needs: the database, migrated, and the queue and events on their backend.
import { runMigrations } from 'bullmq'
import type pg from 'pg'
import { pino, type Logger } from 'pino'
import { expireUploads } from '../datasets/uploads.ts'
import { startWorker, type WorkerOptions } from '../evaluations/executor/worker.ts'
import { repeat } from '../platform/alarm.ts'
import { createCipher } from '../platform/cipher.ts'
import { requireKeys, type Config } from '../platform/config.ts'
import type { LaneTicket, Services } from '../platform/context.ts'
import { createPool, createPrisma } from '../platform/database.ts'
import { ForgeError, messageOf } from '../platform/errors.ts'
import { openEvents } from '../platform/events.ts'
import { newUuid } from '../platform/ids.ts'
import { migrate } from '../platform/migrate.ts'
import { openQueue } from '../platform/queue.ts'
import { useCluster } from './embedded/cluster.ts'

const HOUSEKEEPING_MS = 10 * 60_000

export interface StackOptions {
  /**
   * `shared` works on any job. `own` is a command's temporary worker: it has a queue to itself and runs only the jobs
   * started through this stack, so that an export never resumes someone's paid calls.
   */
  worker: 'shared' | 'own' | 'none'
  tuning?: Pick<WorkerOptions, 'maxLanes' | 'stallMs' | 'drainMs'>
}

async function prepareDatabase(pool: pg.Pool, config: Config) {
  const client = await pool.connect().catch((error: unknown) => {
    throw new ForgeError('UNAVAILABLE', `Cannot connect to PostgreSQL: ${messageOf(error)}. Check FORGE_DATABASE_URL.`)
  })
  try {
    await migrate(client)
    if (!config.redisUrl) await runMigrations(client)
  } finally {
    client.release()
  }
}

type Defer = (close: () => unknown) => void

async function open(config: Config, { worker: mode, tuning }: StackOptions, log: Logger, defer: Defer) {
  async function database() {
    if (config.databaseUrl) return { databaseUrl: config.databaseUrl, keys: requireKeys(config) }
    const cluster = await useCluster(config.dataDir, log)
    defer(cluster.leave)
    return cluster
  }
  const { databaseUrl, keys } = await database()
  const backend = { databaseUrl, redisUrl: config.redisUrl }

  const pool = createPool(databaseUrl, log, 10)
  const executorPool = createPool(databaseUrl, log, 6)
  const prisma = createPrisma(pool)
  defer(() => Promise.all([prisma.$disconnect().then(() => pool.end()), executorPool.end()]))
  await prepareDatabase(pool, config)
  const events = await openEvents(backend, log)
  defer(events.close)

  const queueName = mode === 'own' ? `lanes-${newUuid()}` : 'lanes'
  const ownJobs = new Set<string>()
  let queue: ReturnType<typeof openQueue<LaneTicket>> | undefined
  let worker: ReturnType<typeof startWorker> | undefined
  const theQueue = () => (queue ??= openQueue<LaneTicket>(backend, queueName, log))
  function theWorker() {
    const onlyJobs = mode === 'own' ? ownJobs : undefined
    return (worker ??= startWorker(services, {
      backend,
      queueName,
      onlyJobs,
      waitingLanes: () => theQueue().waiting(),
      ...tuning,
    }))
  }
  defer(async () => {
    await worker?.close()
    if (mode === 'own') await queue?.erase()
    await queue?.close()
  })

  const services: Services = {
    config,
    log,
    prisma,
    db: prisma,
    pool,
    executorPool,
    cipher: createCipher(keys.encryptionKey),
    events,
    async queueLanes(tickets) {
      if (mode === 'own') {
        for (const { jobId } of tickets) ownJobs.add(jobId)
        theWorker()
      }
      await theQueue().add(
        tickets.map((payload) => ({ id: `${payload.jobId}_${payload.number}_${payload.turn}`, payload })),
      )
    },
  }

  if (mode === 'shared') await Promise.all([theQueue().waiting(), theWorker().ready()])
  defer(
    repeat(
      HOUSEKEEPING_MS,
      () => expireUploads(services),
      (err) => log.warn({ err }, 'housekeeping failed'),
    ),
  )
  return { services, keys, ownJobs }
}

export async function openStack(config: Config, options: StackOptions) {
  const level = config.logLevel ?? (options.worker === 'own' ? 'error' : 'info')
  const log = pino({ level }, process.stderr)
  const closers: (() => unknown)[] = []
  async function close() {
    for (const closer of closers.splice(0).reverse()) {
      try {
        await closer()
      } catch (err) {
        log.warn({ err }, 'could not shut down cleanly')
      }
    }
  }
  try {
    return { ...(await open(config, options, log, (closer) => closers.push(closer))), close }
  } catch (error) {
    await close()
    throw error
  }
}

export type Stack = Awaited<ReturnType<typeof openStack>>
