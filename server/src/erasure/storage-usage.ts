// The space that a project's rows take. Long values count as stored, which is compressed, and none is read.
import { Prisma } from '../../generated/prisma/client.ts'
import { runBytesSql } from '../evaluations/reads/run-bytes.ts'
import { defineLoader } from '../platform/graphql/loaders.ts'
import { inBulkQueue, tenantKey } from '../platform/concurrency/request-queues.ts'
import { sumBytesSql } from '../platform/database/stored-bytes.ts'

const { sql } = Prisma

export type StorageUsage = Record<'itemBytes' | 'fileBytes' | 'runBytes' | 'spanBytes', number>

const IN_PROJECT_VERSIONS = sql`"versionId" = ANY (ARRAY(
  SELECT v.id FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId" WHERE a."projectId" = p.id))`

export const loadStorageUsage = defineLoader((ctx, projectIds: readonly string[]) =>
  inBulkQueue(
    ctx,
    tenantKey(ctx),
    async () => ctx.db.$queryRaw<StorageUsage[]>`
    SELECT ${sumBytesSql('DatasetItem', 100, ['key', 'input', 'expected', 'columns'], IN_PROJECT_VERSIONS)} AS "itemBytes",
      ${sumBytesSql('Attachment', 200, ['content'], sql`"projectId" = p.id`)} AS "fileBytes",
      ${runBytesSql(sql`p.id`)} AS "runBytes",
      ${sumBytesSql('Span', 200, ['name', 'error', 'attributes', 'documents'], sql`"projectId" = p.id`)} AS "spanBytes"
    FROM unnest(${projectIds}::uuid[]) WITH ORDINALITY p(id, position) ORDER BY position`,
  ),
)
