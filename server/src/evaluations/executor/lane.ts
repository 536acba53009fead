// One turn of a lane: keeps its slots full, and trades finished runs for new work with the database.
import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Item } from '../../datasets/item.ts'
import { Alarm } from '../../platform/alarm.ts'
import type { Services } from '../../platform/context.ts'
import { codeOf } from '../../platform/errors.ts'
import { Abandoned, type CallControl } from './call.ts'
import { exchange, LEASE_MS, readItems, type JobState, type Lease } from './lane-store.ts'
import type { FinishedRun } from './finished-run.ts'
import type { Session } from './session.ts'

/** A finished run waits this long for company before it is written. */
const FLUSH_MS = 25
/** Renews the lease, and is how soon a cancel is noticed. */
const HEARTBEAT_MS = 400
/** A lane fetches ahead what it finished in about this time: plenty for a quick agent, and nothing for a slow one. */
const LOOKAHEAD_MS = 250
const TIME_SLICE_MS = 5000
const MAX_UNWRITTEN_LENGTH = 16_000_000

export interface LaneHost {
  services: Services
  session: Session
  perform(position: number, item: Item, control: CallControl): Promise<FinishedRun>
  /** Whether other lanes are waiting for this worker. */
  isCrowded(): boolean
}

export class Lane {
  /** How many runs this turn has stored. */
  written = 0

  readonly #host: LaneHost
  readonly #lease: Lease
  readonly #alarm = new Alarm()
  readonly #halt = new AbortController()
  readonly #windDown = new AbortController()
  readonly #control: CallControl
  readonly #began = performance.now()

  /** Every claimed position is in one of the next three. */
  readonly #known = new Set<number>()
  readonly #ready: { position: number; item: Item }[] = []
  /** With the time at which each began, oldest first. */
  readonly #running = new Map<number, number>()
  readonly #finished: { position: number; json: string; paidUsd: number }[] = []

  #unwrittenLength = 0
  #leaseEnd = performance.now() + LEASE_MS
  #unclaimed: number
  #longestRunMs = 0
  /** Recent successes, fading with time. */
  #pulse = { count: 0, at: 0 }

  constructor(host: LaneHost, lease: Lease) {
    this.#host = host
    this.#lease = lease
    this.#unclaimed = host.session.job.planned
    const holdsLease = () => performance.now() < this.#leaseEnd
    this.#control = { halt: this.#halt.signal, windDown: this.#windDown.signal, holdsLease }
    setMaxListeners(0, this.#halt.signal, this.#windDown.signal)
  }

  /** Starts nothing new, and lets the calls on the wire finish. */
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
    const { session, services } = this.#host
    const wake = (delayMs: number) => this.#alarm.ringIn(delayMs)
    session.lanes.add(wake)
    try {
      for (;;) {
        try {
          if (await this.#step()) return
        } catch (err) {
          services.log.warn({ err, jobId: session.job.id }, 'a lane could not reach the database')
          if (this.#halt.signal.aborted) return
          // Classes 22 and 54 are values that PostgreSQL refuses. Sending them again would not help.
          if (/^(22|54)/.test(codeOf(err) ?? '')) this.#giveUp(err)
          await sleep(HEARTBEAT_MS)
        }
        await this.#alarm.sleep(HEARTBEAT_MS)
      }
    } finally {
      session.lanes.delete(wake)
      session.uncountedUsd -= this.#finished.reduce((sum, run) => sum + run.paidUsd, 0)
      this.halt()
    }
  }

  #giveUp(err: unknown) {
    const { session, services } = this.#host
    services.log.error(
      { err, jobId: session.job.id, correlationId: session.job.correlationId },
      'a run could not be completed',
    )
    session.requestStop({
      cause: 'CANNOT_RUN',
      reason: "A fault in Forge stopped the job. The worker's log has the details.",
    })
    this.#finished.length = 0
  }

  /** One exchange with the database. Says whether the turn is over. */
  async #step() {
    const { session, services } = this.#host
    if (session.stop) this.#windDown.abort()
    const finished = this.#finished.slice()
    const stop = session.stop
    const sentAt = performance.now()
    const report = { finished, want: this.#wanted(), running: this.#running.size, pauseMs: session.pauseMs, stop }
    const state = await exchange(services.executorPool, this.#lease, report)
    if (!state) return true

    this.#leaseEnd = sentAt + LEASE_MS
    this.#unclaimed = state.unclaimed
    this.written += finished.length
    for (const run of this.#finished.splice(0, finished.length)) {
      this.#known.delete(run.position)
      this.#unwrittenLength -= run.json.length
      session.uncountedUsd -= run.paidUsd
    }
    if (state.isStopping) this.#windDown.abort()
    await session.observe(state)
    await this.#loadClaimed(state)
    this.#fillSlots()

    if (this.#running.size > 0 || this.#finished.length > 0 || session.stop !== stop) return false
    return (this.#known.size === 0 && state.unclaimed === 0) || this.#windDown.signal.aborted || this.#isGivingWay()
  }

  /** The claim is the truth: it also holds what an earlier holder left, and what a lost reply had granted. */
  async #loadClaimed({ claimed }: JobState) {
    const { services, session } = this.#host
    const fresh = claimed.filter((position) => !this.#known.has(position))
    if (fresh.length === 0 || this.#windDown.signal.aborted) return
    const sequenceOf = (position: number) => session.placeOf(position).sequence
    const items = await readItems(services.executorPool, session.job.datasetVersionId, [
      ...new Set(fresh.map(sequenceOf)),
    ])
    for (const position of fresh) {
      this.#known.add(position)
      this.#ready.push({ position, item: items.get(sequenceOf(position)) as Item })
    }
  }

  #recentSuccesses(now: number) {
    return this.#pulse.count * Math.exp((this.#pulse.at - now) / LOOKAHEAD_MS)
  }

  /** Near the end a lane takes no more than a part of what is left, so that the lanes finish together. */
  #lookahead() {
    return Math.floor(
      Math.min(this.#recentSuccesses(performance.now()), this.#host.session.maxLookahead, this.#unclaimed / 6),
    )
  }

  #wanted() {
    if (this.#windDown.signal.aborted || this.#isGivingWay()) return 0
    return Math.max(0, this.#lease.slots - this.#running.size + this.#lookahead() - this.#ready.length)
  }

  /**
   * After its time slice a lane goes back to the queue, where another job or worker gets a chance. Its slots idle while
   * its last calls finish, so unless others are waiting it does that only if those calls are short beside the turn.
   */
  #isGivingWay() {
    const now = performance.now()
    const age = now - this.#began
    if (age < TIME_SLICE_MS) return false
    const oldest = now - (this.#running.values().next().value ?? now)
    return this.#host.isCrowded() || Math.max(oldest, this.#longestRunMs) * 100 < age
  }

  #fillSlots() {
    const isHeld = this.#windDown.signal.aborted || this.#host.session.stop || this.#host.session.isOverBudget
    if (isHeld || this.#unwrittenLength > MAX_UNWRITTEN_LENGTH || !this.#control.holdsLease() || this.#isGivingWay())
      return
    while (this.#running.size < this.#lease.slots) {
      const [work] = this.#ready
      if (!work || this.#host.session.isTooEarlyFor(work.position)) break
      this.#ready.shift()
      void this.#perform(work)
    }
  }

  async #perform(work: { position: number; item: Item }) {
    const { position, item } = work
    const began = performance.now()
    this.#running.set(position, began)
    try {
      const run = await this.#host.perform(position, item, this.#control)
      if (this.#halt.signal.aborted) return
      const now = performance.now()
      const json = JSON.stringify(run)
      this.#finished.push({ position, json, paidUsd: run.paidUsd ?? 0 })
      this.#unwrittenLength += json.length
      this.#host.session.uncountedUsd += run.paidUsd ?? 0
      this.#longestRunMs = Math.max(this.#longestRunMs, now - began)
      if (run.outcome !== 'ERRORED') this.#pulse = { count: this.#recentSuccesses(now) + 1, at: now }
    } catch (error) {
      this.#ready.unshift(work)
      if (!(error instanceof Abandoned) && !this.#windDown.signal.aborted) this.#giveUp(error)
    } finally {
      this.#running.delete(position)
      this.#fillSlots()
      const isRunningLow = this.#unclaimed > 0 && this.#ready.length * 2 <= this.#lookahead()
      this.#alarm.ringIn(isRunningLow || this.#running.size === 0 ? 0 : FLUSH_MS)
    }
  }
}
