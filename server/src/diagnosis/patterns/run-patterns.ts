// The patterns that only a job's failed runs can show. Nothing indexes those, so they are read only while they are few.
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { Prisma } from '../../../generated/prisma/client.ts'
import { HAS_TEXTS } from '../../evaluations/job-texts.ts'
import type { Context } from '../../platform/context.ts'
import { loadSpanErrors } from '../../evaluations/spans/span-errors.ts'
import { CAUSES } from '../causes.ts'
import { classifyRun, type TroubledRun } from '../root-cause/classify-run.ts'
import { withFailedSteps } from '../root-cause/failed-steps.ts'
import { troubledRunColumns } from '../root-cause/symptoms.ts'

const { sql } = Prisma

/** Over all jobs with a failed run: those runs, which are classed, and all their runs, which are scanned for them. */
export const RUN_BUDGET = { failed: 10_000, scanned: 200_000 }

type Row = [jobId: string, metrics: Metric[], runs: TroubledRun[] | null]

/** Each job that meets `scope` and has a failed run's text, with the patterns of its runs' causes. Null if over the budget. */
export async function runPatterns(ctx: Context, scope: Prisma.Sql) {
  const [{ rows }] = await ctx.db.$queryRaw<[{ rows: Row[] | null }]>`
    WITH failing AS MATERIALIZED (
      SELECT id, failed, passed + failed + errored + unscored AS runs FROM "EvaluationJob" j WHERE ${scope} AND j.failed > 0 AND ${HAS_TEXTS})
    SELECT CASE WHEN coalesce(sum(failed), 0) <= ${RUN_BUDGET.failed} AND coalesce(sum(runs), 0) <= ${RUN_BUDGET.scanned} THEN to_json(ARRAY(
      SELECT json_build_array(j.id, j.pins #> '{profile,metrics}', (SELECT json_agg(run) FROM (
        SELECT ${troubledRunColumns(sql`j."datasetVersionId"`, sql`j.trials > 1`)}
        FROM "Run" r WHERE "jobId" = j.id AND outcome = 'FAILED') run))
      FROM "EvaluationJob" j WHERE j.id = ANY (ARRAY(SELECT id FROM failing)))) END AS rows
    FROM failing`
  if (!rows) return null
  return Promise.all(
    rows.map(async ([jobId, metrics, runs]): Promise<[string, string[]]> => {
      const explain = withFailedSteps(await loadSpanErrors(ctx, jobId))
      return [
        jobId,
        [...new Set((runs ?? []).map((run) => CAUSES[explain(run, classifyRun(run, metrics)).cause].pattern))],
      ]
    }),
  )
}
