import { Prisma } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'

const { sql } = Prisma

type Ids = Record<'artifacts' | 'versions' | 'baselines', string[]>

/** The project's datasets and baseline files, other than these, that have an input in common with these versions. */
export function findSharedInputs(db: Db, projectId: string | undefined, { artifacts, versions, baselines }: Ids) {
  const hash = sql`hashtextextended(coalesce(input, columns), 0)`
  const isShared = sql`${hash} IN (SELECT hash FROM given)`
  return db.$queryRaw<{ id: string; name: string }[]>`
    WITH given AS MATERIALIZED (SELECT DISTINCT ${hash} AS hash FROM "DatasetItem" WHERE "versionId" = ANY (${versions}::uuid[]))
    SELECT 'dataset:' || id AS id, name FROM "Artifact" WHERE id IN (
      SELECT "artifactId" FROM "Version" WHERE id IN (
        SELECT "versionId" FROM "DatasetItem" WHERE ${isShared} AND "versionId" = ANY (ARRAY(
          SELECT v.id FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId"
          WHERE a."projectId" = ${projectId}::uuid AND a."erasedAt" IS NULL AND a.id <> ALL (${artifacts}::uuid[])))))
    UNION ALL
    SELECT 'baseline:' || id, "fileName" FROM "ImportedBaseline" WHERE id IN (
      SELECT "baselineId" FROM "ImportedRun" WHERE ${isShared} AND "baselineId" = ANY (ARRAY(
        SELECT id FROM "ImportedBaseline" WHERE "projectId" = ${projectId}::uuid AND id <> ALL (${baselines}::uuid[]))))
    ORDER BY 1`
}
