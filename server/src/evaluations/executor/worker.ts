// The BullMQ side of the executor. A queue entry names one lane; everything else is read from PostgreSQL.
import { runPeriodically } from '../../platform/concurrency/alarm.ts'
import type { LaneTicket, Services } from '../../platform/context.ts'
import { openWorker, type Backend } from '../../platform/concurrency/queue.ts'
import { OutboundClients } from '../../platform/network/outbound-clients.ts'
import { endJobIfDone } from '../jobs/end-job.ts'
import { loadSpentByOthers } from '../jobs/matrix-limits.ts'
import { openEarlyStop } from './early-stop.ts'
import { claimOrphanedLanes, releaseLane, takeLane, type Lease } from './lanes/lane-store.ts'
import { loadJobToRun } from './load-job.ts'
import { MAX_WINDOW_MS } from './calls/rate-limit-detector.ts'
import { countLanes } from './lanes/lane-plan.ts'
import { Lane } from './lanes/lane.ts'
import { MemoryPool } from './lanes/reply-memory.ts'
import { createRunExecutor } from './run/execute-run.ts'
import { openSourceRuns } from './run/source-runs.ts'
import { ActiveJob } from './active-job.ts'
import { loadPartSequences } from '../jobs/part.ts'

const SWEEP_MS = 1000
/** Every lease runs out while the database is away. Their holders get this long to renew them and write what they have. */
const GRACE_MS = 3000
/** An active job and its connections outlive its lanes by this long, so that the next lease keeps them and its pace. */
const LINGER_MS = 2000

export interface WorkerOptions {
  backend: Backend
  queueName: string
  waitingLanes(): Promise<number>
  /** For a command's temporary worker: the only jobs that it may take up again. */
  onlyJobs?: Set<string> | undefined
  /** Lanes at once. They mostly wait on the network, so this can be far above the number of cores. */
  maxLanes?: number
  stallMs?: number
  minPauseMs?: number
  refillMs?: number
  /** How long calls in flight may take to finish at shutdown. Those that do not are made again later. */
  drainMs?: number
}

export function startWorker(services: Services, options: WorkerOptions) {
  const {
    backend,
    queueName,
    onlyJobs,
    maxLanes = 64,
    stallMs = 10 * 60_000,
    minPauseMs = 400,
    refillMs = MAX_WINDOW_MS,
    drainMs = 5000,
  } = options
  const clients = new OutboundClients(services.config.proxy)
  const limits = { stallMs, minPauseMs, refillMs, memory: new MemoryPool(), clients }
  const { log, db, executorPool } = services
  const lanes = new Set<Lane>()
  const activeJobs = new Map<string, { opening: ReturnType<typeof openJob>; users: number; idleAt: number }>()
  let isCrowded = false
  let isClosing = false
  let cutOffAt = -Infinity

  async function openJob({ jobId, slots }: Lease) {
    const { job, related } = await loadJobToRun(db, jobId)
    const jobLimits = {
      ...limits,
      spentByOthersUsd: await loadSpentByOthers(db, job),
      laneCount: countLanes(job, slots),
    }
    const order = { earlyStop: await openEarlyStop(services, job), sequences: await loadPartSequences(db, job) }
    const activeJob = new ActiveJob(services, job, related.datasetVersion, order, jobLimits)
    await activeJob.refresh()
    const source = await openSourceRuns(services, activeJob, related.datasetVersion)
    return { activeJob, perform: createRunExecutor(activeJob, services, related, source) }
  }

  async function runLane(lease: Lease) {
    const key = `${lease.jobId} ${lease.resumes}`
    const entry = activeJobs.get(key) ?? { opening: openJob(lease), users: 0, idleAt: 0 }
    activeJobs.set(key, entry)
    entry.users++
    try {
      const opened = await entry.opening.catch((error: unknown) => {
        activeJobs.delete(key)
        throw error
      })
      const lane = new Lane({ services, ...opened, isCrowded: () => isCrowded }, lease)
      lanes.add(lane)
      if (isClosing) lane.windDown()
      await lane.run()
      lanes.delete(lane)
      if (opened.activeJob.lanes.size === 0) opened.activeJob.outbound.release()
      return lane.written
    } finally {
      entry.users--
      entry.idleAt = performance.now()
    }
  }

  async function work(ticket: LaneTicket) {
    const lease = await takeLane(executorPool, ticket)
    if (!lease) return
    const { jobId, number, epoch } = lease
    log.debug({ jobId, lane: number, epoch }, 'took a lane')
    const runs = await runLane(lease)
    log.debug({ jobId, lane: number, epoch, runs }, 'left a lane')
    if (await releaseLane(executorPool, lease)) await services.queueLanes([{ jobId, number, epoch }])
    else await endJobIfDone(services, jobId)
  }

  async function closeIdleJobs(idleForMs: number) {
    for (const [key, { opening, users, idleAt }] of activeJobs) {
      if (users > 0 || performance.now() - idleAt < idleForMs) continue
      activeJobs.delete(key)
      await (await opening).activeJob.relay.close()
    }
    await clients.closeIdle(idleForMs)
  }

  async function findOrphans() {
    // A lane that cannot write still has its answers, for which a new holder would pay again.
    if (services.health.recentWriteFault()) cutOffAt = performance.now()
    try {
      if (performance.now() - cutOffAt > GRACE_MS)
        return await claimOrphanedLanes(executorPool, onlyJobs ? [...onlyJobs] : null)
      await executorPool.query('SELECT 1')
      return []
    } catch (error) {
      cutOffAt = performance.now()
      throw error
    }
  }

  async function sweep() {
    await closeIdleJobs(LINGER_MS)
    const orphans = await findOrphans()
    if (orphans.length > 0) await services.queueLanes(orphans)
    isCrowded = lanes.size >= maxLanes && (await options.waitingLanes()) > 0
  }

  const underWay = new Set<Promise<void>>()
  function track(ticket: LaneTicket) {
    const working = work(ticket).finally(() => underWay.delete(working))
    underWay.add(working)
    return working
  }

  const worker = openWorker<LaneTicket>(backend, queueName, log, { concurrency: maxLanes, work: track })
  const stopSweeping = runPeriodically(SWEEP_MS, sweep, (err) => log.warn({ err }, 'could not look for orphaned lanes'))

  return {
    ready: worker.ready,
    async close() {
      isClosing = true
      for (const lane of lanes) lane.windDown()
      const deadline = setTimeout(() => lanes.forEach((lane) => lane.halt()), drainMs)
      await Promise.all([stopSweeping(), worker.close(Promise.allSettled(underWay))])
      clearTimeout(deadline)
      await closeIdleJobs(0)
    },
  }
}
