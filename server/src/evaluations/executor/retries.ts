// Whether and when a call that has failed is made again.
import { setTimeout as sleep } from 'node:timers/promises'
import { backoffMs, type Failure } from '../../platform/failures.ts'
import type { Reply } from '../../platform/outbound.ts'
import type { Sign } from './outage.ts'
import type { Ticket } from './pace.ts'
import { neverRefused } from './refusals.ts'
import type { Target } from './target.ts'
import type { LaneControl } from './work.ts'

export const LONGEST_WAIT_MS = 10 * 60_000
const POLL_MS = 50
/** An item that crashes its agent is in an outage every time, and must error in the end. */
const MOST_REFUNDS = 2

export interface FailedAttempt {
  ticket: Ticket
  failure: Failure
  reply?: Reply
  /** How long the target asked to be left alone. */
  waitMs: number | null
  isRateLimit?: boolean
}

function signOf({ failure, reply }: FailedAttempt): Sign {
  if (failure.isUndelivered) return 'UNDELIVERED'
  return failure.errorClass === 'NETWORK' || [502, 503, 504].includes(reply?.status ?? 0) ? 'UNAVAILABLE' : 'FAILED'
}

export class Retries {
  readonly #target: Target
  readonly #control: LaneControl
  readonly #allowed: number
  readonly #refused = neverRefused()
  /** The failures that count against the item, and its refusals since it was found to be refused alone. */
  #failures = 0
  #refusalsAlone = 0
  #hasFailed = false
  #isProbe = false
  #refunds = 0

  constructor(target: Target, control: LaneControl, allowed: number) {
    this.#target = target
    this.#control = control
    this.#allowed = allowed
  }

  /** Resolves when the next attempt may go, or with false if the call has failed for good. */
  after(attempt: FailedAttempt) {
    return attempt.isRateLimit ? this.#afterRefusal(attempt) : this.#afterFailure(attempt)
  }

  end(hasSucceeded: boolean) {
    this.#target.refusals.end(this.#refused, hasSucceeded, performance.now())
  }

  get isOnlyOneRefused() {
    return this.#target.refusals.isOnlyOne(this.#refused, performance.now())
  }

  get isRefusedAlone() {
    return this.#refused.isAlone
  }

  #backOff(retry: number, waitMs: number | null = null) {
    const pauseMs = Math.max(backoffMs(retry, Math.random()), Math.min(waitMs ?? 0, LONGEST_WAIT_MS))
    return sleep(pauseMs, undefined, { signal: this.#control.windDown })
  }

  async #until(isDone: () => boolean) {
    while (!isDone()) await sleep(POLL_MS, undefined, { signal: this.#control.windDown })
  }

  #isLastWork() {
    return this.#target.outage.newCalls === 0 && !this.#control.hasMoreWork()
  }

  async #afterRefusal({ ticket, waitMs }: FailedAttempt) {
    const { refusals, throttle } = this.#target
    const [refused, now] = [this.#refused, performance.now()]
    refusals.add(refused, ticket.number, Boolean(waitMs), now)
    if (refused.isAlone) {
      const retriesLeft = Math.max(this.#allowed, 1) - this.#refusalsAlone++
      if (retriesLeft === 0) return false
      // Its last attempt waits for the job's other calls to end, in case they were what filled the limit.
      const waiting = this.#backOff(this.#refusalsAlone - 1, waitMs)
      await this.#control.aside(waiting.then(() => this.#until(() => retriesLeft > 1 || this.#isLastWork())))
      return true
    }
    this.#refusalsAlone = 0
    // A stated wait pauses the whole job. Without one, this call at least holds back.
    throttle.pace.refused(ticket, now, waitMs)
    const waiting = waitMs ? Promise.resolve() : this.#backOff(refused.calls.length - 2)
    const isClear = () =>
      !this.isOnlyOneRefused || refusals.wasPassedBy(ticket.number, Boolean(waitMs)) || this.#isLastWork()
    // At a concurrency of one, no later call could show what the refusals mean.
    const stepsAside = refused.calls.length === 2 && !isClear()
    await (stepsAside ? this.#control.aside(waiting.then(() => this.#until(isClear))) : waiting)
    return true
  }

  async #afterFailure(attempt: FailedAttempt) {
    const { outage } = this.#target
    const { ticket, failure, waitMs } = attempt
    if (!failure.retryable || this.#allowed === 0) return false
    const [sign, now, { recoveries }] = [signOf(attempt), performance.now(), outage]
    outage.failed({ call: ticket.number, isFirst: !this.#hasFailed, sign, message: failure.message }, now)
    this.#hasFailed = true
    const isFree =
      (this.#isProbe && !outage.isOverdue(now)) || (sign === 'UNDELIVERED' && outage.holds(ticket.number, false, now))
    if (!isFree) this.#failures++

    if (this.#failures <= this.#allowed) await this.#backOff(Math.max(0, this.#failures - 1), waitMs)
    this.#isProbe = false
    if (!this.#mayGoOn(ticket)) await this.#control.aside(this.#until(() => this.#mayGoOn(ticket)))
    if (outage.recoveries > recoveries) {
      if (this.#refunds++ < MOST_REFUNDS) this.#failures = 0
      // Apart from each other, in case one of them brought the target down.
      if (this.#refunds > 1) await this.#backOff(3)
    }
    return this.#isProbe || this.#failures <= this.#allowed
  }

  /** A call waits in an outage, and whenever it is about to make its last attempt or has made it. */
  #mayGoOn({ number }: Ticket) {
    const { outage } = this.#target
    const now = performance.now()
    if (!outage.holds(number, this.#failures >= this.#allowed, now)) return true
    // A new item is the better probe, since this one may be at fault.
    if (this.#control.hasMoreWork()) return false
    if (outage.isOverdue(now)) return outage.newCalls === 0
    return (this.#isProbe = outage.takeProbe(now))
  }
}
