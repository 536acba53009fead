// Counts, over every run of a job, the ways in which runs went wrong.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { readUnpassedRuns } from '../../evaluations/reads/unpassed-runs.ts'
import { toRunUuid } from '../../evaluations/runs/runs.ts'
import type { Context } from '../../platform/context.ts'
import { loadSpanErrors } from '../../evaluations/spans/span-errors.ts'
import type { CauseKey } from '../causes.ts'
import { classifyRun } from './classify-run.ts'
import { createStepExplainer } from './failed-steps.ts'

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
