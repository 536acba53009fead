// Notices a judge or a scorer that cannot work, so that a job does not pay for answers that nothing will grade.
import type { CallFailed } from '../../../platform/network/send.ts'

/** The job's retries are spent by now, but an overloaded target may yet recover. */
export const isPermanentError = (errorClass: string | null) =>
  errorClass !== null && errorClass !== 'SERVER_ERROR' && errorClass !== 'TIMEOUT'

export class GraderFailures {
  readonly #streaks = new Map<string, { kind: string; runs: number; since: number }>()

  /** Takes how a run's last call to a grader ended. Gives the runs in a row for which it has failed in that way. */
  count(grader: string, fault: CallFailed | null, now: number) {
    if (!fault) return void this.#streaks.delete(grader)
    const { errorClass } = fault.failure
    // One outage shows as 502, 503 and timeouts by turns.
    const kind = isPermanentError(errorClass) ? `${errorClass} ${fault.reply?.status}` : 'outage'
    const earlier = this.#streaks.get(grader)
    const streak = earlier?.kind === kind ? earlier : { kind, runs: 0, since: now }
    this.#streaks.set(grader, streak)
    return { runs: ++streak.runs, outageMs: kind === 'outage' ? now - streak.since : null }
  }
}
