// The space that a project's rows take. Long values count as stored, which is compressed, and none is read.
import { Prisma } from '../../generated/prisma/client.ts'
import { batched } from '../platform/loaders.ts'
import { inBulk, tenantKey } from '../platform/request-queues.ts'

const { sql, raw } = Prisma

export type Storage = Record<'itemBytes' | 'runBytes' | 'spanBytes', number>

/** `fixed` stands for a row's header, its numbers and its entry in the index. */
function bytesIn(table: string, fixed: number, columns: string[], rows: Prisma.Sql) {
  const sizes = columns.map((column) => `coalesce(pg_column_size("${column}"), 0)`).join(' + ')
  return sql`(SELECT coalesce(sum(${raw(`${fixed}::int8 + ${sizes}`)}), 0)::float8 FROM ${raw(`"${table}"`)} WHERE ${rows})`
}

const ofJobs = sql`"jobId" = ANY (ARRAY(SELECT id FROM "EvaluationJob" WHERE "projectId" = p.id))`
const ofBaselines = sql`"baselineId" = ANY (ARRAY(SELECT id FROM "ImportedBaseline" WHERE "projectId" = p.id))`
const ofVersions = sql`"versionId" = ANY (ARRAY(
  SELECT v.id FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId" WHERE a."projectId" = p.id))`

const ANSWER = ['output', 'toolCalls', 'error', 'scores']
const ITEM = ['input', 'expected', 'columns']

export const loadStorage = batched((ctx, projectIds: readonly string[]) =>
  inBulk(
    ctx,
    tenantKey(ctx),
    async () => ctx.db.$queryRaw<Storage[]>`
    SELECT ${bytesIn('DatasetItem', 100, ['key', ...ITEM], ofVersions)} AS "itemBytes",
      ${bytesIn('Run', 150, ['prompt', 'reasoning', 'transcript', 'failedAttempts', ...ANSWER], ofJobs)}
        + ${bytesIn('ImportedRun', 180, [...ITEM, ...ANSWER], ofBaselines)} AS "runBytes",
      ${bytesIn('Span', 200, ['name', 'error', 'attributes', 'documents'], sql`"projectId" = p.id`)} AS "spanBytes"
    FROM unnest(${projectIds}::uuid[]) WITH ORDINALITY p(id, position) ORDER BY position`,
  ),
)
