// Tells a target that is down from items that it cannot answer. Pure: every time is an argument, in milliseconds.
//
// Only other calls can tell the two apart, so a call that keeps failing saves its last retry until a later one has
// succeeded. If new calls fail too, the job pauses, and sends one call at a time to probe. When there is nothing new left
// to send, how long it goes on waiting depends on how many runs have failed, and how.

/** So many runs failing in a row pause the job. */
const RUNS_TO_PAUSE = 3
const FIRST_PROBE_MS = 250
const MAX_PROBE_MS = 1000

/** How a call failed: it was never delivered, nothing was there to answer it, or the target itself failed it. */
export type FailureKind = 'UNDELIVERED' | 'UNAVAILABLE' | 'FAILED'

/** How long to wait when nothing new can be sent, by the number of runs that have failed beyond the first two. */
const MAX_WAIT_MS: Record<FailureKind, (runs: number) => number> = {
  UNDELIVERED: () => Infinity,
  UNAVAILABLE: (runs) => runs * 15_000,
  FAILED: (runs) => Math.min(runs * 2000, 30_000),
}

/** A target that has been down and come back gets this long at least. */
const RESTART_MS = 15_000

interface FailedCall {
  call: number
  /** Stands for its run. */
  run: object
  /** Its run has not failed before. One that has says nothing new about the target. */
  isFirst: boolean
  isProbe?: boolean
  sign: FailureKind
  message: string
}

/** The failures since the last call that succeeded, by the order in which the calls were sent. */
export interface FailureStreak {
  last: FailedCall
  highestCall: number
  /** The first failed call of each run. */
  runs: number[]
  lastRunAt: number
  /** Its calls that nothing was there to answer. */
  unanswered: number
  /** The runs of those calls, in the order in which they first failed. */
  unansweredRuns: Set<object>
}

export const isCrash = ({ unanswered }: FailureStreak) => unanswered >= RUNS_TO_PAUSE

export class OutageDetector {
  /** First attempts that are in flight. */
  newCalls = 0
  /** How many outages have ended. */
  recoveries = 0
  /** Several calls in a row have gone unanswered. */
  hasCrashed = false
  /** A run that was caught in a crash has succeeded since, so those were not merely bad items. */
  hasRestarted = false
  /** The one call that may go now, among those that may each be what crashes the target or is refused by it. */
  suspect: object | null = null

  #wasUp: boolean
  /** The highest numbers of calls that succeeded, highest first. */
  readonly #succeeded = [0, 0, 0]
  #streak: FailureStreak | null = null
  #pause: { nextProbeAt: number; probes: number; isConfirmed: boolean; afterCall: number } | null = null

  /** `wasUp` says that the target has answered this job before. */
  constructor(wasUp: boolean) {
    this.#wasUp = wasUp
  }

  /** The number of the last call of those that are failing now. */
  get lastFailing() {
    return this.#streak?.highestCall ?? 0
  }

  /** As a call that is sent now finds it. */
  get status() {
    return { recoveries: this.recoveries, isFailing: this.#streak !== null }
  }

  /** Whether up to three calls that were sent after this one have succeeded. */
  succeededAfter(call: number, calls = 1) {
    return (this.#succeeded[calls - 1] as number) > call
  }

  succeeded(call: number) {
    this.#wasUp = true
    const place = this.#succeeded.findIndex((other) => other < call)
    if (place >= 0) this.#succeeded.copyWithin(place + 1, place)[place] = call
    const streak = this.#streak
    if (!streak) return
    // A server that is shutting down still answers the calls that it had taken.
    if (call < (this.#pause?.afterCall ?? streak.highestCall)) {
      streak.runs = streak.runs.filter((first) => first > call)
      return
    }
    if (this.#pause?.isConfirmed) this.recoveries++
    this.#streak = this.#pause = null
  }

  failed(failed: FailedCall, now: number) {
    const { call, isFirst, isProbe, sign } = failed
    if (this.succeededAfter(call)) return null
    const streak = (this.#streak ??= {
      last: failed,
      highestCall: call,
      runs: [],
      lastRunAt: now,
      unanswered: 0,
      unansweredRuns: new Set(),
    })
    streak.last = failed
    streak.highestCall = Math.max(streak.highestCall, call)
    if (isFirst) {
      streak.runs.push(call)
      streak.lastRunAt = now
    }
    // The retries of bad items fail too, and prove nothing.
    if (this.#pause && call > this.#pause.afterCall && (isFirst || isProbe || sign !== 'FAILED'))
      this.#pause.isConfirmed = true
    streak.unanswered += Number(sign !== 'FAILED')
    if (sign !== 'FAILED') streak.unansweredRuns.add(failed.run)
    this.hasCrashed ||= isCrash(streak)
    return streak
  }

  /** Whether a call that has failed should wait to see how others fare. It may pause the job. */
  holds(call: number, isLastRetry: boolean, now: number) {
    const streak = this.#streak
    if (!this.#wasUp || !streak || this.succeededAfter(call)) return false
    const isConfirmed = streak.last.sign === 'UNDELIVERED'
    // Errors come back sooner than answers, so they must outnumber the calls that may yet succeed.
    const isLikely =
      isLastRetry &&
      (streak.runs.length >= Math.max(RUNS_TO_PAUSE, 2 * this.newCalls) || (this.isRestarting && this.newCalls === 0))
    if (isConfirmed || isLikely)
      this.#pause ??= { nextProbeAt: now + FIRST_PROBE_MS, probes: 0, isConfirmed, afterCall: streak.highestCall }
    return isLastRetry || this.#pause !== null
  }

  /** Whether the target may be restarting: it has before, or it leaves several runs unanswered, if only on their retries. */
  get isRestarting() {
    const streak = this.#streak
    return streak?.last.sign === 'UNAVAILABLE' && (this.hasRestarted || streak.unansweredRuns.size > 1)
  }

  /** Whether the target went down under this run, and others are waiting for it to come back. */
  holdsUpOthers(run: object) {
    const [first, second] = this.#streak?.unansweredRuns ?? []
    return first === run && second !== undefined
  }

  get isPaused() {
    return this.#pause !== null
  }

  /** Null unless the target is known to be down. Otherwise how its last call failed. */
  get failure() {
    return this.#pause?.isConfirmed ? (this.#streak as FailureStreak).last.message : null
  }

  /** How long until the next probe may go. */
  probeIn(now: number) {
    return Math.max(0, (this.#pause?.nextProbeAt ?? 0) - now)
  }

  takeProbe(now: number) {
    const pause = this.#pause
    if (!pause || now < pause.nextProbeAt) return false
    pause.nextProbeAt = now + Math.min(FIRST_PROBE_MS * 2 ** ++pause.probes, MAX_PROBE_MS)
    return true
  }

  /** With nothing new to send: whether the failures are now taken for the items' own. */
  isOverdue(now: number) {
    if (!this.#streak) return true
    const { last, runs, lastRunAt } = this.#streak
    const patienceMs = MAX_WAIT_MS[last.sign](Math.max(0, runs.length - RUNS_TO_PAUSE + 1))
    return now >= lastRunAt + Math.max(patienceMs, this.isRestarting ? RESTART_MS : 0)
  }
}
