import { setTimeout as sleep } from 'node:timers/promises'
import { Pace } from './pace.ts'

/** The rate can rise during a wait, so a long one is taken in parts. */
const LONGEST_NAP_MS = 200

/** Lets calls to one target go in the order they came, at its pace. */
export class Throttle {
  readonly pace = new Pace()
  #waiting = 0
  #line: Promise<unknown> = Promise.resolve()

  /** Gives the time at which the call may go. Rejects if `signal` aborts first. */
  admit(signal: AbortSignal): number | Promise<number> {
    const now = performance.now()
    if (this.#waiting === 0 && this.pace.take(now) === 0) return now
    this.#waiting++
    const turn = this.#line.then(() => this.#wait(signal)).finally(() => this.#waiting--)
    this.#line = turn.catch(() => {})
    return turn
  }

  async #wait(signal: AbortSignal) {
    for (;;) {
      signal.throwIfAborted()
      const now = performance.now()
      const waitMs = this.pace.take(now)
      if (waitMs === 0) return now
      await sleep(Math.min(waitMs, LONGEST_NAP_MS), undefined, { signal })
    }
  }
}
