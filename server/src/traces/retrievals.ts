import { runUuid } from '../evaluations/runs.ts'
import { batched } from '../platform/loaders.ts'

export interface Retrievals {
  count: number
  /** Over the retrievals that gave scores. */
  meanBestScore: number | null
  maxDocuments: number
  /** The `run:` id of the run whose retrieval scored lowest, or without scores, found the most. */
  exampleRunId: string
}

type Row = Omit<Retrievals, 'exampleRunId'> & { id: string; trials: number; sequence: number; trial: number }

/** The retrievals of a job's written runs, by the UUID of a job that the caller may see. Null if there are none. */
export const loadRetrievals = batched(async ({ db }, jobIds: readonly string[]): Promise<(Retrievals | null)[]> => {
  const rows = await db.$queryRaw<Row[]>`
    SELECT j.id, j.trials, found.* FROM "EvaluationJob" j, LATERAL (
      SELECT sequence, trial, (count(*) OVER ())::int AS count, avg("bestScore") OVER () AS "meanBestScore",
        max("documentCount") OVER () AS "maxDocuments"
      FROM "Span" s WHERE s."jobId" = j.id AND "documentCount" IS NOT NULL
        AND (SELECT true FROM "Run" r WHERE r."jobId" = j.id AND r.sequence = s.sequence AND r.trial = s.trial)
      ORDER BY "bestScore", "documentCount" DESC, sequence, trial LIMIT 1
    ) found WHERE j.id = ANY (${jobIds}::uuid[])`
  const byJob = new Map(rows.map((row) => [row.id, row]))
  return jobIds.map((id) => {
    const row = byJob.get(id)
    if (!row) return null
    const { count, meanBestScore, maxDocuments } = row
    return { count, meanBestScore, maxDocuments, exampleRunId: `run:${runUuid(row, row)}` }
  })
})
