// Notices a judge or a scorer that cannot work, so that a job does not pay for answers that nothing will grade.
import type { CallFailed } from '../../platform/send.ts'

/** The job's retries are spent by now, but an overloaded target may yet recover. */
export const isFinal = (errorClass: string | null) =>
  errorClass !== null && errorClass !== 'SERVER_ERROR' && errorClass !== 'TIMEOUT'

export class GraderFaults {
  readonly #streaks = new Map<string, { kind: string; runs: number }>()

  /** Takes how a run's last call to a grader ended. Gives how many runs in a row it has failed in that final way. */
  count(grader: string, fault: CallFailed | null) {
    if (!fault || !isFinal(fault.failure.errorClass)) {
      this.#streaks.delete(grader)
      return 0
    }
    const kind = `${fault.failure.errorClass} ${fault.reply?.status}`
    const earlier = this.#streaks.get(grader)
    const runs = earlier?.kind === kind ? earlier.runs + 1 : 1
    this.#streaks.set(grader, { kind, runs })
    return runs
  }
}
