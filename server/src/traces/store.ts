// Writes and reads traces by project and trace id. Which traces to keep, and whose they are, is for the caller to decide.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type { Span, Trace } from '../../generated/prisma/client.ts'
import type { Db } from '../platform/database/database.ts'
import { groupBy } from '../platform/graphql/loaders.ts'
import { FENCE } from '../platform/database/planner.ts'
import type { Attributes, SpanDocument } from './conventions.ts'
import { TRACE_LIMITS } from './limits.ts'
import type { ReportedSpan } from './otlp-spans.ts'
import { hasValidTimes, isOtlpId, toSpanRow, type SpanSecrets } from './span-row.ts'

export type TraceKey = Pick<Trace, 'projectId' | 'id'>

export type ReportedTrace = Omit<Trace, 'projectId' | 'hasLostSpans'> & { spans: ReportedSpan[] }

export type StoredSpan = Pick<
  Span,
  'spanId' | 'parentSpanId' | 'name' | 'startNanos' | 'endNanos' | 'error' | 'documentCount' | 'bestScore'
> & { attributes: Attributes; documents: SpanDocument[]; arrival?: number | null }

const PROBLEMS = {
  badId: 'rejected: ids must be 16 and 8 bytes, not all zero, and hex in JSON',
  badTime: 'rejected: a span needs a start, and an end that is not before it',
  overLimit: `rejected: a run keeps at most ${formatCount(TRACE_LIMITS.spansPerRun)}`,
  cut: 'kept with attributes or documents cut to size',
}

/** How many spans of one request had each problem. */
export type SpanProblems = Record<keyof typeof PROBLEMS, number>

export function toOtlpReply(problems: SpanProblems) {
  const errorMessage = Object.entries(PROBLEMS)
    .map(([problem, words]) => [problems[problem as keyof SpanProblems], words] as const)
    .flatMap(([number, words]) => (number > 0 ? `${pluralize(number, 'span')} ${words}.` : []))
    .join(' ')
  const rejectedSpans = String(problems.badId + problems.badTime + problems.overLimit)
  return errorMessage ? { partialSuccess: { rejectedSpans, errorMessage } } : {}
}

/** Gives each trace's id as a UUID. Spans with malformed ids are counted and left out. */
export function groupByTrace(spans: ReportedSpan[], problems: SpanProblems) {
  const valid = spans.filter(({ traceId, spanId }) => isOtlpId(traceId, 32) && isOtlpId(spanId, 16))
  problems.badId += spans.length - valid.length
  return [...groupBy(valid, ({ traceId }) => traceId)].map(([traceId, own]) => ({
    id: traceId.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    spans: own,
  }))
}

/** In the order of `traces`. */
async function loadSpanIds(db: Db, projectId: string, traces: ReportedTrace[]) {
  const rows = await db.$queryRaw<{ ids: string[] }[]>`
    SELECT ARRAY(SELECT "spanId" FROM "Span" WHERE "projectId" = ${projectId}::uuid AND "traceId" = t.id) AS ids
    FROM unnest(${traces.map(({ id }) => id)}::uuid[]) WITH ORDINALITY t(id, position) ORDER BY position`
  return rows.map(({ ids }) => ids)
}

/** Adds the spans that are new. Call it in a transaction, under a lock that keeps other writers of these traces out. */
export async function storeTraces(
  db: Db,
  projectId: string,
  traces: ReportedTrace[],
  secrets: SpanSecrets,
  problems: SpanProblems,
) {
  // A connection keeps its plan for checking a span's foreign key. One made while there were few traces would scan them
  // all for each span, until the table is next analyzed.
  await db.$executeRaw`SET LOCAL enable_seqscan = off`
  const storedIds = await loadSpanIds(db, projectId, traces)
  const lossy = new Set<string>()
  const rows = traces.flatMap(({ id: traceId, spans }, index) => {
    const ids = new Set(storedIds[index])
    return spans.flatMap((span) => {
      if (ids.has(span.spanId)) return []
      const problem = hasValidTimes(span) ? ids.size >= TRACE_LIMITS.spansPerRun && 'overLimit' : 'badTime'
      if (problem) {
        problems[problem]++
        lossy.add(traceId)
        return []
      }
      ids.add(span.spanId)
      const { row, wasCut } = toSpanRow(span, secrets)
      if (wasCut) problems.cut++
      return Object.assign(row, { traceId, arrival: ids.size - 1 })
    })
  })
  const traceRows = traces.map(({ id, jobId, sequence, trial }) => ({
    id,
    jobId,
    sequence,
    trial,
    hasLostSpans: lossy.has(id),
  }))
  await db.$executeRaw`
    WITH traces AS (
      INSERT INTO "Trace" ("projectId", id, "jobId", sequence, trial, "hasLostSpans")
      SELECT ${projectId}::uuid, id, "jobId", sequence, trial, "hasLostSpans"
      FROM jsonb_populate_recordset(NULL::"Trace", ${JSON.stringify(traceRows)}::jsonb)
      ON CONFLICT ("projectId", id) DO UPDATE SET "hasLostSpans" = true WHERE excluded."hasLostSpans"
    )
    INSERT INTO "Span" ("projectId", "traceId", "spanId", "parentSpanId", name, "startNanos", "endNanos", error,
      attributes, documents, "documentCount", "bestScore", arrival, size)
    SELECT ${projectId}::uuid, "traceId", "spanId", "parentSpanId", name, "startNanos", "endNanos", error,
      attributes, documents, "documentCount", "bestScore", arrival, size
    FROM jsonb_populate_recordset(NULL::"Span", ${JSON.stringify(rows)}::jsonb)`
}

/** In the order of `traces`. */
export async function loadTraceSpans(db: Db, traces: TraceKey[]): Promise<StoredSpan[][]> {
  const spans = await db.$queryRaw<(StoredSpan & { position: number })[]>`
    SELECT position::int, s.*
    FROM unnest(${traces.map(({ projectId }) => projectId)}::uuid[], ${traces.map(({ id }) => id)}::uuid[])
      WITH ORDINALITY t("projectId", id, position), LATERAL (
      SELECT "spanId", "parentSpanId", name, "startNanos", "endNanos", error, attributes, documents, "documentCount",
        "bestScore", arrival
      FROM "Span" WHERE "projectId" = t."projectId" AND "traceId" = t.id ${FENCE}) s`
  const byPosition = groupBy(spans, ({ position }) => position)
  return traces.map((_trace, index) => byPosition.get(index + 1) ?? [])
}
