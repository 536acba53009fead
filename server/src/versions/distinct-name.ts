// No name can be given twice, but an older release let a rename do so.
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { defineLoader } from '../platform/graphql/loaders.ts'
import { visibleArtifactsSql } from './visible-sql.ts'

const loadSharesName = defineLoader(async (ctx, artifacts: readonly Artifact[]) => {
  const projectIds = [...new Set(artifacts.map(({ projectId }) => projectId))]
  const rows = await ctx.db.$queryRaw<{ id: string }[]>`
    SELECT unnest(array_agg(a.id)) AS id FROM "Artifact" a
    WHERE a."projectId" = ANY (${projectIds}::uuid[]) AND a."deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
    GROUP BY a."projectId", a.kind, lower(a.name) HAVING count(*) > 1`
  const shared = new Set(rows.map(({ id }) => id))
  return artifacts.map(({ id }) => shared.has(id))
})

export const loadDistinctName = async (ctx: Context, artifact: Artifact) =>
  (await loadSharesName(ctx, artifact)) ? `${artifact.name} (${artifact.slug})` : artifact.name
