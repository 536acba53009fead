import { ForgeError } from '@broks-forge/sdk/errors'
import { describeTextLoss } from '../../platform/erased.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { loadTraceSpans, type StoredSpan, type TraceKey } from '../../traces/store.ts'
import type { RunRow } from '../runs/runs.ts'

const MAX_CHARACTERS = 100_000_000

type RunKey = Pick<RunRow, 'jobId' | 'sequence' | 'trial'>

const formatKey = ({ jobId, sequence, trial }: RunKey) => `${jobId} ${sequence} ${trial}`

/** A run that a re-score or a retry copied has the trace of the call that gave its answer. */
export const loadRunSpans = defineLoader(async ({ db }, runs: readonly RunRow[]): Promise<StoredSpan[][]> => {
  const keys = new Map(
    runs
      .filter(({ job }) => !describeTextLoss(job))
      .map(({ jobId, sequence, trial }) => [formatKey({ jobId, sequence, trial }), { jobId, sequence, trial }]),
  )
  const traces = await db.$queryRaw<(RunKey & TraceKey & { size: number })[]>`
    WITH RECURSIVE origins AS (
      SELECT "jobId", sequence, trial, "jobId" AS origin, 0 AS steps
      FROM json_to_recordset(${JSON.stringify([...keys.values()])}::json) AS k("jobId" uuid, sequence int, trial int)
      UNION ALL
      SELECT o."jobId", o.sequence, o.trial, j."sourceId", steps + 1 FROM origins o JOIN "EvaluationJob" j ON j.id = o.origin
      WHERE j.derivation = 'RESCORE' OR (
        SELECT outcome <> 'ERRORED' FROM "Run" r WHERE r."jobId" = j."sourceId" AND r.sequence = o.sequence AND r.trial = o.trial)
    ), called AS (
      SELECT DISTINCT ON ("jobId", sequence, trial) * FROM origins ORDER BY "jobId", sequence, trial, steps DESC
    )
    SELECT c."jobId", c.sequence, c.trial, t.*,
      (SELECT coalesce(sum(size), 0)::float8 FROM "Span" WHERE "projectId" = t."projectId" AND "traceId" = t.id) AS size
    FROM called c, LATERAL (
      SELECT "projectId", id FROM "Trace" WHERE "jobId" = c.origin AND sequence = c.sequence AND trial = c.trial ${FENCE}) t`
  if (keys.size > 1 && traces.reduce((sum, { size }) => sum + size, 0) > MAX_CHARACTERS)
    throw new ForgeError('TOO_LARGE', 'The spans of these runs hold over 100 MB. Ask for fewer runs.')
  const spans = traces.length > 0 ? await loadTraceSpans(db, traces) : []
  const byRun = new Map(traces.map((trace, index) => [formatKey(trace), spans[index]]))
  return runs.map((run) => byRun.get(formatKey(run)) ?? [])
})
