import { ForgeError } from '@broks-forge/sdk/errors'
import { describeTextLoss } from '../../platform/erased.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import type { Context } from '../../platform/context.ts'
import type { Db } from '../../platform/database/database.ts'
import { dropOtherCalls } from '../../traces/call-spans.ts'
import { loadTraceSpans, type TraceKey } from '../../traces/store.ts'
import type { RunRow } from '../runs/runs.ts'
import { isCopiedSql } from '../runs/retried-runs.ts'

const MAX_CHARACTERS = 100_000_000

type RunKey = Pick<RunRow, 'jobId' | 'sequence' | 'trial'>

const formatKey = ({ jobId, sequence, trial }: RunKey) => `${jobId} ${sequence} ${trial}`

export interface RunTrace extends TraceKey {
  hasLostSpans: boolean
  spanCount: number
  /** About how many characters its spans hold. */
  size: number
  /** Since its last span came. */
  idleMs: number
}

export type TracedRun = RunKey & { reusedFrom?: string | null | undefined }

/** In the order of `runs`. One that was copied or reused has the trace of the call that gave its answer. */
export async function loadRunTraces(db: Db, runs: readonly TracedRun[]): Promise<(RunTrace | undefined)[]> {
  const keys = new Map(
    runs.map(({ jobId, sequence, trial, reusedFrom }) => [
      formatKey({ jobId, sequence, trial }),
      { jobId, sequence, trial, reusedFrom },
    ]),
  )
  const traces = await db.$queryRaw<(RunKey & RunTrace)[]>`
    WITH RECURSIVE origins AS (
      SELECT "jobId", sequence, trial, "reusedFrom", "jobId" AS origin, 0 AS steps
      FROM json_to_recordset(${JSON.stringify([...keys.values()])}::json)
        AS k("jobId" uuid, sequence int, trial int, "reusedFrom" uuid)
      UNION ALL
      SELECT o."jobId", o.sequence, o.trial, NULL, j."sourceId", steps + 1 FROM origins o JOIN "EvaluationJob" j ON j.id = o.origin
      WHERE o."reusedFrom" IS NULL AND (j.derivation = 'RESCORE' OR j.derivation = 'RETRY_ERRORS' AND (
        SELECT ${isCopiedSql} FROM "Run" r WHERE r."jobId" = j."sourceId" AND r.sequence = o.sequence AND r.trial = o.trial))
    ), called AS (
      SELECT DISTINCT ON ("jobId", sequence, trial) * FROM origins ORDER BY "jobId", sequence, trial, steps DESC
    )
    SELECT c."jobId", c.sequence, c.trial, t.*, s.* FROM called c, LATERAL (
      SELECT "projectId", id, "hasLostSpans" FROM "Trace"
      WHERE c."reusedFrom" IS NULL AND "jobId" = c.origin AND sequence = c.sequence AND trial = c.trial
      UNION ALL SELECT "projectId", id, "hasLostSpans" FROM "Trace"
      WHERE "projectId" = (SELECT "projectId" FROM "EvaluationJob" WHERE id = c."jobId") AND id = c."reusedFrom" ${FENCE}
    ) t, LATERAL (
      SELECT count(*)::int AS "spanCount", coalesce(sum(size), 0)::float8 AS size,
        coalesce(extract(epoch FROM now() - max("createdAt")) * 1000, 0)::float8 AS "idleMs"
      FROM "Span" WHERE "projectId" = t."projectId" AND "traceId" = t.id) s`
  const byRun = new Map(traces.map((trace) => [formatKey(trace), trace]))
  return runs.map((run) => byRun.get(formatKey(run)))
}

/** With those of every attempt. */
export const loadRunTrace = defineLoader(async ({ db }, runs: readonly RunRow[]) => {
  const kept = runs.filter(({ job }) => !describeTextLoss(job))
  const found = await loadRunTraces(db, kept)
  const traces = [...new Set(found.flatMap((trace) => trace ?? []))]
  if (traces.length > 1 && traces.reduce((sum, { size }) => sum + size, 0) > MAX_CHARACTERS)
    throw new ForgeError('TOO_LARGE', 'The spans of these runs hold over 100 MB. Ask for fewer runs.')
  const spans = traces.length > 0 ? await loadTraceSpans(db, traces) : []
  const byTrace = new Map(traces.map((trace, index) => [trace, { id: trace.id, spans: spans[index] ?? [] }]))
  const byRun = new Map(kept.map((run, index) => [run, found[index] && byTrace.get(found[index])]))
  return runs.map((run) => byRun.get(run) ?? { id: '', spans: [] })
})

/** Of the calls whose answers a run kept. None for a run that made one call in all. */
const loadParentIds = defineLoader(async ({ db }, runs: readonly RunKey[]) => {
  const keys = runs.map(({ jobId, sequence, trial }, position) => ({ jobId, sequence, trial, position }))
  const rows = await db.$queryRaw<{ ids: string[] }[]>`
    SELECT ARRAY(
      SELECT id FROM "Run" r, json_array_elements(coalesce(transcript::json #> '{conversation,turns}', json_build_array(transcript::json))) turn,
        json_extract_path_text(turn, 'parentSpanId') id
      WHERE r."jobId" = k."jobId" AND r.sequence = k.sequence AND r.trial = k.trial AND id IS NOT NULL) AS ids
    FROM json_to_recordset(${JSON.stringify(keys)}::json) AS k("jobId" uuid, sequence int, trial int, position int)
    ORDER BY position`
  return rows.map(({ ids }) => ids)
})

/** Of a run that was answered, without the spans of attempts that failed or conversations that were restarted. */
export async function loadRunSpans(ctx: Context, run: RunRow) {
  const { id, spans } = await loadRunTrace(ctx, run)
  const parentIds = run.outcome === 'ERRORED' || spans.length === 0 ? [] : await loadParentIds(ctx, run)
  return parentIds.length > 0 ? dropOtherCalls(spans, id, parentIds) : spans
}
