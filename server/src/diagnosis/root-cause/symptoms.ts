// Counts, over every run of a job, the ways in which runs went wrong.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { pinsOf } from '../../evaluations/pins.ts'
import { totalOf } from '../../evaluations/rates.ts'
import { runUuid } from '../../evaluations/runs.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/loaders.ts'
import { loadSpanErrors } from '../../evaluations/spans/span-errors.ts'
import type { CauseKey } from '../causes.ts'
import { classifyRun, type TroubledRun } from './classify-run.ts'
import { withFailedSteps } from './failed-steps.ts'

const PAGE_ROWS = 2500
const TEXT_LENGTH = 2000
const EXAMPLES = 3
/** Messages that each hold an id of their own must not fill the memory. */
const MOST_DETAILS = 100

export interface SymptomCount {
  runs: number
  /** Of those, the runs of items that regressed. */
  regressed: number
  details: Map<string, number>
  /** Run ids, those of regressed items first. */
  examples: string[]
}

export type Symptoms = Map<CauseKey, SymptomCount>

/** The columns of a `TroubledRun`, from a row `r` of "Run". The arguments are of its job. */
export const troubledRunColumns = (datasetVersionId: Prisma.Sql, hasTrials: Prisma.Sql) => Prisma.sql`
  sequence, trial, outcome, left(output, ${TEXT_LENGTH}::int) AS output, left(error, 300) AS error, "errorClass", "httpStatus",
  "finishReason", scores, coalesce("toolCalls", '[]') <> '[]' AS "hasToolCalls",
  ${hasTrials} AND (SELECT 1 FROM "Run" WHERE "jobId" = r."jobId" AND sequence = r.sequence AND outcome = 'PASSED' LIMIT 1) IS NOT NULL AS "isFlaky",
  CASE WHEN outcome = 'FAILED' THEN (SELECT left(expected, ${TEXT_LENGTH}::int) FROM "DatasetItem"
    WHERE "versionId" = ${datasetVersionId} AND sequence = r.sequence) END AS expected`

function pageAfter(job: EvaluationJob, { sequence, trial }: { sequence: number; trial: number }) {
  return Prisma.sql`SELECT json_agg(page) FROM (
    SELECT ${troubledRunColumns(Prisma.sql`${job.datasetVersionId}::uuid`, Prisma.raw(String(job.trials > 1)))}
    FROM "Run" r WHERE "jobId" = ${job.id}::uuid AND (sequence, trial) > (${sequence}::int, ${trial}::int) AND outcome <> 'PASSED'
    ORDER BY sequence, trial LIMIT ${PAGE_ROWS}) page`
}

/** `regressed` holds the sequences of the items that regressed. Without `readsSpans`, runs are counted as they look from outside. */
export async function symptomsOf(
  ctx: Context,
  job: EvaluationJob,
  regressed: ReadonlySet<number>,
  { readsSpans = true } = {},
) {
  const symptoms: Symptoms = new Map()
  const { metrics } = pinsOf(job).profile
  const explain = withFailedSteps(readsSpans && job.failed + job.errored > 0 ? await loadSpanErrors(ctx, job.id) : null)
  let after = totalOf(job) > job.passed ? { sequence: 0, trial: 0 } : undefined
  while (after) {
    const runs: TroubledRun[] = (await loadJson<TroubledRun[] | null>(ctx, pageAfter(job, after))) ?? []
    for (const run of runs) {
      const { cause, detail } = explain(run, classifyRun(run, metrics))
      const counted: SymptomCount = symptoms.get(cause) ?? { runs: 0, regressed: 0, details: new Map(), examples: [] }
      symptoms.set(cause, counted)
      const { details, examples } = counted
      if (details.has(detail) || details.size < MOST_DETAILS) details.set(detail, (details.get(detail) ?? 0) + 1)
      const place = regressed.has(run.sequence) ? counted.regressed++ : counted.runs
      if (place < EXAMPLES)
        counted.examples = examples.toSpliced(place, 0, `run:${runUuid(job, run)}`).slice(0, EXAMPLES)
      counted.runs++
    }
    after = runs.length === PAGE_ROWS ? runs.at(-1) : undefined
  }
  return symptoms
}
