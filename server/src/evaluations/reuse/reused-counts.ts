// What a job's summary says of the answers and grades that it reused.
import * as z from 'zod'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from '../jobs/pins.ts'

const [number, numberOrNull] = [z.number(), z.number().nullable()]

export const reusedCountsSchema = z.object({
  answers: number,
  grades: number,
  /** Those that had any. */
  gradesByLabel: z.record(z.string(), number),
  /** The summary's figures over the runs that were not reused, which is all that the job adds to any total. */
  own: z.object({
    passed: number,
    failed: number,
    errored: number,
    unscored: number,
    scoredItems: number,
    runsWithLatency: number,
    latencyMs: z.object({ mean: numberOrNull }),
    runsWithTokens: number,
    inputTokens: numberOrNull,
    outputTokens: numberOrNull,
    runsWithCost: number,
    costUsd: numberOrNull,
    simulatorCostUsd: numberOrNull,
  }),
})

export type ReusedCounts = z.output<typeof reusedCountsSchema>

/** A JSON object to add to the summary. It is empty for a job that can have reused nothing. */
export function reusedCountsSql(job: Pick<EvaluationJob, 'id' | 'pins'>) {
  const { hasReusedAnswers, keepsGrades } = parsePins(job)
  if (!hasReusedAnswers && !keepsGrades) return Prisma.sql`'{}'::jsonb`
  const runs = Prisma.sql`"Run" WHERE "jobId" = ${job.id}::uuid`
  return Prisma.sql`(
    WITH grades AS (
      SELECT key, count(*) FROM (SELECT scores FROM ${runs}) r, jsonb_each(scores) WHERE value -> 'reused' = 'true' GROUP BY key
    ), own AS (
      SELECT count(*) FILTER (WHERE outcome = 'PASSED') AS passed, count(*) FILTER (WHERE outcome = 'FAILED') AS failed,
        count(*) FILTER (WHERE outcome = 'ERRORED') AS errored, count(*) FILTER (WHERE outcome = 'UNSCORED') AS unscored,
        count(DISTINCT sequence) FILTER (WHERE outcome <> 'UNSCORED') AS "scoredItems",
        count("latencyMs") FILTER (WHERE outcome <> 'ERRORED') AS "runsWithLatency",
        json_build_object('mean', avg("latencyMs") FILTER (WHERE outcome <> 'ERRORED')) AS "latencyMs",
        count(coalesce("inputTokens", "outputTokens")) AS "runsWithTokens",
        sum("inputTokens") AS "inputTokens", sum("outputTokens") AS "outputTokens",
        sum("simulatorCostUsd")::float8 AS "simulatorCostUsd"
      FROM ${runs} AND "reusedFrom" IS NULL
    ), paid AS (
      SELECT sum("costUsd")::float8 AS "costUsd", count("costUsd") AS "runsWithCost" FROM (
        SELECT "costUsd" FROM ${runs} AND "reusedFrom" IS NULL UNION ALL
        SELECT "costUsd" FROM "UngradedRun" WHERE "jobId" = ${job.id}::uuid AND run::json ->> 'reusedFrom' IS NULL) answers
    )
    SELECT jsonb_build_object('reused', jsonb_build_object(
      'answers', (SELECT count("reusedFrom") FROM ${runs}), 'own', to_jsonb(own) || to_jsonb(paid),
      'grades', (SELECT coalesce(sum(count), 0) FROM grades),
      'gradesByLabel', (SELECT coalesce(jsonb_object_agg(key, count), '{}') FROM grades)))
    FROM own, paid)`
}
