// The errors in a job's spans, and how many of its failing and passing runs have each.
import { Prisma } from '../../../generated/prisma/client.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { TOOL_NAMES, type Attributes } from '../../traces/conventions.ts'
import { firstAttribute, selectFailedSpans, selectJobTraces, TRACE_SPANS } from './job-spans.ts'

const { sql, raw } = Prisma

const MAX_ERRORS = 20
const KIND_KEYS = [
  'gen_ai.operation.name',
  'openinference.span.kind',
  'ai.operationId',
  'traceloop.span.kind',
  'gen_ai.request.model',
]

/** One step failing with one message, whatever numbers and ids are in it. */
export interface SpanError {
  name: string
  tool: string | null
  /** Those that give its kind. */
  attributes: Attributes
  /** One of its messages. */
  error: string
  failing: [sequence: number, trial: number][]
  passing: number
}

export interface SpanErrors {
  /** The runs that have any span. Nothing is known of the others. */
  traced: { failing: number; passing: number }
  errors: SpanError[]
}

/** After any other error, such as a timeout, a failed span is as likely its effect as its cause. */
const IS_FAILING = sql`(outcome = 'FAILED' OR "errorClass" = 'SERVER_ERROR')`

const errorPatternSql = (span: string) => raw(`regexp_replace(left(${span}.error, 200), '[\\w-]*\\d[\\w-]*', '#', 'g')`)

/** Of a span `s` that failed: its step did not work when it was tried again. */
const IS_UNRECOVERED = sql`(
  SELECT true FROM "Span" later WHERE later."projectId" = s."projectId" AND later."traceId" = s."traceId"
    AND later.error IS NULL AND later.name = s.name AND later."startNanos" >= s."endNanos"
    AND ${firstAttribute('later', TOOL_NAMES)} IS NOT DISTINCT FROM ${firstAttribute('s', TOOL_NAMES)} LIMIT 1) IS NULL`

/** The runs that meet a condition and have any span. */
const countTraced = (jobId: string, condition: Prisma.Sql) => sql`
  SELECT count(DISTINCT (sequence, trial)) FILTER (WHERE EXISTS (${TRACE_SPANS}))
  FROM (${selectJobTraces(raw(jobId))}) t WHERE ${condition}`

const selectUnrecoveredErrors = (jobId: string) => sql`
  SELECT sequence, trial, outcome, "errorClass", name, ${firstAttribute('s', TOOL_NAMES)} AS tool, ${errorPatternSql('s')} AS pattern,
    left(error, 300) AS error,
    jsonb_strip_nulls(jsonb_build_object(${raw(KIND_KEYS.map((key) => `'${key}', attributes -> '${key}'`).join(', '))}))::text AS kind
  FROM (${selectFailedSpans(raw(jobId))}) s WHERE ${IS_UNRECOVERED}`

/**
 * By the UUID of a job that the caller may see. Null if no failing run has a failed span. Where no run passed, the
 * passing runs are those of the agent's last job that had some.
 */
export const loadSpanErrors = defineLoader(async ({ db }, jobIds: readonly string[]) => {
  const rows = await db.$queryRaw<{ found: SpanErrors | null }[]>`
    SELECT (
      WITH errors AS MATERIALIZED (
        SELECT name, tool, pattern, min(error) AS error, min(kind)::json AS attributes,
          jsonb_agg(DISTINCT jsonb_build_array(sequence, trial)) AS failing
        FROM (${selectUnrecoveredErrors('job.id')}) lasting WHERE ${IS_FAILING}
        GROUP BY 1, 2, 3 ORDER BY count(DISTINCT (sequence, trial)) DESC, 1, 2, 3 LIMIT ${MAX_ERRORS}
      ), harmless AS MATERIALIZED (
        SELECT name, tool, pattern, count(DISTINCT (sequence, trial)) AS runs
        FROM (${selectUnrecoveredErrors('job.control')}) lasting WHERE outcome = 'PASSED' GROUP BY 1, 2, 3
      )
      SELECT json_build_object(
        'traced', json_build_object('failing', (${countTraced('job.id', IS_FAILING)}),
          'passing', (${countTraced('job.control', sql`outcome = 'PASSED'`)})),
        'errors', json_agg(json_build_object('name', name, 'tool', tool, 'attributes', attributes, 'error', error,
          'failing', failing, 'passing', coalesce((SELECT runs FROM harmless h
            WHERE (h.name, h.tool, h.pattern) IS NOT DISTINCT FROM (e.name, e.tool, e.pattern)), 0))))
      FROM errors e HAVING count(*) > 0
    ) AS found FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY wanted(id, position), LATERAL (
      SELECT id, CASE WHEN passed > 0 THEN id ELSE (
        SELECT id FROM "EvaluationJob" WHERE "agentId" = j."agentId" AND id < j.id AND passed > 0 ORDER BY id DESC LIMIT 1) END AS control
      FROM "EvaluationJob" j WHERE id = wanted.id ${FENCE}
    ) job ORDER BY position`
  return rows.map(({ found }) => found)
})
