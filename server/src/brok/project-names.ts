// The names that a question can use.
import type { Project } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { visibleArtifactsSql } from '../versions/visible-sql.ts'
import type { Named } from './language/names.ts'

export const thingsIn = (ctx: Context, project: Project) => ctx.db.$queryRaw<Named[]>`
  SELECT lower(kind::text) || ':' || id AS id, name, slug FROM "Artifact" a
  WHERE "projectId" = ${project.id}::uuid AND "deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
  UNION ALL SELECT 'provider:' || id, name, slug FROM "Provider" WHERE "projectId" = ${project.id}::uuid ORDER BY id DESC`

/** The labels of agent versions that occur in a text. */
export async function labelsIn(ctx: Context, project: Project, text: string) {
  const rows = await ctx.db.$queryRaw<{ label: string }[]>`
    SELECT DISTINCT content ->> 'label' AS label FROM "Artifact" a JOIN "Version" v ON v."artifactId" = a.id
    WHERE a."projectId" = ${project.id}::uuid AND a.kind = 'AGENT' AND a."deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
      AND strpos(lower(${text}), lower(content ->> 'label')) > 0`
  return rows.map(({ label }) => label).filter(Boolean)
}
