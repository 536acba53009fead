// Tells a rate limit from a target that refuses one request alone, as it may one that is larger than its whole limit.
// Pure: every time is an argument, in milliseconds.
import type { OutageDetector } from './outage-detector.ts'

/** A limit by the minute has reset by then. */
export const MAX_WINDOW_MS = 65_000
/** Calls that are sent together may arrive in another order, so one later success alone proves little. */
const LATER_CALLS = 3

/** One call's refusals since any refused call got through, which is how a real limit shows. */
export interface Refused {
  /** Their numbers. */
  calls: number[]
  since: number
  isAlone: boolean
}

export const neverRefused = (): Refused => ({ calls: [], since: -Infinity, isAlone: false })

export class RateLimitDetector {
  readonly #outage: Pick<OutageDetector, 'succeededAfter'>
  /** Those that are taken for a rate limit. */
  readonly #waiting = new Set<Refused>()
  #gotThroughAt = -Infinity

  constructor(outage: Pick<OutageDetector, 'succeededAfter'>) {
    this.#outage = outage
  }

  /** Whether no other call has been refused of late. */
  isOnlyOne(refused: Refused, now: number) {
    return this.#waiting.size <= Number(this.#waiting.has(refused)) && now - this.#gotThroughAt > MAX_WINDOW_MS
  }

  /** Whether enough calls were answered after this one. `wasTold` says that it had waited as long as it was told to. */
  wasPassedBy(call: number, wasTold: boolean) {
    return this.#outage.succeededAfter(call, wasTold ? 1 : LATER_CALLS)
  }

  /** Whether a refused call has got through since then. */
  hasLetThrough(since: number) {
    return this.#gotThroughAt >= since
  }

  add(refused: Refused, call: number, wasTold: boolean, now: number) {
    if (this.hasLetThrough(refused.since)) Object.assign(refused, { calls: [], since: now, isAlone: false })
    const [first, second] = refused.calls
    // Among others, only what was answered after its second refusal counts: a burst is partly answered by any limit.
    const isOnlyOne = this.isOnlyOne(refused, now)
    const from = isOnlyOne ? first : second
    refused.isAlone ||=
      (from !== undefined && this.wasPassedBy(from, wasTold)) ||
      (first !== undefined && now - refused.since > MAX_WINDOW_MS && this.wasPassedBy(isOnlyOne ? 0 : first, true))
    refused.calls.push(call)
    if (refused.isAlone) this.#waiting.delete(refused)
    else this.#waiting.add(refused)
  }

  end(refused: Refused, gotThrough: boolean, now: number) {
    this.#waiting.delete(refused)
    if (gotThrough && refused.calls.length > 0) this.#gotThroughAt = now
  }
}
