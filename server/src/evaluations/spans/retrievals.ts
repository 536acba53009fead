import { defineLoader } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { IS_SPAN_OF_JOB, RUN_OF_SPAN } from './job-spans.ts'

export interface Retrievals {
  count: number
  /** Over the retrievals that gave scores. */
  meanBestScore: number | null
  maxDocuments: number
  /** The `run:` id of the run whose retrieval scored lowest, or without scores, found the most. */
  exampleRunId: string
}

/** The retrievals of a job's written runs, by the UUID of a job that the caller may see. Null if there are none. */
export const loadRetrievals = defineLoader(async ({ db }, jobIds: readonly string[]) => {
  const rows = await db.$queryRaw<(Retrievals & { id: string })[]>`
    SELECT o.id, found.* FROM "EvaluationJob" o, LATERAL (
      SELECT 'run:' || "traceId" AS "exampleRunId", (count(*) OVER ())::int AS count, avg("bestScore") OVER () AS "meanBestScore",
        max("documentCount") OVER () AS "maxDocuments"
      FROM "Span" s WHERE ${IS_SPAN_OF_JOB} AND "documentCount" IS NOT NULL AND (passed + failed + errored + unscored = planned
        OR (SELECT true FROM (${RUN_OF_SPAN}) t, LATERAL (
          SELECT FROM "Run" WHERE "jobId" = o.id AND sequence = t.sequence AND trial = t.trial ${FENCE}) r))
      ORDER BY "bestScore", "documentCount" DESC, "traceId" LIMIT 1
    ) found WHERE o.id = ANY (${jobIds}::uuid[])`
  const byJob = new Map(rows.map(({ id, ...retrievals }) => [id, retrievals]))
  return jobIds.map((id) => byJob.get(id) ?? null)
})
