// An upload that was never used, as after a failed import, names no project. It is matched by its sender and its first bytes.
import { Prisma } from '../../generated/prisma/client.ts'
import type { Db } from '../platform/database/database.ts'
import { FENCE } from '../platform/database/planner.ts'
import type { ErasureScope } from './scope.ts'

const { sql } = Prisma

const FIRST_ITEMS = 3

/** Text that CSV, JSON and YAML all write as it is, and long enough not to match by chance. */
const PLAIN_TEXT = `[^"'\\\\[:cntrl:]]{8,200}`

/** A locked upload is skipped: it is being read by an import, which may be waiting for this transaction. */
export async function deleteUnusedUploads(db: Db, organizationId: string, { projects, versions, jobs }: ErasureScope) {
  const holds = (text: Prisma.Sql) => sql`position(convert_to(${text}, 'UTF8') IN start.bytes) > 0`
  await db.$executeRaw`
    WITH senders AS (
      SELECT 'user:' || "userId" AS actor, false AS goes FROM "Membership" WHERE "organizationId" = ${organizationId}::uuid
      UNION ALL SELECT 'api-key:' || k.id, p.id = ANY (${projects}::uuid[])
      FROM "ApiKey" k JOIN "Project" p ON p.id = k."projectId" WHERE p."organizationId" = ${organizationId}::uuid
    ), inputs AS MATERIALIZED (
      SELECT "versionId", substring(left(coalesce(input, columns), 2000) FROM ${PLAIN_TEXT}::text) AS text FROM "DatasetItem"
      WHERE "versionId" = ANY (${versions}::uuid[]) AND sequence <= ${FIRST_ITEMS}
    )
    DELETE FROM "Upload" WHERE id IN (SELECT u.id FROM "Upload" u JOIN senders ON actor = u."createdBy" WHERE goes
      OR u.sha256 IN (SELECT sha256 FROM "AttachmentUse" WHERE "versionId" = ANY (${versions}::uuid[])) OR EXISTS (
      SELECT FROM (SELECT bytes || '' AS bytes FROM "UploadChunk" WHERE "uploadId" = u.id AND number = 0 ${FENCE}) start
      WHERE EXISTS (SELECT FROM inputs GROUP BY "versionId" HAVING bool_and(${holds(sql`text`)}))
        OR EXISTS (SELECT FROM unnest(${jobs}::text[]) job WHERE ${holds(sql`job`)}))
      FOR UPDATE OF u SKIP LOCKED)`
}
