// The runs of jobs that failed or errored: their items, and their cost.
import { Prisma } from '../../../generated/prisma/client.ts'
import { IDENTITY_HASHES } from '../../datasets/items/identity.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'

/** For each job of a list, its items' identities, which hold across dataset versions, cut to numbers. Null if it is erased. */
export const loadFailingItems = defineLoader(async ({ db }, lists: readonly string[][]) => {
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
        FROM (SELECT sequence, ${Prisma.raw(IDENTITY_HASHES)} FROM unnest(failing) s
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

/** In US dollars. Null if no such run has a cost. */
export const loadFailingCost = defineLoader(async ({ db }, jobIds: readonly string[]) => {
  const rows = await db.$queryRaw<{ costUsd: number | null }[]>`
    SELECT (
      SELECT (SELECT sum("costUsd")::float8 FROM "Run" WHERE "jobId" = j.id AND outcome IN ('FAILED', 'ERRORED'))
      FROM "EvaluationJob" j WHERE j.id = k.id AND j.failed + j.errored > 0 AND j."spentUsd" > 0) AS "costUsd"
    FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY k(id, place) ORDER BY place`
  return rows.map(({ costUsd }) => costUsd)
})
