// Counts, over every run of a job, the ways in which runs went wrong.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { readUnpassedRuns, type UnpassedRun } from '../../evaluations/reads/unpassed-runs.ts'
import { toRunUuid } from '../../evaluations/runs/numbering.ts'
import type { Context } from '../../platform/context.ts'
import { loadSpanErrors, type SpanError, type SpanErrors } from '../../evaluations/spans/span-errors.ts'
import { fisherExactTest } from '../../statistics/fisher-exact.ts'
import { classifySpan } from '../../traces/conventions.ts'
import type { CauseKey } from '../causes.ts'
import { classifyRun, type Symptom } from './classify-run.ts'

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

/**
 * Errors in spans that correlate with a job's failures explain the runs that have them. Gives a function that puts the
 * failed step in the place of a run's symptom, where there is one.
 */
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

const MAX_EXAMPLES = 3
/** Messages that each hold an id of their own must not fill the memory. */
const MAX_DETAILS = 100

export interface SymptomCount {
  runs: number
  /** Of those, the runs of items that regressed. */
  regressed: number
  details: Map<string, number>
  /** Run ids, those of regressed items first. */
  examples: string[]
}

export type Symptoms = Map<CauseKey, SymptomCount>

/** `regressed` holds the sequences of the items that regressed. Without `readsSpans`, runs are counted as they look from outside. */
export async function countSymptoms(
  ctx: Context,
  job: EvaluationJob,
  regressed: ReadonlySet<number>,
  { readsSpans = true } = {},
) {
  const symptoms: Symptoms = new Map()
  const { profile } = parsePins(job)
  const explain = createStepExplainer(
    readsSpans && job.failed + job.errored > 0 ? await loadSpanErrors(ctx, job.id) : null,
  )
  for await (const runs of readUnpassedRuns(ctx, job)) {
    for (const run of runs) {
      const { cause, detail } = explain(run, classifyRun(run, profile))
      const counted: SymptomCount = symptoms.get(cause) ?? { runs: 0, regressed: 0, details: new Map(), examples: [] }
      symptoms.set(cause, counted)
      const { details, examples } = counted
      if (details.has(detail) || details.size < MAX_DETAILS) details.set(detail, (details.get(detail) ?? 0) + 1)
      const place = regressed.has(run.sequence) ? counted.regressed++ : counted.runs
      if (place < MAX_EXAMPLES)
        counted.examples = examples.toSpliced(place, 0, `run:${toRunUuid(job, run)}`).slice(0, MAX_EXAMPLES)
      counted.runs++
    }
  }
  return symptoms
}
