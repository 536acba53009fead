import { setTimeout as sleep } from 'node:timers/promises'
import { AdaptiveRateLimiter, type Ticket } from './rate-limiter.ts'

/** The rate can rise during a wait, so a long one is taken in parts. */
const MAX_SLEEP_MS = 200

/** Lets calls to one target go in the order they came, at its pace. */
export class Throttle {
  readonly pace = new AdaptiveRateLimiter()
  #waiting = 0
  #line: Promise<unknown> = Promise.resolve()

  /** Resolves when the call may go. Rejects if `signal` aborts first. */
  admit(signal: AbortSignal): Ticket | Promise<Ticket> {
    const taken = this.#waiting === 0 && this.pace.take(performance.now())
    if (typeof taken === 'object') return taken
    this.#waiting++
    const admitted = this.#line.then(() => this.#wait(signal)).finally(() => this.#waiting--)
    this.#line = admitted.catch(() => {})
    return admitted
  }

  async #wait(signal: AbortSignal) {
    for (;;) {
      signal.throwIfAborted()
      const taken = this.pace.take(performance.now())
      if (typeof taken === 'object') return taken
      await sleep(Math.min(taken, MAX_SLEEP_MS), undefined, { signal })
    }
  }
}
