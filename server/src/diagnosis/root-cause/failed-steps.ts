// Which errors in spans correlate with a job's failures, and so explain the runs that have them.
import type { UnpassedRun } from '../../evaluations/reads/unpassed-runs.ts'
import { gatheringTest } from '../../statistics/gathering.ts'
import { kindOf } from '../../traces/conventions.ts'
import type { SpanError, SpanErrors } from '../../evaluations/spans/span-errors.ts'
import type { CauseKey } from '../causes.ts'
import type { Symptom } from './classify-run.ts'

const ALPHA = 0.05
/** In a large job, a gap far too small to explain the failures is still significant. */
const TIMES_AS_OFTEN = 1.5

/** What a missing result can look like from outside. A ceiling, a token limit or a wrong form has its own cause. */
const EXPLAINED: CauseKey[] = ['WRONG_ANSWER', 'FLAKY', 'EMPTY_OUTPUT', 'REFUSED', 'INVALID_JSON', 'SERVER_ERROR']

function goesWithFailing({ failing, passing }: SpanError, { traced, errors }: SpanErrors) {
  const share = failing.length / traced.failing
  if (traced.passing === 0) return share >= 0.9
  if (share === 1 && passing === 0) return true
  const whole = { hits: failing.length + passing, of: traced.failing + traced.passing }
  const p = gatheringTest({ hits: failing.length, of: traced.failing }, whole)
  return p * errors.length < ALPHA && share >= (TIMES_AS_OFTEN * passing) / traced.passing
}

/** An error is passed up to the spans around it and down from the requests inside it, so the most specific span is taken. */
function vagueness({ name, attributes }: SpanError) {
  const kind = kindOf(name, attributes)
  return kind === 'TOOL' ? 0 : kind === 'AGENT' || kind === 'OTHER' ? 2 : 1
}

/** Gives a function that puts the failed step in the place of a run's symptom, where there is one. */
export function withFailedSteps(found: SpanErrors | null) {
  const telling = (found?.errors.filter((error) => goesWithFailing(error, found)) ?? []).sort(
    (a, b) => vagueness(a) - vagueness(b) || b.failing.length - a.failing.length,
  )
  const byRun = new Map(
    telling.toReversed().flatMap((error) => error.failing.map((place) => [place.join(), error] as const)),
  )
  return ({ sequence, trial }: UnpassedRun, symptom: Symptom): Symptom => {
    const step = byRun.get([sequence, trial].join())
    if (!step || !EXPLAINED.includes(symptom.cause)) return symptom
    // That the agent's outermost span failed too adds nothing to its 500.
    if (symptom.cause === 'SERVER_ERROR' && vagueness(step) === 2) return symptom
    return {
      cause: vagueness(step) === 0 ? 'TOOL_ERROR' : 'STEP_ERROR',
      detail: `${step.tool ?? step.name} failed: ${step.error}`,
    }
  }
}
