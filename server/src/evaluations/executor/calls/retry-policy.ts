// Whether and when a call that has failed is made again.
import { setTimeout as sleep } from 'node:timers/promises'
import { backoffMs, type Failure } from '../../../platform/network/failures.ts'
import type { Reply } from '../../../platform/network/outbound.ts'
import { isCrash, type OutageDetector, type FailureKind, type FailureStreak } from './outage-detector.ts'
import type { Ticket } from './rate-limiter.ts'
import { neverRefused } from './rate-limit-detector.ts'
import type { Target } from './target.ts'
import type { LaneControl } from '../lanes/claimed-run.ts'

export const MAX_RETRY_AFTER_MS = 10 * 60_000
const POLL_MS = 50
/** An item that crashes its agent is in an outage every time, and must error in the end. */
const MAX_REFUNDS = 2

/** Time and chance, which a simulation replaces. */
const REAL_CLOCK = {
  now: () => performance.now(),
  sleep: (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }),
  random: Math.random,
}

export interface FailedAttempt {
  ticket: Ticket
  met: OutageDetector['status']
  failure: Failure
  reply?: Reply
  /** How long the target asked to be left alone. */
  waitMs: number | null
  isRateLimit?: boolean
}

function classifyAttempt({ failure, reply }: FailedAttempt): FailureKind {
  if (failure.isUndelivered) return 'UNDELIVERED'
  return failure.errorClass === 'NETWORK' || [502, 503, 504].includes(reply?.status ?? 0) ? 'UNAVAILABLE' : 'FAILED'
}

export class RetryPolicy {
  readonly #target: Target
  readonly #control: LaneControl
  readonly #allowed: number
  readonly #clock: typeof REAL_CLOCK
  #refused = neverRefused()
  /** The failures that count against the item, and its refusals since it was found to be refused alone. */
  #failures = 0
  #refusalsAlone = 0
  #hasFailed = false
  #wasUnanswered = false
  #isProbe = false
  #refunds = 0
  readonly #streaks = new Set<FailureStreak>()
  #isSuspect = false

  constructor(target: Target, control: LaneControl, allowed: number, clock = REAL_CLOCK) {
    this.#target = target
    this.#control = control
    this.#allowed = allowed
    this.#clock = clock
  }

  /** Resolves when the next attempt may go, or with false if the call has failed for good. */
  after(attempt: FailedAttempt) {
    this.#releaseSuspect()
    return attempt.isRateLimit ? this.#afterRefusal(attempt) : this.#afterFailure(attempt)
  }

  #releaseSuspect() {
    if (this.#target.outage.suspect === this) this.#target.outage.suspect = null
  }

  get #crashes() {
    return [...this.#streaks].filter(isCrash).length
  }

  end(hasSucceeded: boolean) {
    this.#releaseSuspect()
    const { outage } = this.#target
    outage.hasRestarted ||= hasSucceeded && this.#wasUnanswered && outage.hasCrashed
    this.#target.refusals.end(this.#refused, hasSucceeded, this.#clock.now())
    this.#refused = neverRefused()
  }

  get isOnlyOneRefused() {
    return this.#target.refusals.isOnlyOne(this.#refused, this.#clock.now())
  }

  get isRefusedAlone() {
    return this.#refused.isAlone
  }

  #backOff(retry: number, waitMs: number | null = null, mostMs = Infinity) {
    const pauseMs = Math.max(
      Math.min(backoffMs(retry, this.#clock.random()), mostMs),
      Math.min(waitMs ?? 0, MAX_RETRY_AFTER_MS),
    )
    return this.#clock.sleep(pauseMs, this.#control.windDown)
  }

  async #until(isDone: () => boolean) {
    while (!isDone()) await this.#clock.sleep(POLL_MS, this.#control.windDown)
  }

  #isLastWork() {
    return this.#target.outage.newCalls === 0 && !this.#control.hasMoreWork()
  }

  #mayGoAlone() {
    const { inFlight, outage } = this.#target
    return this.#isLastWork() && inFlight === 0 && (outage.suspect ??= this) === this
  }

  async #afterRefusal({ ticket, waitMs }: FailedAttempt) {
    const { refusals, throttle } = this.#target
    const [refused, now] = [this.#refused, this.#clock.now()]
    refusals.add(refused, ticket.number, Boolean(waitMs), now)
    if (refused.isAlone) {
      const retriesLeft = Math.max(this.#allowed, 1) - this.#refusalsAlone++
      // A bucket that names no wait may only have been kept low by the job's other calls.
      const { refilledAt } = this.#target
      if (retriesLeft <= 0 && (waitMs || ticket.sentAt >= refilledAt)) return false
      // Its last attempts go by themselves, after the job's other calls, in case those were what filled the limit.
      const waiting = this.#backOff(this.#refusalsAlone - 1, waitMs, retriesLeft <= 0 ? refilledAt - now : Infinity)
      await this.#control.lendSlot(waiting.then(() => this.#until(() => retriesLeft > 1 || this.#mayGoAlone())))
      return true
    }
    this.#refusalsAlone = 0
    // A stated wait pauses the whole job. Without one, this call at least holds back.
    throttle.pace.refused(ticket, now, waitMs)
    const waiting = waitMs ? Promise.resolve() : this.#backOff(refused.calls.length - 2)
    const isClear = () =>
      refusals.wasPassedBy(ticket.number, Boolean(waitMs)) || refusals.hasLetThrough(now) || this.#isLastWork()
    // While refused calls hold every slot, no later call could show what the refusals mean.
    const stepsAside = refused.calls.length >= (this.isOnlyOneRefused ? 2 : 3) && !isClear()
    await (stepsAside ? this.#control.lendSlot(waiting.then(() => this.#until(isClear))) : waiting)
    return true
  }

  async #afterFailure(attempt: FailedAttempt) {
    const { outage } = this.#target
    const { ticket, met, failure, reply, waitMs } = attempt
    // A gateway answers 404 while what is behind it restarts. That gets no retry, unless it proves to be an outage.
    if (!(failure.retryable || reply?.status === 404) || this.#allowed === 0) return false
    const [sign, now] = [classifyAttempt(attempt), this.#clock.now()]
    const streak = outage.failed(
      {
        call: ticket.number,
        run: this,
        isFirst: !this.#hasFailed,
        isProbe: this.#isProbe,
        sign,
        message: failure.message,
      },
      now,
    )
    if (streak) this.#streaks.add(streak)
    this.#hasFailed = true
    this.#wasUnanswered ||= sign !== 'FAILED'
    const wasDown = this.#isProbe || (this.#isSuspect && met.isFailing && (outage.hasRestarted || outage.isRestarting))
    const isFree =
      (wasDown && !outage.isOverdue(now)) || (sign === 'UNDELIVERED' && outage.holds(ticket.number, false, now))
    if (!isFree) this.#failures = failure.retryable ? this.#failures + 1 : Infinity

    if (this.#failures <= this.#allowed) await this.#backOff(Math.max(0, this.#failures - 1), waitMs)
    // Calls arrive out of order, so the one attempt of a 404 is judged by those that came a moment later.
    else if (!failure.retryable && outage.succeededAfter(0)) await this.#backOff(0)
    const call = failure.retryable ? ticket.number : Math.max(ticket.number, outage.lastFailing)
    this.#isProbe = false
    if (!this.#mayGoOn(call)) await this.#control.lendSlot(this.#until(() => this.#mayGoOn(call)))
    if (outage.recoveries > met.recoveries && this.#refunds++ < MAX_REFUNDS) this.#failures = 0
    const mayBeVictim = this.#failures > this.#allowed && sign === 'UNAVAILABLE' && outage.hasRestarted
    if (!this.#isSuspect && (this.#crashes > 1 || mayBeVictim)) {
      this.#isSuspect = true
      this.#failures = Math.min(this.#failures, this.#allowed)
    }
    if (!this.#isProbe && this.#failures > this.#allowed) return false
    // Calls that met two crashes go one at a time, so that the one which causes them takes no other with it.
    if (this.#isSuspect) await this.#control.lendSlot(this.#until(() => (outage.suspect ??= this) === this))
    return true
  }

  /** A call waits in an outage, and whenever it is about to make its last attempt or has made it. */
  #mayGoOn(call: number) {
    const { outage } = this.#target
    const now = this.#clock.now()
    // As a probe it would crash the target again whenever that came back.
    if (this.#isSuspect && outage.holdsUpOthers(this) && !outage.isOverdue(now)) return false
    if (!outage.holds(call, this.#isSuspect || this.#failures >= this.#allowed, now)) return true
    // A new item is the better probe, since this one may be at fault.
    if (this.#control.hasMoreWork()) return false
    if (outage.isOverdue(now)) return outage.newCalls === 0
    return (this.#isProbe = outage.takeProbe(now))
  }
}
