// Completes a run's transcript from its spans, where a metric needs what the agent's replies did not show.
import type { Observable, Transcript } from '../../../agents/transcript.ts'
import type { Observed } from '../../../metrics/scorer.ts'
import type { Services } from '../../../platform/context.ts'
import { fillTranscript, listUnshown, NO_TRACE, type TraceState } from '../../../traces/fill-transcript.ts'
import { parsePins } from '../../jobs/pins.ts'
import { toTranscriptColumns } from '../../runs/stored-transcript.ts'
import type { ActiveJob } from '../active-job.ts'
import type { FinishedRun } from './finished-run.ts'
import type { RunInProgress } from './run-in-progress.ts'
import { SpanWaiter } from './span-waiter.ts'

/** Its function writes what it finds into the run. It gives null at once where there is nothing to look for. */
export function createSpanReader(services: Services, activeJob: ActiveJob) {
  const { job, credentials } = activeJob
  const waiter = new SpanWaiter(services, activeJob)
  const { provider, codeHash } = parsePins(job).agent
  // A bare model sends no spans. Code can return what they would show, so it is waited for only on request.
  const isUntraceable = Boolean(provider ?? (codeHash && !job.spanWaitMs))

  async function readSpans(task: RunInProgress, run: FinishedRun, given: Transcript, needs: Observable[]) {
    const { work, control, sequence, trial } = task
    const hasMixedAttempts =
      !given.conversation && !given.parentSpanId && run.failedAttempts?.some(({ target }) => target === 'AGENT')
    const read = (trace: TraceState) => fillTranscript(given, needs, { ...trace, hasMixedAttempts })
    const { completedAt, reusedFrom } = run
    const isCopy = completedAt !== undefined
    function wait() {
      const ageMs = isCopy ? Math.max(0, Date.now() - Date.parse(completedAt)) : 0
      // Nothing has been paid for a copy yet.
      if (!isCopy) {
        run.awaitsSpans = true
        work.ungraded = task.recordAttempts(run)
        control.storeAnswer(work)
      }
      return control.lendSlot(waiter.wait({ sequence, trial, reusedFrom, isCopy, ageMs }, read, control.windDown))
    }
    const { transcript } = !isCopy && waiter.isUntraced ? read(NO_TRACE) : await wait()
    Object.assign(run, toTranscriptColumns(credentials.redact, transcript), { awaitsSpans: undefined })
    return transcript
  }

  return (task: RunInProgress, run: FinishedRun, transcript: Transcript, observed: Observed) => {
    if (observed.all.length === 0 || isUntraceable) return null
    // Its grading began before a stop, and the rest must see the same transcript.
    if ((task.work.ungraded ?? task.work.hasStoredAnswer) && !run.awaitsSpans) return null
    const needs = listUnshown(transcript, observed.all)
    if (needs.length === 0) return null
    if (needs.some((need) => observed.needed.includes(need))) return readSpans(task, run, transcript, needs)
    // No judge reads a conversation that the simulated user broke off.
    if (transcript.conversation?.ending === 'SIMULATOR_FAILED') return null
    return waiter
      .expectsSpans()
      .then((isExpected) => (isExpected ? readSpans(task, run, transcript, needs) : transcript))
  }
}
