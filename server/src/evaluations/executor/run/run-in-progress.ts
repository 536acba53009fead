import { addFailedAttempt, type FailedAttempts } from '../../runs/failed-attempts.ts'
import { toRunUuid } from '../../runs/numbering.ts'
import type { CallContext } from '../calls/call-with-retries.ts'
import type { FinishedRun } from './finished-run.ts'
import type { ActiveJob } from '../active-job.ts'
import type { LaneControl, ClaimedRun } from '../lanes/claimed-run.ts'

/** A run that is under way, with what its calls have cost and how they have failed. */
export class RunInProgress {
  readonly uuid: string
  readonly sequence: number
  readonly trial: number
  readonly work: ClaimedRun
  readonly control: LaneControl
  failedAttempts: FailedAttempts[] | undefined
  paidUsd = 0
  simulatorCostUsd: number | undefined
  /** Whether any call of its own was answered. */
  hasPaid = false
  readonly #activeJob: ActiveJob

  constructor(activeJob: ActiveJob, work: ClaimedRun, control: LaneControl) {
    const place = activeJob.locateRun(work.position)
    this.uuid = toRunUuid(activeJob.job, place)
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

  caller(target: FailedAttempts['target'], provider?: string, onFailure?: CallContext['onFailure']): CallContext {
    const onRetry: CallContext['onRetry'] = (cause) => {
      this.failedAttempts = addFailedAttempt(this.failedAttempts ?? [], { target, provider, cause })
    }
    return { activeJob: this.#activeJob, control: this.control, work: this.work, onFailure, onRetry }
  }

  /** Writes its failed attempts into the run. */
  recordAttempts(run: FinishedRun) {
    run.failedAttempts = this.failedAttempts
    return run
  }
}
