// The runs that did not pass, with what it takes to tell why.
import type { Profile } from '@broks-forge/sdk/schema/metric'
import { Prisma, type EvaluationJob, type Run } from '../../../generated/prisma/client.ts'
import { COLUMNS_JSON } from '../../datasets/items/items.ts'
import type { Scores } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import type { ErrorClass } from '../../platform/network/failures.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import { HAS_TEXTS } from '../jobs/job-texts.ts'
import { parsePins } from '../jobs/pins.ts'
import { countFinishedRuns } from '../summaries/rates.ts'

const { sql, raw } = Prisma

const PAGE_ROWS = 2500
const TEXT_LENGTH = 2000
const CHECKS_LENGTH = 10_000

/** A run that did not pass, with the start of its texts. */
export interface UnpassedRun extends Pick<
  Run,
  'sequence' | 'trial' | 'outcome' | 'output' | 'error' | 'httpStatus' | 'finishReason'
> {
  errorClass: ErrorClass | null
  expected: string | null
  /** The text of its item's own checks, if it failed and they are short. */
  checks?: string | null
  scores: Scores
  hasToolCalls: boolean
  /** Another trial of its item passed. */
  isFlaky: boolean
}

/** The columns of a `UnpassedRun`, from a row `r` of "Run". The arguments are of its job. */
const unpassedRunColumns = (datasetVersionId: Prisma.Sql, hasTrials: Prisma.Sql, hasChecks: Prisma.Sql) => sql`
  sequence, trial, outcome, left(output, ${TEXT_LENGTH}::int) AS output, left(error, 300) AS error, "errorClass", "httpStatus",
  "finishReason", scores, coalesce("toolCalls", '[]') <> '[]' AS "hasToolCalls",
  ${hasTrials} AND (SELECT 1 FROM "Run" WHERE "jobId" = r."jobId" AND sequence = r.sequence AND outcome = 'PASSED' LIMIT 1) IS NOT NULL AS "isFlaky",
  CASE WHEN outcome = 'FAILED' THEN (SELECT left(expected, ${TEXT_LENGTH}::int) FROM "DatasetItem"
    WHERE "versionId" = ${datasetVersionId} AND sequence = r.sequence) END AS expected,
  CASE WHEN outcome = 'FAILED' AND ${hasChecks} THEN (SELECT checks FROM (
    SELECT ${COLUMNS_JSON} ->> (SELECT content #>> '{roles,checks}' FROM "Version" WHERE id = ${datasetVersionId}) AS checks
    FROM "DatasetItem" WHERE "versionId" = ${datasetVersionId} AND sequence = r.sequence) item
    WHERE length(checks) <= ${CHECKS_LENGTH}::int) END AS checks`

/** In pages, in dataset order. */
export async function* readUnpassedRuns(ctx: Context, job: EvaluationJob) {
  const columns = unpassedRunColumns(
    sql`${job.datasetVersionId}::uuid`,
    raw(String(job.trials > 1)),
    raw(String(parsePins(job).profile.checks !== undefined)),
  )
  let after = countFinishedRuns(job) > job.passed ? { sequence: 0, trial: 0 } : undefined
  while (after) {
    const runs: UnpassedRun[] = await loadJson(
      ctx,
      sql`SELECT coalesce(json_agg(page), '[]') FROM (
        SELECT ${columns} FROM "Run" r
        WHERE "jobId" = ${job.id}::uuid AND (sequence, trial) > (${after.sequence}::int, ${after.trial}::int) AND outcome <> 'PASSED'
        ORDER BY sequence, trial LIMIT ${PAGE_ROWS}) page`,
    )
    yield runs
    after = runs.length === PAGE_ROWS ? runs.at(-1) : undefined
  }
}

/** Over all jobs with a failed run: those runs, which are read, and all their runs, which are scanned for them. */
export const RUN_BUDGET = { failed: 10_000, scanned: 200_000 }

interface JobWithFailedRuns {
  jobId: string
  profile: Profile
  runs: UnpassedRun[]
}

/** Of each job `j` that meets `scope` and still has its texts. Null if they are over the budget. */
export async function loadFailedRunsOfJobs(ctx: Context, scope: Prisma.Sql) {
  const [{ jobs }] = await ctx.db.$queryRaw<[{ jobs: JobWithFailedRuns[] | null }]>`
    WITH failing AS MATERIALIZED (
      SELECT id, failed, passed + failed + errored + unscored AS runs FROM "EvaluationJob" j WHERE ${scope} AND j.failed > 0 AND ${HAS_TEXTS})
    SELECT CASE WHEN coalesce(sum(failed), 0) <= ${RUN_BUDGET.failed} AND coalesce(sum(runs), 0) <= ${RUN_BUDGET.scanned} THEN to_json(ARRAY(
      SELECT json_build_object('jobId', j.id, 'profile', j.pins -> 'profile', 'runs', (SELECT coalesce(json_agg(run), '[]') FROM (
        SELECT ${unpassedRunColumns(sql`j."datasetVersionId"`, sql`j.trials > 1`, sql`j.pins #> '{profile,checks}' IS NOT NULL`)}
        FROM "Run" r WHERE "jobId" = j.id AND outcome = 'FAILED') run))
      FROM "EvaluationJob" j WHERE j.id = ANY (ARRAY(SELECT id FROM failing)))) END AS jobs
    FROM failing`
  return jobs
}
