// What the lanes of one job share within one process: connections, secrets, pace, and the decision to stop.
import { ForgeError } from '@broks-forge/sdk/errors'
import { capitalize, pluralize } from '@broks-forge/sdk/format'
import { toStorableText } from '@broks-forge/sdk/text'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import type { Services } from '../../platform/context.ts'
import type { BorrowedClient, OutboundClients } from '../../platform/network/outbound-clients.ts'
import type { CallFailed } from '../../platform/network/send.ts'
import type { VersionContent } from '../../versions/versions.ts'
import { loadMostCommonError, HAS_STOPPED_ANSWERING, type JobStop } from '../jobs/end-job.ts'
import { parsePins } from '../jobs/pins.ts'
import { parseRunPosition } from '../runs/numbering.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { Budget } from './budget.ts'
import { Credentials } from './credentials.ts'
import type { EarlyStop } from './early-stop.ts'
import { GraderFailures, isPermanentError } from './calls/grader-failures.ts'
import { loadRunErrors, LEASE_MS, countOtherJobsUsing, type JobProgress } from './lanes/lane-store.ts'
import { JobMemory, type MemoryPool } from './lanes/reply-memory.ts'
import { Relay } from './calls/relay.ts'
import { RequestFiles } from './calls/request-files.ts'
import { Target } from './calls/target.ts'
import { copiesInPlace } from '../reuse/lineage.ts'

const REFRESH_MS = 3000
const PROGRESS_EVERY_MS = 200
/** This many calls must fail alike before the rest are given up. Each resume asks for more, so none is stuck for good. */
const FIRST_CALLS = 20
/** An agent that has never answered gets this share of the time that a stall may last: a minute, to start up in. */
const START_UP_SHARE = 0.1

/** The items of a lane's calls in flight may take about this much. */
const ITEM_BYTES = 25_000_000

export interface WorkerLimits {
  stallMs: number
  /** A pause of Forge's own that is shorter than this leaves a call's latency as it was measured. */
  minPauseMs: number
  /** After so long with no call accepted, a rate limit has all its room back. */
  refillMs: number
  memory: MemoryPool
  clients: OutboundClients
}

export class ActiveJob {
  readonly job: EvaluationJob
  readonly outbound: BorrowedClient
  readonly relay: Relay
  /** How to wake each lane that is running here. */
  readonly lanes = new Set<(delayMs: number) => void>()
  /** The most items that a lane may fetch ahead, so that large ones do not fill the memory. */
  readonly maxLookahead: number
  readonly maxSlots: number
  readonly memory: JobMemory
  readonly files: RequestFiles
  readonly minPauseMs: number
  readonly budget: Budget | null
  readonly credentials = new Credentials()
  stop: JobStop | undefined

  readonly #services: Services
  readonly #earlyStop: EarlyStop | null
  /** Those of a part, in order. */
  readonly #sequences: number[] | null
  readonly #stallMs: number
  readonly #refillMs: number
  readonly #startUpEndsAt: number
  readonly #targets: Target[] = []
  readonly #graderFaults = new GraderFailures()
  /** The job's calls a second, by origin. */
  #limits = new Map<string, number>()
  readonly #laneCount: number
  #pausedUntil = 0
  #refreshedAt = -Infinity
  #finished = 0
  #progressAt = performance.now()
  /** The job's counts when a run last got an answer. */
  #lastAnswer = { answered: -1, errored: 0, at: 0 }
  #observedAt = performance.now()
  #publishedAt = 0
  #lastRateLimit = { what: ' The target keeps answering 429.', at: -Infinity }
  #firstCallsJudged: boolean
  #firstCallsFailed = false

  constructor(
    services: Services,
    job: EvaluationJob,
    dataset: VersionContent,
    order: { earlyStop: EarlyStop | null; sequences: number[] | null },
    limits: WorkerLimits & { spentByOthersUsd: number; laneCount: number },
  ) {
    const { stallMs } = limits
    const { bytes, itemCount } = datasetContent(dataset)
    this.#services = services
    this.job = job
    this.#earlyStop = order.earlyStop
    this.#sequences = order.sequences
    this.outbound = limits.clients.borrow({
      tenant: job.projectId,
      connections: job.concurrency,
      allowed: () => this.credentials.allowed,
    })
    this.relay = new Relay(services, job, (stop) => this.requestStop(stop))
    // A slow call that uses all its attempts is not a stall.
    this.#stallMs = Math.max(stallMs, (job.retries + 2) * job.timeoutMs)
    this.#refillMs = limits.refillMs
    this.#startUpEndsAt = performance.now() + stallMs * START_UP_SHARE
    this.budget = job.maxCostUsd === null ? null : new Budget(job, job.maxCostUsd, limits.spentByOthersUsd)
    this.memory = new JobMemory(limits.memory)
    this.files = new RequestFiles(services.executorPool, job.projectId)
    this.minPauseMs = limits.minPauseMs
    this.#laneCount = limits.laneCount
    // The first runs of a retry or a re-score are mostly copies, which say nothing about its own calls.
    this.#firstCallsJudged = copiesInPlace(job)
    this.maxLookahead = Math.min(1000, Math.floor((4_000_000 * itemCount) / (bytes + 1)))
    this.maxSlots = Math.ceil((ITEM_BYTES * itemCount) / (bytes + 1))
  }

  async refresh() {
    this.#refreshedAt = performance.now()
    try {
      await Promise.all([this.credentials.refresh(this.#services, this.job), this.#shareLimits()])
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error
      this.requestStop({ cause: 'CANNOT_RUN', reason: error.message })
    }
  }

  /** The jobs that are using a provider get equal parts of its stated limit. */
  async #shareLimits() {
    const limits = new Map<string, number>()
    for (const [id, { url, requestsPerMinute }] of Object.entries(parsePins(this.job).providers ?? {})) {
      if (!requestsPerMinute) continue
      const jobs = 1 + (await countOtherJobsUsing(this.#services.executorPool, id, this.job.id))
      const { origin } = new URL(url)
      limits.set(origin, Math.min(requestsPerMinute / 60 / jobs, limits.get(origin) ?? Infinity))
    }
    this.#limits = limits
  }

  getTarget(origin: string) {
    let target = this.#targets.find((each) => each.origin === origin)
    if (!target) {
      const { resumes, sourceId, passed, failed } = this.job
      // After a resume it must answer anew, so that bad items which were taken for an outage cannot stop the job twice.
      const wasUp = resumes === 0 && sourceId === null && passed + failed > 0
      this.#targets.push((target = new Target(origin, wasUp, this.#refillMs)))
      target.throttle.pace.pause(this.#pausedUntil)
    }
    const limit = this.#limits.get(origin)
    // Each worker takes the part of a provider's stated limit that its lanes are of the job's.
    if (limit) target.throttle.pace.ceiling = (limit * Math.max(1, this.lanes.size)) / this.#laneCount
    return target
  }

  get #pauseMs() {
    const now = performance.now()
    return Math.max(0, ...this.#targets.map(({ throttle }) => throttle.pace.pausedUntil - now))
  }

  /** Of a target for which the job is paused. */
  get outage() {
    return this.#targets.find(({ outage }) => outage.isPaused)?.outage
  }

  /** Says which target is down, and how its calls fail. */
  get #down() {
    const target = this.#targets.find(({ outage }) => outage.failure !== null)
    return target && toStorableText(`${target.origin} ${HAS_STOPPED_ANSWERING}. ${target.outage.failure}`)
  }

  /** What a lane reports of the whole job. */
  get sharedState() {
    const pauseReason = this.#down && `Paused until it is back: ${this.#down}`
    return { pauseMs: this.#pauseMs, pauseReason, costCoverage: this.budget?.coverage, stop: this.stop }
  }

  wakeLanes(delayMs = 20) {
    for (const wake of this.lanes) wake(delayMs)
  }

  /** `position` is that of the run, if no other is being refused. */
  observeRateLimit(origin: string, position: number | undefined) {
    const item = position === undefined ? '' : ` to item ${this.locateRun(position).sequence}`
    this.#lastRateLimit = { what: ` ${origin} keeps answering 429${item}.`, at: performance.now() }
    this.wakeLanes()
  }

  /** A wait that has its own bound is no stall. */
  observeProgress() {
    this.#progressAt = performance.now()
  }

  /** The run that a claimed position stands for. */
  locateRun(position: number) {
    const { place, trial } = parseRunPosition(this.job, position)
    return { sequence: this.#earlyStop?.sequenceAt(position) ?? this.#sequences?.[place] ?? place + 1, trial }
  }

  /** Whether a call would be too far ahead of the sequential test. */
  isTooEarlyFor(position: number) {
    return this.#earlyStop?.isTooEarlyFor(position) ?? false
  }

  requestStop(stop: JobStop) {
    this.stop ??= { ...stop, reason: toStorableText(stop.reason) }
    this.wakeLanes(0)
  }

  get callsInFlight() {
    return this.#targets.reduce((sum, { inFlight }) => sum + inFlight, 0)
  }

  /** Whether a lane that has so many runs under way may start another. */
  allowsRun(running: number) {
    return !this.stop && !this.memory.isFull && (this.budget?.allows(running) ?? true)
  }

  /** Takes in the job's state after a lane's round trip. */
  async observe(state: JobProgress) {
    const now = performance.now()
    // Time spent frozen, or cut off from the database, is no stall of the agent's.
    if (now - this.#observedAt > LEASE_MS) {
      this.#progressAt += now - this.#observedAt
      this.#lastAnswer.at += now - this.#observedAt
    }
    this.#observedAt = now
    this.budget?.observe(state.spentUsd)
    if (countFinishedRuns(state) > this.#finished) {
      this.#finished = countFinishedRuns(state)
      this.#progressAt = now
      if (now - this.#publishedAt > PROGRESS_EVERY_MS) {
        this.#publishedAt = now
        this.#services.events.publish(this.job.id)
      }
    }
    // Another worker was refused. This one's own pause comes back a little longer, which must not prolong it.
    if (state.pauseMs > this.#pauseMs + 100) {
      this.#pausedUntil = now + state.pauseMs
      for (const { throttle } of this.#targets) throttle.pace.pause(this.#pausedUntil)
    }

    const afterItems = await this.#earlyStop?.readUpTo(state.claimed[0] ?? this.job.planned - state.unclaimed)
    if (afterItems !== undefined) {
      this.requestStop({
        afterItems,
        reason: `Stopping: the first ${pluralize(afterItems, 'item')} show a regression.`,
      })
    } else if (this.budget?.stop) this.requestStop(this.budget.stop)
    else if (now - this.#progressAt > this.#stallMs) this.requestStop(this.#stalled())
    await this.#stopIfFirstCallsFailed(state)
    await this.#stopIfAgentIsDown(state, now)
    if (now - this.#refreshedAt > REFRESH_MS) {
      this.refresh().catch((err: unknown) => this.#services.log.warn({ err }, "could not refresh a job's secrets"))
    }
  }

  #stalled(): JobStop {
    const time = pluralize(Math.round(this.#stallMs / 60_000), 'minute')
    if (this.#down)
      return {
        cause: 'CALLS_FAILED',
        reason: `No call succeeded for ${time}: ${this.#down} Mend it, and resume the job.`,
      }
    const { what, at } = this.#lastRateLimit
    const isRateLimited = this.#pauseMs > 0 || at > this.#progressAt
    return { cause: 'NO_PROGRESS', reason: `No run finished for ${time}.${isRateLimited ? what : ''}` }
  }

  get #faultsToStop() {
    return FIRST_CALLS * 2 ** Math.min(this.job.resumes, 20)
  }

  /** Takes in how a run's last call to a judge, a scorer or the simulator ended. */
  observeGrader(grader: string, fault: CallFailed | null, remedy: 're-score' | 'retry' = 're-score') {
    const { runs = 0, outageMs = null } = this.#graderFaults.count(grader, fault, performance.now()) ?? {}
    if (runs < this.#faultsToStop || (outageMs !== null && outageMs <= this.#stallMs)) return
    this.requestStop({
      cause: 'CALLS_FAILED',
      reason: `${capitalize(grader)} failed the same way for ${runs} runs in a row. Mend it, resume the job, and ${remedy} it for those runs. ${fault?.message}`,
    })
  }

  /** Errored runs are no progress, but a short outage or a few hard items must not stop a job. */
  async #stopIfAgentIsDown(state: JobProgress, now: number) {
    const answered = countFinishedRuns(state) - state.errored
    if (answered > this.#lastAnswer.answered) this.#lastAnswer = { answered, errored: state.errored, at: now }
    const errored = state.errored - this.#lastAnswer.errored
    const neverStarted = answered === 0 && this.#firstCallsFailed && now > this.#startUpEndsAt
    const isDown = errored >= this.#faultsToStop && now - this.#lastAnswer.at > this.#stallMs
    if (this.stop || state.isStopping || !(neverStarted || isDown)) return
    const what =
      answered === 0
        ? 'No call succeeded.'
        : `No call succeeded for ${pluralize(Math.round(this.#stallMs / 60_000), 'minute')}. Mend the agent, resume the job, and retry its errors.`
    this.requestStop({
      cause: 'CALLS_FAILED',
      reason: `${what} ${await loadMostCommonError(this.#services.db, this.job.id)}`,
    })
  }

  /** Goes by the first positions and not the first replies, because errors tend to come back sooner than answers. */
  async #stopIfFirstCallsFailed(state: JobProgress) {
    const count = this.#faultsToStop
    if (this.#firstCallsJudged || state.errored < count || state.errored < countFinishedRuns(state)) return
    const places = Array.from({ length: count }, (_, position) => this.locateRun(position))
    const runs = await loadRunErrors(this.#services.executorPool, this.job.id, places)
    const [first] = runs
    if (!first || runs.length < count) return
    this.#firstCallsJudged = true
    this.#firstCallsFailed = runs.every((run) => run.errorClass !== null)
    if (
      isPermanentError(first.errorClass) &&
      runs.every((run) => run.errorClass === first.errorClass && run.httpStatus === first.httpStatus)
    ) {
      this.requestStop({
        cause: 'CALLS_FAILED',
        reason: `The first ${count} calls all failed the same way. ${first.error}`,
      })
    }
  }
}
