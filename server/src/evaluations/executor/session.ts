// What the lanes of one job share within one process: connections, secrets, pace, and the decision to stop.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { allowedTargets } from '../../access/targets.ts'
import { datasetContent } from '../../datasets/item.ts'
import type { AllowedTarget } from '../../platform/address-rules.ts'
import type { Services } from '../../platform/context.ts'
import { ForgeError } from '../../platform/errors.ts'
import { createOutbound, type Outbound } from '../../platform/outbound.ts'
import { createRedactor, type Redact } from '../../platform/redact.ts'
import { storable } from '../../platform/text.ts'
import { openHeaders } from '../../versions/secret-headers.ts'
import type { Stop } from '../job-state.ts'
import { pinsOf } from '../pins.ts'
import { totalOf } from '../rates.ts'
import { firstErrors, type JobState } from './lane-store.ts'
import { Throttle } from './throttle.ts'

const REFRESH_MS = 3000
const PROGRESS_EVERY_MS = 200
/** This many calls must fail alike before the rest are given up. Each resume asks for more, so none is stuck for good. */
const FIRST_CALLS = 20

type Endpoint = { url: string; headerNames: string[] }
const keyOf = ({ url, headerNames }: Endpoint) => `${url} ${headerNames}`

export class Session {
  readonly job: EvaluationJob
  readonly outbound: Outbound
  /** How to wake each lane that is running here. */
  readonly lanes = new Set<(delayMs: number) => void>()
  /** The most items that a lane may fetch ahead, so that large ones do not fill the memory. */
  readonly maxLookahead: number
  redact: Redact = (text) => text
  stop: Stop | undefined
  /** The cost of runs that have finished here and that no exchange has counted yet. */
  uncountedUsd = 0

  readonly #services: Services
  readonly #stallMs: number
  readonly #throttles = new Map<string, Throttle>()
  readonly #everySecret = new Map<string, readonly [string, string]>()
  #headers = new Map<string, Record<string, string>>()
  #allowed: AllowedTarget[] = []
  #refreshedAt = -Infinity
  #spentUsd = 0
  #finished = 0
  #progressAt = performance.now()
  #publishedAt = 0
  #firstCallsJudged = false

  constructor(services: Services, job: EvaluationJob, dataset: Version, stallMs: number) {
    const { bytes, itemCount } = datasetContent(dataset)
    this.#services = services
    this.job = job
    this.outbound = createOutbound(() => this.#allowed, job.concurrency)
    // A slow call that uses all its attempts is not a stall.
    this.#stallMs = Math.max(stallMs, (job.retries + 2) * job.timeoutMs)
    this.#spentUsd = job.spentUsd.toNumber()
    this.maxLookahead = Math.min(1000, Math.floor((4_000_000 * itemCount) / (bytes + 1)))
  }

  /** Reads what is live during a job: its secrets, the approved targets, and whether its project is still there. */
  async refresh() {
    this.#refreshedAt = performance.now()
    const services = this.#services
    const { agent, profile, profileId = '' } = pinsOf(this.job)
    const scorers = profile.metrics.filter((metric) => metric.type === 'CUSTOM')
    const endpoints = [
      { ...agent, artifactId: this.job.agentId },
      ...scorers.map((metric) => ({ ...metric, artifactId: profileId })),
    ]
    try {
      const [allowed, isDeleted, headers] = await Promise.all([
        allowedTargets(services, this.job.organizationId),
        services.db.project.count({ where: { id: this.job.projectId, deletedAt: { not: null } } }),
        Promise.all(
          endpoints.map(async (endpoint) => [keyOf(endpoint), await openHeaders(services, endpoint)] as const),
        ),
      ])
      if (isDeleted) throw new ForgeError('NOT_FOUND', 'The project was deleted.')
      this.#allowed = allowed
      this.#headers = new Map(headers)
      // A replaced secret can still come back in the reply to an earlier call.
      for (const header of headers.flatMap(([, values]) => Object.entries(values)))
        this.#everySecret.set(String(header), header)
      this.redact = createRedactor(this.#everySecret.values())
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error
      this.requestStop({ cause: 'CANNOT_RUN', reason: error.message })
    }
  }

  secretHeaders(endpoint: Endpoint) {
    return endpoint.headerNames.length === 0 ? undefined : this.#headers.get(keyOf(endpoint))
  }

  throttleFor(origin: string) {
    let throttle = this.#throttles.get(origin)
    if (!throttle) this.#throttles.set(origin, (throttle = new Throttle()))
    return throttle
  }

  get pauseMs() {
    const now = performance.now()
    return Math.max(0, ...[...this.#throttles.values()].map(({ pace }) => pace.pausedUntil - now))
  }

  nudgeLanes(delayMs = 20) {
    for (const wake of this.lanes) wake(delayMs)
  }

  requestStop({ cause, reason }: Stop) {
    this.stop ??= { cause, reason: storable(reason) }
    this.nudgeLanes(0)
  }

  /** Checked before each run starts, so a limit is passed by no more than the calls in flight. */
  get isOverBudget() {
    return this.job.maxCostUsd !== null && this.#spentUsd + this.uncountedUsd >= this.job.maxCostUsd - 1e-12
  }

  /** Takes in the job's state after a lane's exchange. */
  async observe(state: JobState) {
    const now = performance.now()
    this.#spentUsd = Math.max(this.#spentUsd, state.spentUsd)
    if (totalOf(state) > this.#finished) {
      this.#finished = totalOf(state)
      this.#progressAt = now
      if (now - this.#publishedAt > PROGRESS_EVERY_MS) {
        this.#publishedAt = now
        this.#services.events.publish(this.job.id)
      }
    }
    // Another worker was refused. This one's own pause comes back a little longer, which must not prolong it.
    if (state.pauseMs > this.pauseMs + 100)
      this.throttleFor(new URL(pinsOf(this.job).agent.url).origin).pace.pause(now + state.pauseMs)

    if (this.job.maxCostUsd !== null && this.#spentUsd >= this.job.maxCostUsd - 1e-12) {
      this.requestStop({ cause: 'COST_LIMIT', reason: `The job reached its maxCostUsd of $${this.job.maxCostUsd}.` })
    } else if (now - this.#progressAt > this.#stallMs) {
      const why = this.pauseMs > 0 ? ' The target keeps answering 429.' : ''
      this.requestStop({
        cause: 'NO_PROGRESS',
        reason: `No run finished for ${Math.round(this.#stallMs / 60_000)} minutes.${why}`,
      })
    }
    await this.#judgeFirstCalls(state)
    if (now - this.#refreshedAt > REFRESH_MS) {
      this.refresh().catch((err: unknown) => this.#services.log.warn({ err }, "could not refresh a job's secrets"))
    }
  }

  /** Goes by the first positions and not the first replies, because errors tend to come back sooner than answers. */
  async #judgeFirstCalls(state: JobState) {
    const count = FIRST_CALLS * 2 ** Math.min(this.job.resumes, 20)
    if (this.#firstCallsJudged || state.errored < count || state.errored < totalOf(state)) return
    const runs = await firstErrors(this.#services.executorPool, this.job.id, this.job.trials, count)
    const [first] = runs
    if (!first || runs.length < count) return
    this.#firstCallsJudged = true
    const isFinal = first.errorClass !== null && first.errorClass !== 'SERVER_ERROR' && first.errorClass !== 'TIMEOUT'
    if (isFinal && runs.every((run) => run.errorClass === first.errorClass && run.httpStatus === first.httpStatus)) {
      this.requestStop({
        cause: 'CALLS_FAILED',
        reason: `The first ${count} calls all failed the same way. ${first.error}`,
      })
    }
  }
}
