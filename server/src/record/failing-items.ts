// The items that jobs failed on, in a form that holds across the versions of a dataset.
import { Prisma } from '../../generated/prisma/client.ts'
import { IDENTITY } from '../datasets/identity.ts'
import { batched } from '../platform/loaders.ts'

/** For each list of jobs, the identities of the items that failed or errored in each, cut to numbers. Null for an erased job. */
export const loadFailures = batched(async ({ db }, lists: readonly string[][]) => {
  const [{ jobs, versions }] = await db.$queryRaw<
    [{ jobs: [id: string, versionId: string, sequences: number[]][]; versions: Record<string, [number, number][]> }]
  >`
    WITH jobs AS MATERIALIZED (
      SELECT j.id, j."datasetVersionId" AS version,
        ARRAY(SELECT sequence FROM "Run" WHERE "jobId" = j.id AND outcome IN ('FAILED', 'ERRORED')) AS sequences
      FROM "EvaluationJob" j WHERE j.id = ANY (${[...new Set(lists.flat())]}::uuid[]) AND j."erasedAt" IS NULL
    ), versions AS (
      SELECT version, (
        SELECT json_agg(ARRAY[sequence, ('x' || left(replace(identity::text, '-', ''), 13))::bit(52)::int8])
        FROM (SELECT sequence, ${Prisma.raw(IDENTITY)} FROM unnest(failing) s
          JOIN "DatasetItem" ON "versionId" = version AND sequence = s) i) AS items
      FROM (
        SELECT version, array_agg(s) AS failing FROM (SELECT DISTINCT version, unnest(sequences) AS s FROM jobs) each GROUP BY 1) v
    )
    SELECT (SELECT coalesce(json_agg(json_build_array(id, version, sequences)), '[]') FROM jobs) AS jobs,
      (SELECT coalesce(json_object_agg(version, items), '{}') FROM versions) AS versions`
  const identities = new Map(Object.entries(versions).map(([id, items]) => [id, new Map(items)]))
  const failures = new Map(
    jobs.map(([id, versionId, sequences]) => {
      const identityAt = identities.get(versionId)
      return [id, new Set(sequences.map((sequence) => identityAt?.get(sequence)))]
    }),
  )
  return lists.map((ids) => ids.map((id) => failures.get(id) ?? null))
})

export function overlap(a: Set<unknown>, b: Set<unknown>): number {
  if (a.size > b.size) return overlap(b, a)
  let shared = 0
  for (const item of a) if (b.has(item)) shared++
  return shared
}
