import { withAttempt, type FailedAttempts } from '../failed-attempts.ts'
import { runUuid } from '../runs.ts'
import type { Caller } from './call.ts'
import type { FinishedRun } from './finished-run.ts'
import type { ActiveJob } from './session.ts'
import type { LaneControl, Work } from './work.ts'

/** A run that is under way, with what its calls have cost and how they have failed. */
export class Task {
  readonly uuid: string
  readonly sequence: number
  readonly trial: number
  readonly work: Work
  readonly control: LaneControl
  failedAttempts: FailedAttempts[] | undefined
  paidUsd = 0
  /** Whether any call of its own was answered. */
  hasPaid = false
  readonly #activeJob: ActiveJob

  constructor(activeJob: ActiveJob, work: Work, control: LaneControl) {
    const place = activeJob.placeOf(work.position)
    this.uuid = runUuid(activeJob.job, place)
    this.sequence = place.sequence
    this.trial = place.trial
    this.work = work
    this.control = control
    this.#activeJob = activeJob
  }

  /** Counts a call that was answered. `target` names who answered it. */
  pay(target: string, costUsd: number | null) {
    this.hasPaid = true
    this.paidUsd += costUsd ?? 0
    this.control.pay(costUsd ?? 0)
    this.#activeJob.budget?.pay(target, costUsd)
  }

  /** `onFailed` sees each attempt that is made again. */
  caller(target: FailedAttempts['target'], provider?: string, onFailed?: Caller['onRetry']): Caller {
    const onRetry: Caller['onRetry'] = (cause, reply) => {
      this.failedAttempts = withAttempt(this.failedAttempts ?? [], { target, provider, cause })
      onFailed?.(cause, reply)
    }
    return { activeJob: this.#activeJob, control: this.control, work: this.work, onRetry }
  }

  /** Writes its failed attempts into the run. */
  settle(run: FinishedRun) {
    run.failedAttempts = this.failedAttempts
    return run
  }
}
