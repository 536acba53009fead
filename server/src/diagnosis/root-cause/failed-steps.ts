// Which errors in spans correlate with a job's failures, and so explain the runs that have them.
import type { UnpassedRun } from '../../evaluations/reads/unpassed-runs.ts'
import { fisherExactTest } from '../../statistics/fisher-exact.ts'
import { classifySpan } from '../../traces/conventions.ts'
import type { SpanError, SpanErrors } from '../../evaluations/spans/span-errors.ts'
import type { CauseKey } from '../causes.ts'
import type { Symptom } from './classify-run.ts'

const ALPHA = 0.05
/** In a large job, a gap far too small to explain the failures is still significant. */
const MIN_RATE_RATIO = 1.5

/** What a missing result can look like from outside. A ceiling, a token limit or a wrong form has its own cause. */
const EXPLAINABLE_CAUSES: CauseKey[] = [
  'WRONG_ANSWER',
  'MISSING_TOOL_CALL',
  'WRONG_TOOL_CALL',
  'POOR_RETRIEVAL',
  'FLAKY',
  'EMPTY_OUTPUT',
  'REFUSED',
  'INVALID_JSON',
  'SERVER_ERROR',
]

function correlatesWithFailure({ failing, passing }: SpanError, { traced, errors }: SpanErrors) {
  const share = failing.length / traced.failing
  if (traced.passing === 0) return share >= 0.9
  if (share === 1 && passing === 0) return true
  const whole = { hits: failing.length + passing, of: traced.failing + traced.passing }
  const p = fisherExactTest({ hits: failing.length, of: traced.failing }, whole)
  return p * errors.length < ALPHA && share >= (MIN_RATE_RATIO * passing) / traced.passing
}

/** An error is passed up to the spans around it and down from the requests inside it, so the most specific span is taken. */
function rankVagueness({ name, attributes }: SpanError) {
  const kind = classifySpan(name, attributes)
  return kind === 'TOOL' ? 0 : kind === 'AGENT' || kind === 'OTHER' ? 2 : 1
}

/** Gives a function that puts the failed step in the place of a run's symptom, where there is one. */
export function createStepExplainer(found: SpanErrors | null) {
  const telling = (found?.errors.filter((error) => correlatesWithFailure(error, found)) ?? []).sort(
    (a, b) => rankVagueness(a) - rankVagueness(b) || b.failing.length - a.failing.length,
  )
  const byRun = new Map(
    telling.toReversed().flatMap((error) => error.failing.map((place) => [place.join(), error] as const)),
  )
  return ({ sequence, trial }: UnpassedRun, symptom: Symptom): Symptom => {
    const step = byRun.get([sequence, trial].join())
    if (!step || !EXPLAINABLE_CAUSES.includes(symptom.cause)) return symptom
    // That the agent's outermost span failed too adds nothing to its 500.
    if (symptom.cause === 'SERVER_ERROR' && rankVagueness(step) === 2) return symptom
    return {
      cause: rankVagueness(step) === 0 ? 'TOOL_ERROR' : 'STEP_ERROR',
      detail: `${step.tool ?? step.name} failed: ${step.error}`,
    }
  }
}
