// The jobs of one build whose trials add up to a baseline.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadJob } from '../jobs/jobs.ts'
import { HAS_ALL_RUNS } from '../jobs/part.ts'
import { ORIGIN_PINS } from '../jobs/pins.ts'
import { HAS_COPIED_ANSWERS } from '../reuse/reusable-sql.ts'
import { toCell, type CellRow } from '../pairing/cells.ts'
import { selectOutcomeCells } from '../pairing/outcome-cells.ts'
import { toJobSide } from '../pairing/sides.ts'
import { isWorseThanRelease, looksLikeRepeat } from '../rounds/same-build.ts'
import { countFinishedRuns, type OutcomeCounts } from '../summaries/rates.ts'
import { parseSummary } from '../summaries/summary.ts'

const { sql } = Prisma

const MAX_POOLED_TRIALS = 100
/** Jobs that nobody named are added only up to these. More would sharpen nothing, and slow every comparison. */
const [ENOUGH_TRIALS, ENOUGH_RUNS] = [20, 50_000]
/** Errors count as failures, so a job with more of them than this would lower the bar. */
const MAX_UNGRADED_SHARE = 0.02

export const hasTooManyGaps = (counts: OutcomeCounts) =>
  (counts.errored + counts.unscored) / countFinishedRuns(counts) > MAX_UNGRADED_SHARE

/** Whether a completed top-up adds to the baseline that it was run for. */
function isTopUpCounted(job: EvaluationJob) {
  const paired = parseSummary(job)?.paired
  return paired !== undefined && !hasTooManyGaps(job) && !isWorseThanRelease(paired)
}

/** Newest first, the jobs that pinned the same, made their own calls, and gave none of their runs to `job`. */
async function loadRepeats(ctx: Context, job: EvaluationJob, until: Date | null) {
  const rows = await loadRows<{ id: string }>(
    ctx,
    sql`
    WITH RECURSIVE lineage AS (
      SELECT ${job.id}::uuid AS id UNION SELECT "sourceId" FROM lineage JOIN "EvaluationJob" USING (id) WHERE "sourceId" IS NOT NULL
    )
    SELECT j.id FROM "EvaluationJob" own JOIN "EvaluationJob" j ON j."agentVersionId" = own."agentVersionId"
      AND j."datasetVersionId" = own."datasetVersionId" AND j."promptVersionId" IS NOT DISTINCT FROM own."promptVersionId"
    WHERE own.id = ${job.id}::uuid AND ${HAS_ALL_RUNS} AND NOT ${HAS_COPIED_ANSWERS} AND j.id NOT IN (SELECT id FROM lineage)
      AND (j."topsUpId" IS NOT NULL OR ${until ? sql`j."completedAt" <= ${until}::timestamptz` : sql`false`})
      AND j.pins - ${ORIGIN_PINS}::text[] = own.pins - ${ORIGIN_PINS}::text[]
    ORDER BY j.id DESC LIMIT ${MAX_POOLED_TRIALS}`,
  )
  return Promise.all(rows.map(({ id }) => loadJob(ctx, id)))
}

export const sumTrials = (jobs: Pick<EvaluationJob, 'trials'>[]) => jobs.reduce((sum, { trials }) => sum + trials, 0)

async function pickEarlierJobs(ctx: Context, job: EvaluationJob, repeats: EvaluationJob[], until: Date) {
  const room = Math.min(ENOUGH_TRIALS, (ENOUGH_RUNS * job.trials) / job.planned)
  const earlier: EvaluationJob[] = []
  for (const other of repeats) {
    const isEarlier = (other.completedAt as Date) <= until && !(other.topsUpId && !isTopUpCounted(other))
    if (isEarlier && !hasTooManyGaps(other) && sumTrials([job, other, ...earlier]) <= room) earlier.push(other)
  }
  if (earlier.length === 0) return []
  const dataset = await loadVersion(ctx, job.datasetVersionId)
  const after = toJobSide(job, dataset)
  const rows = await Promise.all(
    earlier.map((other) => loadRows<CellRow>(ctx, selectOutcomeCells({ before: toJobSide(other, dataset), after }))),
  )
  return earlier.filter((_, index) => looksLikeRepeat(rows[index]?.map(toCell) ?? []))
}

/** The jobs that add to `job`: its repeats that completed by `until`, if that is given, and the top-ups of any of them. */
export async function loadBaselinePool(ctx: Context, job: EvaluationJob, until: Date | null) {
  const repeats = await loadRepeats(ctx, job, until)
  const pool = new Set([job, ...(until ? await pickEarlierJobs(ctx, job, repeats, until) : [])])
  for (const other of repeats.toReversed()) {
    const topsUpPool = [...pool].some(({ id }) => id === other.topsUpId)
    if (topsUpPool && isTopUpCounted(other) && sumTrials([...pool, other]) <= MAX_POOLED_TRIALS) pool.add(other)
  }
  return [...pool].slice(1)
}
