// A lane under one lease: keeps its slots full, writes finished runs and claims more work.
import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { systemErrorCode } from '@broks-forge/sdk/errors'
import type { Item } from '../../../datasets/items/item.ts'
import { Alarm } from '../../../platform/concurrency/alarm.ts'
import type { Services } from '../../../platform/context.ts'
import { syncLane, LEASE_MS, loadLaneItems, type JobProgress, type Lease } from './lane-store.ts'
import type { FinishedRun } from '../run/finished-run.ts'
import { Allocation } from './reply-memory.ts'
import type { ActiveJob } from '../active-job.ts'
import { STORE_AFTER_MS, UngradedAnswers } from './ungraded-answers.ts'
import { RunAbandoned, type LaneControl, type ClaimedRun } from './claimed-run.ts'

/** A finished run waits this long, so that it is written in a batch. */
const FLUSH_MS = 25
/** Renews the lease, and is how soon a cancel is noticed. */
const HEARTBEAT_MS = 400
/** A lane fetches ahead what it finished in about this time: plenty for a quick agent, and nothing for a slow one. */
const LOOKAHEAD_MS = 250
const TIME_SLICE_MS = 5000
/** Nothing new starts while more than this waits to be written, and one statement takes little more. */
const MAX_UNWRITTEN_LENGTH = 16_000_000

/** Classes 22 and 54 are values that PostgreSQL refuses. Sending them again would not help. */
const isRefusedValue = (error: unknown) => /^(22|54)/.test(systemErrorCode(error) ?? '')

export interface LaneHost {
  services: Services
  activeJob: ActiveJob
  perform(work: ClaimedRun, control: LaneControl): Promise<FinishedRun>
  /** Whether other lanes are waiting for this worker. */
  isCrowded(): boolean
}

export class Lane {
  /** How many runs it has stored under this lease. */
  written = 0

  readonly #host: LaneHost
  readonly #lease: Lease
  readonly #alarm = new Alarm()
  readonly #halt = new AbortController()
  readonly #windDown = new AbortController()
  readonly #control: LaneControl
  readonly #began = performance.now()

  /** Every claimed position is in one of the next three. */
  readonly #known = new Set<number>()
  readonly #ready: ClaimedRun[] = []
  /** With the time at which each began, oldest first. */
  readonly #running = new Map<number, number>()
  readonly #finished: { position: number; json: string; memory: Allocation }[] = []

  readonly #ungraded = new UngradedAnswers()
  /** How many of the running have lent their slots, and how to wake those that want one back. */
  #lentSlots = 0
  readonly #returning: (() => void)[] = []
  readonly #slots: number

  #unwrittenLength = 0
  #paidUsd = 0
  #leaseEnd = performance.now() + LEASE_MS
  #unclaimed: number
  #longestRunMs = 0
  /** Recent successes, fading with time. */
  #successRate = { count: 0, at: 0 }

  constructor(host: LaneHost, lease: Lease) {
    this.#host = host
    this.#lease = lease
    this.#unclaimed = host.activeJob.job.planned
    this.#slots = Math.min(lease.slots, host.activeJob.maxSlots)
    this.#control = {
      halt: this.#halt.signal,
      windDown: this.#windDown.signal,
      holdsLease: () => performance.now() < this.#leaseEnd,
      hasMoreWork: () => this.#mayStart() && (this.#ready.length > 0 ? this.#isDue(0) : this.#unclaimed > 0),
      lendSlot: (waiting) => this.#lendSlot(waiting),
      pay: (costUsd) => (this.#paidUsd += costUsd),
      storeAnswer: (work) => {
        this.#ungraded.add(work)
        this.#alarm.ringIn(STORE_AFTER_MS)
      },
    }
    setMaxListeners(0, this.#halt.signal, this.#windDown.signal)
  }

  /** Starts nothing new, and lets the calls in flight finish. */
  windDown() {
    this.#windDown.abort()
    this.#alarm.ringIn(0)
  }

  halt() {
    this.#halt.abort()
    this.windDown()
  }

  /** Runs until the lane has no work, should give way, or is told to stop. */
  async run() {
    const { activeJob, services } = this.#host
    const wake = (delayMs: number) => this.#alarm.ringIn(delayMs)
    activeJob.lanes.add(wake)
    try {
      for (;;) {
        try {
          if (await this.#step()) return
        } catch (err) {
          services.log.warn({ err, jobId: activeJob.job.id }, 'a lane could not reach the database')
          if (this.#halt.signal.aborted) return
          if (isRefusedValue(err)) this.#giveUp(err)
          await sleep(HEARTBEAT_MS)
        }
        await this.#alarm.sleep(HEARTBEAT_MS)
      }
    } finally {
      activeJob.lanes.delete(wake)
      this.#dropFinished(this.#finished.length)
      this.halt()
    }
  }

  #giveUp(err: unknown) {
    const { activeJob, services } = this.#host
    services.log.error(
      { err, jobId: activeJob.job.id, correlationId: activeJob.job.correlationId },
      'a run could not be completed',
    )
    activeJob.requestStop({
      cause: 'CANNOT_RUN',
      reason: "A fault in Forge stopped the job. The worker's log has the details.",
    })
    this.#dropFinished(this.#finished.length)
  }

  #dropFinished(runs: number) {
    for (const { position, json, memory } of this.#finished.splice(0, runs)) {
      this.#known.delete(position)
      this.#unwrittenLength -= json.length
      memory.release()
    }
  }

  /** Sends a batch of what has finished, and of the answers that wait for judges. */
  async #report() {
    const { activeJob, services } = this.#host
    let room = MAX_UNWRITTEN_LENGTH
    const beyond = this.#finished.findIndex(({ json }) => (room -= json.length) <= 0)
    const finished = this.#finished.slice(0, beyond < 0 ? undefined : beyond + 1)
    const ungraded = this.#ungraded.take(room, this.#windDown.signal.aborted)
    const report = {
      finished,
      ungraded,
      want: this.#wanted(),
      running: this.#busySlots,
      paidUsd: this.#paidUsd,
      ...activeJob.sharedState,
    }
    try {
      return { state: await syncLane(services.executorPool, this.#lease, report), runs: finished.length }
    } catch (error) {
      if (!isRefusedValue(error)) for (const { work } of ungraded) if (work.ungraded) this.#ungraded.add(work)
      throw error
    }
  }

  /** One round trip to the database. Says whether to give the lease up. */
  async #step() {
    const { activeJob } = this.#host
    if (activeJob.stop) this.#windDown.abort()
    const [stop, paidUsd] = [activeJob.stop, this.#paidUsd]
    const sentAt = performance.now()
    const { state, runs } = await this.#report()
    if (!state) return true

    this.#leaseEnd = sentAt + LEASE_MS
    this.#unclaimed = state.unclaimed
    this.written += runs
    this.#dropFinished(runs)
    if (this.#finished.length > 0) this.#alarm.ringIn(FLUSH_MS)
    if (state.isStopping) this.#windDown.abort()
    await activeJob.observe(state)
    await this.#loadClaimed(state)
    this.#fillSlots()

    if (this.#running.size + this.#finished.length + this.#ungraded.size > 0) return false
    if (activeJob.stop !== stop || this.#paidUsd !== paidUsd) return false
    return (this.#known.size === 0 && state.unclaimed === 0) || this.#windDown.signal.aborted || this.#shouldYield()
  }

  /** The claim in the database decides, since it also holds what an earlier holder left, and what a lost reply had granted. */
  async #loadClaimed({ claimed }: JobProgress) {
    const { services, activeJob } = this.#host
    const fresh = claimed.filter((position) => !this.#known.has(position))
    if (fresh.length === 0 || this.#windDown.signal.aborted) return
    const toSequence = (position: number) => activeJob.locateRun(position).sequence
    const items = await loadLaneItems(services.executorPool, activeJob.job.datasetVersionId, [
      ...new Set(fresh.map(toSequence)),
    ])
    for (const position of fresh) {
      this.#known.add(position)
      this.#ready.push({
        position,
        item: items.get(toSequence(position)) as Item,
        memory: new Allocation(activeJob.memory),
        hasStoredAnswer: this.#lease.answered.includes(position),
        wasCalled: this.#lease.resumes > 0 || this.#lease.inherited.includes(position),
      })
    }
  }

  #recentSuccesses(now: number) {
    return this.#successRate.count * Math.exp((this.#successRate.at - now) / LOOKAHEAD_MS)
  }

  /**
   * Near the end a lane takes only a part of what is left, so that the lanes finish together. That part does not shrink below
   * a moment's work, or the last items would each cost a statement.
   */
  #aheadAtOwnPace() {
    const atPace = this.#recentSuccesses(performance.now())
    const isOnlyLane = this.#lease.slots >= this.#host.activeJob.job.concurrency
    return isOnlyLane ? atPace : Math.min(atPace, Math.max(this.#unclaimed / 6, atPace / 4))
  }

  #lookahead() {
    const { activeJob } = this.#host
    // Bad items often stand together, so a probe is taken from far ahead.
    const wanted = activeJob.outage
      ? (this.#unclaimed * this.#lease.slots) / activeJob.job.concurrency
      : this.#aheadAtOwnPace()
    return Math.floor(Math.min(wanted, activeJob.maxLookahead))
  }

  get #isRunningLow() {
    return this.#unclaimed > 0 && this.#ready.length * 2 <= this.#lookahead()
  }

  get #busySlots() {
    return this.#running.size - this.#lentSlots
  }

  #wanted() {
    if (this.#windDown.signal.aborted || this.#shouldYield()) return 0
    return Math.max(0, this.#slots - this.#busySlots + this.#lookahead() - this.#ready.length)
  }

  /**
   * After its time slice a lane goes back to the queue, where another job or worker gets a chance. Its slots idle while
   * its last calls finish, so unless others are waiting it does that only if those calls are short beside the time slice.
   */
  #shouldYield() {
    const now = performance.now()
    const age = now - this.#began
    if (age < TIME_SLICE_MS) return false
    const oldest = now - (this.#running.values().next().value ?? now)
    return this.#host.isCrowded() || Math.max(oldest, this.#longestRunMs) * 100 < age
  }

  #mayStart() {
    const { activeJob } = this.#host
    return (
      !this.#windDown.signal.aborted &&
      activeJob.allowsRun(this.#running.size) &&
      this.#unwrittenLength <= MAX_UNWRITTEN_LENGTH &&
      this.#lentSlots < this.#slots + activeJob.maxLookahead &&
      this.#control.holdsLease() &&
      !this.#shouldYield()
    )
  }

  #isDue(index: number) {
    const work = this.#ready[index]
    return work !== undefined && !this.#host.activeJob.isTooEarlyFor(work.position)
  }

  #fillSlots() {
    while (this.#busySlots < this.#slots && this.#returning.length > 0) {
      this.#lentSlots--
      this.#returning.shift()?.()
    }
    const { outage } = this.#host.activeJob
    while (this.#busySlots < this.#slots && this.#isDue(0) && this.#mayStart()) {
      if (outage && !outage.takeProbe(performance.now())) return this.#alarm.ringIn(outage.probeIn(performance.now()))
      const isFromFarAhead = outage && this.#isDue(this.#ready.length - 1)
      void this.#perform((isFromFarAhead ? this.#ready.pop() : this.#ready.shift()) as ClaimedRun)
    }
  }

  async #lendSlot<Result>(waiting: Promise<Result>) {
    this.#lentSlots++
    this.#fillSlots()
    if (this.#isRunningLow) this.#alarm.ringIn(0)
    const result = await waiting.catch((error: unknown) => {
      this.#lentSlots--
      throw error
    })
    await new Promise<void>((resolve) => {
      this.#returning.push(resolve)
      this.#fillSlots()
    })
    this.#windDown.signal.throwIfAborted()
    return result
  }

  async #perform(work: ClaimedRun) {
    const { position, memory } = work
    const began = performance.now()
    this.#running.set(position, began)
    try {
      const run = await this.#host.perform(work, this.#control)
      if (this.#halt.signal.aborted) return memory.release()
      const now = performance.now()
      const json = JSON.stringify(run)
      work.ungraded = undefined
      this.#ungraded.delete(work)
      this.#finished.push({ position, json, memory })
      this.#unwrittenLength += json.length
      this.#longestRunMs = Math.max(this.#longestRunMs, now - began)
      if (run.outcome !== 'ERRORED') this.#successRate = { count: this.#recentSuccesses(now) + 1, at: now }
    } catch (error) {
      memory.release()
      this.#ready.unshift(work)
      if (work.ungraded) this.#ungraded.add(work)
      if (!(error instanceof RunAbandoned) && !this.#windDown.signal.aborted) this.#giveUp(error)
    } finally {
      this.#running.delete(position)
      this.#fillSlots()
      this.#alarm.ringIn(this.#isRunningLow || this.#running.size === 0 ? 0 : FLUSH_MS)
    }
  }
}
