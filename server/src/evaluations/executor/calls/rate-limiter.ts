// Finds the rate that a target accepts. Pure: every time is an argument, in milliseconds.
//
// Calls are not paced until several in a row are refused, since a lone 429 may be someone else's doing. They then
// pause, and go on at the rate that was just being accepted. That first estimate may be far too low, so it triples each
// second until it is refused. From then on the rate stays just under the last one accepted, and creeps up in case the
// limit has been raised. If the refusals go on at any rate, pacing is not the cure, and it is given up for a while.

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
const MAX_OWN_PAUSE_MS = 30_000
/** Among this many calls in a row, half being refused shows a limit, and a quarter that the pace has passed it. */
const NEIGHBOURS = 8
/** A pace that is refused this many times running, each within a few seconds, is not helping. */
const FUTILE_ROUNDS = 4

export interface Ticket {
  number: number
  sentAt: number
}

export class AdaptiveRateLimiter {
  pausedUntil = 0
  /** Calls a second that the target is known to allow. */
  ceiling = Infinity
  /** Calls sent and not refused, by tick. */
  readonly #accepted = new Map<number, number>()
  /** The numbers of recent calls that were refused. */
  #refused: number[] = []
  #sent = 0
  #base = Infinity
  #isSearching = true
  #windowMs = 1000
  #resumedAt = 0
  #nextAt = 0
  /** Pauses in a row with nothing accepted between them. */
  #strikes = 0
  #shortRounds = 0
  #givenUp = { times: 0, until: 0 }
  /** When the round that is now paused met the limit. */
  #limitedAt: number | null = null
  #wasToldToWait = false

  #rateAt(now: number) {
    const age = now - this.#resumedAt
    return this.#base * (this.#isSearching ? 3 ** (age / this.#windowMs) : 1 + (age / DOUBLING_MS) ** 3)
  }

  #acceptedSince(since: number) {
    let count = 0
    for (const [tick, calls] of this.#accepted) if ((tick + 1) * TICK_MS > since) count += calls
    return count
  }

  #estimate(limitedAt: number, thisRound: number) {
    const wasPaced = this.#base !== Infinity
    this.#windowMs = Math.min(Math.max(this.pausedUntil - limitedAt, 1000), MEMORY_MS)
    let span = this.#windowMs
    while (span < MEMORY_MS && this.#acceptedSince(limitedAt - span) < Math.min(SAMPLE, thisRound)) span *= 2
    const achieved = (this.#acceptedSince(limitedAt - span) * 1000) / span
    // A round that was shorter than the span says too little to cut the rate by more than a part.
    const least = wasPaced && limitedAt - this.#resumedAt < span ? 0.6 * this.#base : 0
    this.#base = HEADROOM * Math.min(Math.max(achieved, least), this.#rateAt(limitedAt))
    this.#isSearching = !wasPaced || (this.#isSearching && thisRound < SAMPLE)
  }

  /** Runs when a pause ends, by which time the calls that were in flight have been accepted or refused too. */
  #resume(limitedAt: number, now: number) {
    const thisRound = this.#acceptedSince(this.#resumedAt)
    const isShort = this.#base !== Infinity && limitedAt - this.#resumedAt < 4 * this.#windowMs
    this.#strikes = thisRound > 0 ? 0 : this.#strikes + 1
    // The first pauses of our own choosing may simply have been too short, which is not the pace's failure.
    if (this.#wasToldToWait || this.#strikes === 0 || this.#strikes > 2)
      this.#shortRounds = isShort ? this.#shortRounds + 1 : 0
    if (this.#shortRounds >= FUTILE_ROUNDS) {
      this.#base = Infinity
      this.#shortRounds = 0
      this.#givenUp = {
        times: this.#givenUp.times + 1,
        until: now + Math.min(2000 * 3 ** this.#givenUp.times, MEMORY_MS),
      }
    } else if (thisRound > 0) this.#estimate(limitedAt, thisRound)
    else if (this.#base === Infinity) [this.#base, this.#isSearching] = [BLIND_RATE, true]
    this.#limitedAt = null
    this.#resumedAt = this.#nextAt = now
  }

  /** A ticket if a call may go now, or else how long it must wait. */
  take(now: number): Ticket | number {
    if (now < this.pausedUntil) return this.pausedUntil - now
    if (this.#limitedAt !== null) this.#resume(this.#limitedAt, now)
    if (now < this.#nextAt) return this.#nextAt - now
    // Timers fire late, so a call may make up for a little lost time, but idle time earns no burst.
    this.#nextAt = Math.max(this.#nextAt, now - 5) + 1000 / Math.min(this.#rateAt(now), this.ceiling)

    const tick = Math.floor(now / TICK_MS)
    if (!this.#accepted.has(tick)) {
      for (const old of this.#accepted.keys()) {
        if (old * TICK_MS > now - 2 * MEMORY_MS) break
        this.#accepted.delete(old)
      }
    }
    this.#accepted.set(tick, (this.#accepted.get(tick) ?? 0) + 1)
    return { number: ++this.#sent, sentAt: now }
  }

  refused({ number, sentAt }: Ticket, now: number, retryAfterMs: number | null) {
    const tick = Math.floor(sentAt / TICK_MS)
    const calls = this.#accepted.get(tick)
    if (calls) this.#accepted.set(tick, calls - 1)
    if (retryAfterMs) this.pause(now + retryAfterMs)
    this.#refused = [...this.#refused.filter((other) => Math.abs(other - number) < NEIGHBOURS), number]

    const needed = this.#base === Infinity ? NEIGHBOURS / 2 : retryAfterMs ? 1 : NEIGHBOURS / 4
    if (
      this.#refused.length < needed ||
      this.#limitedAt !== null ||
      sentAt < this.#resumedAt ||
      now < this.#givenUp.until
    )
      return
    this.#limitedAt = now
    this.#wasToldToWait = Boolean(retryAfterMs)
    if (!retryAfterMs) this.pause(now + Math.min(FIRST_PAUSE_MS * 2 ** this.#strikes, MAX_OWN_PAUSE_MS))
  }

  pause(until: number) {
    this.pausedUntil = Math.max(this.pausedUntil, until)
  }
}
