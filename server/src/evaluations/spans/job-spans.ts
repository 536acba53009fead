// SQL for reading the spans of whole jobs.
import { Prisma } from '../../../generated/prisma/client.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { isCopiedSql } from '../runs/retried-runs.ts'

const { sql } = Prisma

/**
 * Adds each run's `outcome` and `errorClass` to `rows`, which are read for each job `o` and have a `sequence` and a
 * `trial`. Rows of unwritten runs are left out. As in `loadSpans`, a copied run has the trace of the call that gave its
 * answer: an earlier job's, unless that errored and was retried. A reused run's spans are left to the job that made it.
 */
const withRuns = (jobId: Prisma.Sql, rows: Prisma.Sql) => sql`
  WITH RECURSIVE origins AS (
    SELECT id, "projectId", false AS retried FROM "EvaluationJob" WHERE id = ${jobId}
    UNION ALL
    SELECT j."sourceId", j."projectId", retried OR j.derivation = 'RETRY_ERRORS'
    FROM origins o JOIN "EvaluationJob" j ON j.id = o.id WHERE j.derivation IN ('RESCORE', 'RETRY_ERRORS')
  )
  SELECT s.*, r.outcome, r."errorClass" FROM origins o, LATERAL (${rows} ${FENCE}) s,
    LATERAL (SELECT outcome, "errorClass" FROM "Run" WHERE "jobId" = ${jobId} AND sequence = s.sequence AND trial = s.trial LIMIT 1) r
  WHERE NOT o.retried
    OR (SELECT ${isCopiedSql} FROM "Run" WHERE "jobId" = o.id AND sequence = s.sequence AND trial = s.trial)`

/** The traces of a job's written runs. */
export const selectJobTraces = (jobId: Prisma.Sql) => withRuns(jobId, sql`SELECT * FROM "Trace" WHERE "jobId" = o.id`)

/** The spans of a trace `t`. */
export const TRACE_SPANS = sql`SELECT * FROM "Span" WHERE "projectId" = t."projectId" AND "traceId" = t.id ${FENCE}`

/**
 * Whether a span `s` is of a job `o`. The trace ids of its runs count up from its own id, so its spans are one range of
 * the index, which is quicker to search than each trace in turn.
 */
export const IS_SPAN_OF_JOB = sql`s."projectId" = o."projectId" AND s."traceId" > o.id
  AND s."traceId" <= (left(o.id::text, 28) || 'ffffffff')::uuid`

/** The `sequence` and `trial` of the run that a span `s` belongs to. */
export const RUN_OF_SPAN = sql`SELECT sequence, trial FROM "Trace" WHERE "projectId" = s."projectId" AND id = s."traceId" ${FENCE}`

/** The spans of a job's written runs that have an error. */
export const selectFailedSpans = (jobId: Prisma.Sql) =>
  withRuns(
    jobId,
    sql`SELECT s.*, t.* FROM "Span" s, LATERAL (${RUN_OF_SPAN}) t WHERE ${IS_SPAN_OF_JOB} AND error IS NOT NULL`,
  )

/** The first of these attributes that a span has. */
export const firstAttribute = (span: string, keys: string[]) =>
  Prisma.raw(`coalesce(${keys.map((key) => `${span}.attributes ->> '${key}'`).join(', ')})`)
