// Finds the rate that a target accepts. Pure: every time is an argument, in milliseconds.
//
// Calls are not paced until the first 429. A refusal pauses them all, and they go on at the rate that was just being
// accepted. The first such estimate may be far too low, so it triples each second until it is refused. From then on
// the rate stays just under the last one accepted, and creeps up in case the limit has been raised.

const TICK_MS = 20
const MEMORY_MS = 60_000
/** An estimate looks back until it has seen this many accepted calls. */
const SAMPLE = 10
const HEADROOM = 0.96
/** The rate doubles over this time without a refusal, on a cubic curve that is nearly flat at first. */
const DOUBLING_MS = 30_000
/** Calls a second to try when none has been accepted yet. */
const BLIND_RATE = 4
const FIRST_PAUSE_MS = 250
const LONGEST_OWN_PAUSE_MS = 30_000

export class Pace {
  pausedUntil = 0
  /** Calls sent and not refused, by tick. */
  readonly #accepted = new Map<number, number>()
  #base = Infinity
  #isSearching = true
  #windowMs = 1000
  #resumedAt = 0
  #nextAt = 0
  /** Pauses in a row with nothing accepted between them. */
  #strikes = 0
  #refusedAt: number | null = null

  #rateAt(now: number) {
    const age = now - this.#resumedAt
    return this.#base * (this.#isSearching ? 3 ** (age / this.#windowMs) : 1 + (age / DOUBLING_MS) ** 3)
  }

  #acceptedSince(since: number) {
    let count = 0
    for (const [tick, calls] of this.#accepted) if ((tick + 1) * TICK_MS > since) count += calls
    return count
  }

  /** Runs when a pause ends, by which time the calls that were in flight have been accepted or refused too. */
  #estimate(refusedAt: number, now: number) {
    const thisRound = this.#acceptedSince(this.#resumedAt)
    const wasPaced = this.#base !== Infinity
    this.#strikes = thisRound > 0 ? 0 : this.#strikes + 1
    if (thisRound > 0) {
      this.#windowMs = Math.min(Math.max(this.pausedUntil - refusedAt, 1000), MEMORY_MS)
      let span = this.#windowMs
      while (span < MEMORY_MS && this.#acceptedSince(refusedAt - span) < Math.min(SAMPLE, thisRound)) span *= 2
      const achieved = (this.#acceptedSince(refusedAt - span) * 1000) / span
      // A round that was shorter than the span says too little to cut the rate by more than a part.
      const roundMs = refusedAt - this.#resumedAt
      const least = wasPaced && roundMs < span ? 0.6 * this.#base : 0
      this.#base = HEADROOM * Math.min(Math.max(achieved, least), this.#rateAt(refusedAt))
      this.#isSearching = !wasPaced || (this.#isSearching && thisRound < SAMPLE)
    } else if (!wasPaced) this.#base = BLIND_RATE
    this.#refusedAt = null
    this.#resumedAt = this.#nextAt = now
  }

  /** How long the next call must wait. At zero it counts as sent. */
  take(now: number) {
    if (now < this.pausedUntil) return this.pausedUntil - now
    if (this.#refusedAt !== null) this.#estimate(this.#refusedAt, now)
    if (now < this.#nextAt) return this.#nextAt - now
    // Timers fire late, so a call may make up for a little lost time, but idle time earns no burst.
    this.#nextAt = Math.max(this.#nextAt, now - 5) + 1000 / this.#rateAt(now)

    const tick = Math.floor(now / TICK_MS)
    if (!this.#accepted.has(tick)) {
      for (const old of this.#accepted.keys()) {
        if (old * TICK_MS > now - 2 * MEMORY_MS) break
        this.#accepted.delete(old)
      }
    }
    this.#accepted.set(tick, (this.#accepted.get(tick) ?? 0) + 1)
    return 0
  }

  refused(sentAt: number, now: number, retryAfterMs: number | null) {
    const tick = Math.floor(sentAt / TICK_MS)
    const calls = this.#accepted.get(tick)
    if (calls) this.#accepted.set(tick, calls - 1)
    if (retryAfterMs) this.pause(now + retryAfterMs)
    if (this.#refusedAt !== null || sentAt < this.#resumedAt) return
    this.#refusedAt = now
    if (!retryAfterMs) this.pause(now + Math.min(FIRST_PAUSE_MS * 2 ** this.#strikes, LONGEST_OWN_PAUSE_MS))
  }

  pause(until: number) {
    this.pausedUntil = Math.max(this.pausedUntil, until)
  }
}
