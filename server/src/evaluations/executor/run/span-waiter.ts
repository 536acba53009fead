// The runs of one job, in one process, that wait for their spans. One loop asks the database about them all.
import { setTimeout as sleep } from 'node:timers/promises'
import { DEFAULT_SPAN_WAIT_MS } from '@broks-forge/sdk/schema/job'
import type { Services } from '../../../platform/context.ts'
import { NO_TRACE, type TraceState } from '../../../traces/fill-transcript.ts'
import { loadTraceSpans } from '../../../traces/store.ts'
import { loadRunTraces, type RunTrace, type TracedRun } from '../../spans/run-spans.ts'
import type { ActiveJob } from '../active-job.ts'
import { RunAbandoned } from '../lanes/claimed-run.ts'

const POLL_MS = 200
const QUIET_MS = 1000
const SOURCE_CHECK_MS = 2000
/** Exporters batch for five seconds by default, and each of an agent's services has its own. */
const BATCH_MS = 6000
const BATCH_SHARE = 0.6
/** Spans are read in groups of about this many characters. */
const GROUP_SIZE = 4_000_000

interface AnsweredRun extends Omit<TracedRun, 'jobId'> {
  /** Its call was an earlier job's, under which its spans are. */
  isCopy: boolean
}

interface Waiting extends AnsweredRun {
  answeredAt: number
  /** How many spans it had when it was last read. */
  spanCount: number
  /** Reads the trace, and ends the wait if that is enough or `isLast`. */
  offer(trace: TraceState, isLast: boolean): void
  fail(error: unknown): void
}

export class SpanWaiter {
  readonly #services: Services
  readonly #activeJob: ActiveJob
  readonly #waitMs: number
  readonly #waiting = new Set<Waiting>()
  #isPolling = false
  /** A run has waited in vain, and the job has no span at all. */
  #isUntraced = false
  #checkedAt = 0
  #sourceCheck: { at: number; canCome: Promise<boolean> } | undefined

  constructor(services: Services, activeJob: ActiveJob) {
    this.#services = services
    this.#activeJob = activeJob
    this.#waitMs = activeJob.job.spanWaitMs ?? DEFAULT_SPAN_WAIT_MS
  }

  /** Whether there is no point in waiting. It ends once any span of the job has come. */
  get isUntraced() {
    if (this.#isUntraced && performance.now() - this.#checkedAt > POLL_MS)
      this.#checkTraced().catch((err: unknown) => this.#warn(err))
    return this.#isUntraced
  }

  /** Whether spans may come: the job sets a wait, the agent has sent some, or it has yet to run since there is a key to export with. */
  async expectsSpans() {
    if (this.#activeJob.job.spanWaitMs) return true
    const now = performance.now()
    if (!this.#sourceCheck || now - this.#sourceCheck.at > SOURCE_CHECK_MS) {
      const canCome = this.#hasSpanSource().catch((err: unknown) => {
        this.#warn(err)
        return true
      })
      this.#sourceCheck = { at: now, canCome }
    }
    return this.#sourceCheck.canCome
  }

  async #hasSpanSource() {
    const { db } = this.#services
    const { agentId, projectId, spanWaitMs } = this.#activeJob.job
    if (await db.trace.findFirst({ where: { job: { agentId } }, select: { id: true } })) return true
    if (spanWaitMs === 0) return false
    const last = await db.evaluationJob.findFirst({
      where: { agentId, status: 'COMPLETED', sourceId: null },
      orderBy: { id: 'desc' },
      select: { createdAt: true },
    })
    const isLive = { revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] }
    const where = { projectId, role: { not: 'VIEWER' as const }, createdAt: { gte: last?.createdAt }, ...isLive }
    return Boolean(await db.apiKey.findFirst({ where, select: { id: true } }))
  }

  async #checkTraced() {
    this.#checkedAt = performance.now()
    const { id: jobId } = this.#activeJob.job
    this.#isUntraced = !(await this.#services.db.trace.findFirst({ where: { jobId }, select: { id: true } }))
  }

  #warn(err: unknown) {
    this.#services.log.warn({ err, jobId: this.#activeJob.job.id }, 'could not look for spans')
  }

  /** Gives what `read` makes of the run's trace, once that is final or the time is up. */
  wait<Result extends { isFinal: boolean }>(
    { ageMs, ...run }: AnsweredRun & { ageMs: number },
    read: (trace: TraceState) => Result,
    signal: AbortSignal,
  ) {
    return new Promise<Result>((resolve, reject) => {
      const abandon = () => waiting.fail(new RunAbandoned())
      const leave = () => {
        this.#waiting.delete(waiting)
        signal.removeEventListener('abort', abandon)
      }
      const waiting: Waiting = {
        ...run,
        // However old the answer, spans that have only just come get their time to go quiet.
        answeredAt: performance.now() - Math.min(ageMs, this.#waitMs),
        spanCount: 0,
        offer(trace, isLast) {
          try {
            const result = read(trace)
            if (!result.isFinal && !isLast) return
            leave()
            resolve(result)
          } catch (error) {
            waiting.fail(error)
          }
        },
        fail(error) {
          leave()
          reject(error)
        },
      }
      if (signal.aborted) return abandon()
      signal.addEventListener('abort', abandon)
      this.#waiting.add(waiting)
      if (!this.#isPolling) void this.#poll()
    })
  }

  async #poll() {
    this.#isPolling = true
    // Runs that start together are asked about together.
    for (await sleep(0); this.#waiting.size > 0; await sleep(POLL_MS)) {
      this.#activeJob.observeProgress()
      await this.#offerDue().catch((err: unknown) => this.#warn(err))
    }
    this.#isPolling = false
  }

  async #offerDue() {
    const { job } = this.#activeJob
    const now = performance.now()
    const settleMs = Math.min(BATCH_MS, this.#waitMs * BATCH_SHARE)
    const due = [...this.#waiting].filter(({ answeredAt }) => now - answeredAt >= settleMs)
    if (due.length === 0) return
    const keys = due.map((run) => ({ ...run, jobId: job.id }))
    const traces = await loadRunTraces(this.#services.db, keys)
    const isOverdue = ({ answeredAt }: Waiting, graceMs = 0) => now - answeredAt >= this.#waitMs + graceMs
    const unanswered = due.filter((waiting, index) => !traces[index] && isOverdue(waiting))
    if (unanswered.some(({ isCopy }) => !isCopy)) await this.#checkTraced()
    for (const waiting of unanswered) waiting.offer(NO_TRACE, true)

    let group: { waiting: Waiting; trace: RunTrace }[] = []
    let size = 0
    const offerGroup = async () => {
      const spans = await loadTraceSpans(
        this.#services.db,
        group.map(({ trace }) => trace),
      )
      for (const [index, { waiting, trace }] of group.entries()) {
        const own = spans[index] ?? []
        const isQuiet = trace.idleMs >= QUIET_MS && own.length === trace.spanCount
        waiting.spanCount = trace.spanCount
        waiting.offer({ ...trace, spans: own, isQuiet }, isOverdue(waiting, isQuiet ? 0 : QUIET_MS))
      }
      group = []
      size = 0
    }
    for (const [index, waiting] of due.entries()) {
      const trace = traces[index]
      if (!trace) continue
      const isWorthReading =
        trace.idleMs >= QUIET_MS
          ? trace.spanCount !== waiting.spanCount || isOverdue(waiting)
          : isOverdue(waiting, QUIET_MS)
      if (!isWorthReading) continue
      group.push({ waiting, trace })
      if ((size += trace.size) > GROUP_SIZE) await offerGroup()
    }
    if (group.length > 0) await offerGroup()
  }
}
