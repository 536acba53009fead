// The space that a project's rows take. Long values count as stored, which is compressed, and none is read.
import { Prisma } from '../../generated/prisma/client.ts'
import { runBytesSql } from '../evaluations/reads/run-bytes.ts'
import { batched } from '../platform/loaders.ts'
import { inBulk, tenantKey } from '../platform/request-queues.ts'
import { sumBytesSql } from '../platform/stored-bytes.ts'

const { sql } = Prisma

export type Storage = Record<'itemBytes' | 'runBytes' | 'spanBytes', number>

const ofVersions = sql`"versionId" = ANY (ARRAY(
  SELECT v.id FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId" WHERE a."projectId" = p.id))`

export const loadStorage = batched((ctx, projectIds: readonly string[]) =>
  inBulk(
    ctx,
    tenantKey(ctx),
    async () => ctx.db.$queryRaw<Storage[]>`
    SELECT ${sumBytesSql('DatasetItem', 100, ['key', 'input', 'expected', 'columns'], ofVersions)} AS "itemBytes",
      ${runBytesSql(sql`p.id`)} AS "runBytes",
      ${sumBytesSql('Span', 200, ['name', 'error', 'attributes', 'documents'], sql`"projectId" = p.id`)} AS "spanBytes"
    FROM unnest(${projectIds}::uuid[]) WITH ORDINALITY p(id, position) ORDER BY position`,
  ),
)
