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
import type { PairedCounts } from '../pairing/pairing.ts'
import { poolSide } from '../pairing/pooled-side.ts'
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

const hasTooManyGaps = (counts: OutcomeCounts) =>
  (counts.errored + counts.unscored) / countFinishedRuns(counts) > MAX_UNGRADED_SHARE

/** Why a completed top-up does not add to the baseline that it was run for. Null if it does. */
export function findTopUpFault(counts: OutcomeCounts, paired: PairedCounts) {
  if (paired.isOvertaken) return 'OVERTAKEN'
  if (hasTooManyGaps(counts)) return 'GAPS'
  return isWorseThanRelease(paired) ? 'WORSE' : null
}

function isTopUpCounted(job: EvaluationJob) {
  const paired = parseSummary(job)?.paired
  return paired !== undefined && !findTopUpFault(job, paired)
}

/**
 * Newest first, the jobs that pinned the same, made their own calls, and gave none of their runs to `job`. One is earlier if it
 * completed by `until` and before `job` was first promoted. One that was gated against this very build came after a promotion.
 */
async function loadRepeats(ctx: Context, job: EvaluationJob, until: Date | null) {
  const rows = await loadRows<{ id: string; isEarlier: boolean }>(
    ctx,
    sql`
    WITH RECURSIVE lineage AS (
      SELECT ${job.id}::uuid AS id UNION SELECT "sourceId" FROM lineage JOIN "EvaluationJob" USING (id) WHERE "sourceId" IS NOT NULL
    )
    SELECT j.id, "isEarlier" FROM "EvaluationJob" own JOIN "EvaluationJob" j ON j."agentVersionId" = own."agentVersionId"
      AND j."datasetVersionId" = own."datasetVersionId" AND j."promptVersionId" IS NOT DISTINCT FROM own."promptVersionId",
      LATERAL (SELECT ${until !== null} AND j."completedAt" <= least(${until}::timestamptz,
          (SELECT min("createdAt") FROM "PointerMove" WHERE "artifactId" = own."agentId" AND "jobId" = own.id))
        AND NOT EXISTS (SELECT FROM "EvaluationJob" b WHERE b.id = j."baselineId" AND b."agentVersionId" = j."agentVersionId"
          AND b."promptVersionId" IS NOT DISTINCT FROM j."promptVersionId" AND b."modelOverride" IS NOT DISTINCT FROM j."modelOverride")
        AS "isEarlier") t
    WHERE own.id = ${job.id}::uuid AND ${HAS_ALL_RUNS} AND NOT ${HAS_COPIED_ANSWERS} AND j.id NOT IN (SELECT id FROM lineage)
      AND (j."topsUpId" IS NOT NULL OR "isEarlier") AND j.pins - ${ORIGIN_PINS}::text[] = own.pins - ${ORIGIN_PINS}::text[]
    ORDER BY j.id DESC LIMIT ${MAX_POOLED_TRIALS}`,
  )
  const jobs = await Promise.all(rows.map(({ id }) => loadJob(ctx, id)))
  return { topUps: jobs.filter(({ topsUpId }) => topsUpId), earlier: jobs.filter((_, index) => rows[index]?.isEarlier) }
}

export const sumTrials = (jobs: Pick<EvaluationJob, 'trials'>[]) => jobs.reduce((sum, { trials }) => sum + trials, 0)

/** Adds the top-ups of any job in the pool, and theirs. */
function addTopUps(jobs: EvaluationJob[], topUps: EvaluationJob[]) {
  const pool = new Set(jobs)
  for (const other of topUps.toReversed()) {
    const topsUpPool = [...pool].some(({ id }) => id === other.topsUpId)
    if (topsUpPool && isTopUpCounted(other) && sumTrials([...pool, other]) <= MAX_POOLED_TRIALS) pool.add(other)
  }
  return [...pool]
}

/** Those that look like repeats of `job`, taken together with its `topUps`. */
async function pickEarlierJobs(ctx: Context, job: EvaluationJob, topUps: EvaluationJob[], offered: EvaluationJob[]) {
  const room = Math.min(ENOUGH_TRIALS, (ENOUGH_RUNS * job.trials) / job.planned)
  const earlier: EvaluationJob[] = []
  for (const other of offered)
    if (!hasTooManyGaps(other) && sumTrials([job, other, ...topUps, ...earlier]) <= room) earlier.push(other)
  if (earlier.length === 0) return []
  const dataset = await loadVersion(ctx, job.datasetVersionId)
  const after = poolSide(toJobSide(job, dataset), topUps)
  const rows = await Promise.all(
    earlier.map((other) => loadRows<CellRow>(ctx, selectOutcomeCells({ before: toJobSide(other, dataset), after }))),
  )
  return earlier.filter((_, index) => looksLikeRepeat(rows[index]?.map(toCell) ?? []))
}

/** The jobs that add to `job`: its earlier repeats, if `until` is given, and the top-ups of any of them. */
export async function loadBaselinePool(ctx: Context, job: EvaluationJob, until: Date | null) {
  const { topUps, earlier } = await loadRepeats(ctx, job, until)
  const own = addTopUps([job], topUps).slice(1)
  return addTopUps([job, ...own, ...(await pickEarlierJobs(ctx, job, own, earlier))], topUps).slice(1)
}
