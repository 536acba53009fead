// Opens what every run mode needs: the database, migrated, and the queue and events on their backend.
import { runMigrations } from 'bullmq'
import type pg from 'pg'
import type { Logger } from 'pino'
import { expireAttempts } from '../access/authentication/rate-limits.ts'
import { expireSignIns } from '../access/authentication/sign-ins.ts'
import { startHealthSchedule } from '../agents/health/health-schedule.ts'
import { expireUploads } from '../imports/uploads.ts'
import { eraseAfterGracePeriod } from '../erasure/grace-period.ts'
import { expireTexts } from '../erasure/retention.ts'
import { continueErasures } from '../erasure/steps.ts'
import { startWorker, type WorkerOptions } from '../evaluations/executor/worker.ts'
import { runPeriodically } from '../platform/concurrency/alarm.ts'
import { createCipher } from '../platform/secrets/cipher.ts'
import { requireKeys, type Config } from '../platform/config.ts'
import type { LaneTicket, Services } from '../platform/context.ts'
import { createPool, createPrisma, preferLz4 } from '../platform/database/database.ts'
import { openEvents } from '../platform/concurrency/events.ts'
import { createHealth } from '../platform/health.ts'
import { newUuid } from '../platform/ids.ts'
import { createMailer } from '../platform/network/mail.ts'
import { migrate } from '../platform/database/migrate.ts'
import { openQueue } from '../platform/concurrency/queue.ts'
import { toConnectionError, probeDatabase } from '../platform/database/probe-database.ts'
import { createRequestQueues } from '../platform/concurrency/request-queues.ts'
import { startExampleSpanIntake } from '../evaluations/spans/example-spans.ts'
import { deleteUnmatchedSpans } from '../evaluations/spans/expiry.ts'
import { joinCluster } from './embedded/cluster.ts'
import { createLog } from './log.ts'
import { encryptStoredKeys } from './upgrade/encrypt-stored-keys.ts'

const HOUSEKEEPING_MS = 10 * 60_000
const ERASURE_SWEEP_MS = 5000

/** A ticket for which a worker finds nothing to do. */
const NO_LANE: LaneTicket = { jobId: '00000000-0000-0000-0000-000000000000', number: 0, epoch: 0 }

/** A process names its connections for its encryption key, so that a rotation can find those still on an old one. */
export const CONNECTION_PREFIX = 'forge key '

export interface StackOptions {
  /**
   * `shared` works on any job. `own` is a command's temporary worker: it has a queue to itself and runs only the jobs
   * started through this stack, so that an export never resumes someone's paid calls.
   */
  worker: 'shared' | 'own' | 'none'
  /** Starts an `own` worker at once, and not at its first job. */
  expectsJob?: boolean
  tuning?: Pick<WorkerOptions, 'maxLanes' | 'stallMs' | 'minPauseMs' | 'refillMs' | 'drainMs'> & {
    healthTickMs?: number
    stalledReplyMs?: number
  }
}

async function prepareDatabase(pool: pg.Pool, config: Config) {
  const client = await pool.connect().catch((error: unknown) => {
    throw toConnectionError(error)
  })
  try {
    await migrate(client)
    if (!config.redisUrl) await runMigrations(client)
  } finally {
    client.release()
  }
}

type Defer = (close: () => unknown) => void

async function open(config: Config, { worker: mode, expectsJob, tuning }: StackOptions, log: Logger, defer: Defer) {
  async function locateDatabase() {
    if (config.databaseUrl) return { databaseUrl: config.databaseUrl, keys: requireKeys(config) }
    const cluster = await joinCluster(config.dataDir, log)
    defer(cluster.leave)
    return cluster
  }
  const { databaseUrl, keys } = await locateDatabase()
  const database = await probeDatabase(databaseUrl)
  const backend = { database, redisUrl: config.redisUrl }

  const cipher = createCipher(keys.encryptionKey, keys.previousEncryptionKeys)
  const pool = createPool(database, log, {
    min: 1,
    max: 10,
    application_name: CONNECTION_PREFIX + cipher.keyVersion,
  })
  const executorPool = createPool(database, log, { max: 6, onConnect: preferLz4 })
  const prisma = createPrisma(pool)
  defer(() => Promise.all([prisma.$disconnect().then(() => pool.end()), executorPool.end()]))
  const openingEvents = openEvents(backend, log)
  // If it did not open, that is reported below.
  const closeEvents = openingEvents.then(
    ({ close }) => close,
    () => undefined,
  )
  defer(async () => (await closeEvents)?.())
  await Promise.all([prepareDatabase(pool, config), prisma.$connect()])
  await encryptStoredKeys({ prisma, db: prisma, cipher })
  const events = await openingEvents
  const mailer = config.mail ? createMailer(config.mail, log) : null
  defer(() => mailer?.drain())

  const queueName = mode === 'own' ? `lanes-${newUuid()}` : 'lanes'
  const ownJobs = new Set<string>()
  let stopKeepingSpans: (() => Promise<void>) | undefined
  defer(() => stopKeepingSpans?.())
  let queue: ReturnType<typeof openQueue<LaneTicket>> | undefined
  let worker: ReturnType<typeof startWorker> | undefined
  const getQueue = () => (queue ??= openQueue<LaneTicket>(backend, queueName, log))
  function getWorker() {
    stopKeepingSpans ??= startExampleSpanIntake(services)
    const onlyJobs = mode === 'own' ? ownJobs : undefined
    const waitingLanes = () => getQueue().waiting()
    return (worker ??= startWorker(services, { backend, queueName, onlyJobs, waitingLanes, ...tuning }))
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
    cipher,
    signingKey: Buffer.from(keys.jwtSecret, 'base64'),
    mailer,
    events,
    queues: createRequestQueues(),
    health: createHealth({
      pool,
      executorPool,
      events,
      dataDir: config.databaseUrl ? undefined : config.dataDir,
      isWorker: mode === 'shared',
      probeQueue: () =>
        getQueue()
          .probe(NO_LANE)
          .catch((err: unknown) => {
            log.warn({ err }, 'the queue did not take an entry')
            throw err
          }),
    }),
    hasOneWorker: mode === 'own',
    async queueLanes(tickets) {
      if (mode === 'own') {
        for (const { jobId } of tickets) ownJobs.add(jobId)
        getWorker()
      }
      await getQueue().add(
        tickets.map((payload) => ({ id: `${payload.jobId}_${payload.number}_${payload.epoch}`, payload })),
      )
    },
  }

  // On PostgreSQL, a queue that is first used during an outage never recovers.
  if (mode !== 'own') await getQueue().ready()
  else if (expectsJob) {
    // They connect while the command sends its files.
    getQueue()
    getWorker()
  }
  if (mode === 'shared') {
    const health = startHealthSchedule(services, backend, tuning?.healthTickMs)
    defer(health.close)
    await Promise.all([getWorker().ready(), health.ready()])
  }
  async function keepHouse() {
    await expireUploads(services)
    // A command should not wait for these. Nobody signs in to its server, and the last can take a moment.
    if (mode !== 'own')
      for (const expire of [expireSignIns, expireAttempts, deleteUnmatchedSpans]) await expire(services)
    if (mode !== 'none') for (const schedule of [eraseAfterGracePeriod, expireTexts]) await schedule(services)
  }
  defer(runPeriodically(HOUSEKEEPING_MS, keepHouse, (err) => log.warn({ err }, 'housekeeping failed')))
  if (mode !== 'none') {
    const closing = new AbortController()
    const work = () => continueErasures(services, closing.signal)
    defer(runPeriodically(ERASURE_SWEEP_MS, work, (err) => log.warn({ err }, 'could not look for unfinished erasures')))
    defer(() => closing.abort())
  }
  const endpoint = mode === 'own' ? undefined : config.otlpEndpoint
  const telemetry = endpoint ? (await import('./telemetry.ts')).startTelemetry(services, endpoint) : undefined
  defer(() => telemetry?.close())
  return { services, keys, ownJobs, telemetry }
}

export async function openStack(config: Config, options: StackOptions) {
  const log = createLog(config.logLevel ?? (options.worker === 'own' ? 'error' : 'info'))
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

/** For an operator's command, which works on the database itself and runs no job. */
export async function withServices<T>(config: Config, work: (services: Services) => Promise<T>) {
  const stack = await openStack(config, { worker: 'own' })
  try {
    return await work(stack.services)
  } finally {
    await stack.close()
  }
}
