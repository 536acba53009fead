import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma, type Span } from '../../generated/prisma/client.ts'
import type { RunRow } from '../evaluations/runs.ts'
import { textLoss } from '../platform/erased.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import type { Attributes, RetrievedDocument } from './conventions.ts'

export type StoredSpan = Pick<
  Span,
  'spanId' | 'parentSpanId' | 'name' | 'startNanos' | 'endNanos' | 'error' | 'documentCount' | 'bestScore'
> & { attributes: Attributes; documents: RetrievedDocument[] }

const MAX_CHARACTERS = 100_000_000

type RunKey = Pick<RunRow, 'jobId' | 'sequence' | 'trial'>

const keyOf = ({ jobId, sequence, trial }: RunKey) => `${jobId} ${sequence} ${trial}`

/** A run that a re-score or a retry copied has the spans of the call that gave its answer. */
export const loadSpans = batched(async ({ db }, runs: readonly RunRow[]): Promise<StoredSpan[][]> => {
  const keys = new Map(
    runs
      .filter(({ job }) => !textLoss(job))
      .map(({ jobId, sequence, trial }) => [keyOf({ jobId, sequence, trial }), { jobId, sequence, trial }]),
  )
  const select = (columns: Prisma.Sql) => Prisma.sql`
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
    SELECT ${columns} FROM called c, LATERAL (
      SELECT * FROM "Span" WHERE "jobId" = c.origin AND sequence = c.sequence AND trial = c.trial OFFSET 0) s`
  const [{ size }] = await db.$queryRaw<[{ size: number | null }]>(select(Prisma.sql`sum(size)::float8 AS size`))
  if (size === null) return runs.map(() => [])
  if (size > MAX_CHARACTERS && keys.size > 1)
    throw new ForgeError('TOO_LARGE', 'The spans of these runs hold over 100 MB. Ask for fewer runs.')
  const spans = await db.$queryRaw<(StoredSpan & RunKey)[]>(
    select(Prisma.sql`c."jobId", c.sequence, c.trial, "spanId", "parentSpanId", name, "startNanos", "endNanos", error,
      attributes, documents, "documentCount", "bestScore"`),
  )
  const byRun = groupBy(spans, keyOf)
  return runs.map((run) => byRun.get(keyOf(run)) ?? [])
})
