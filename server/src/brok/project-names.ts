// The names that a question can use.
import type { Project } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { isVisible } from '../record/job-sql.ts'
import { visibleArtifactsSql } from '../versions/visible-sql.ts'
import type { Named } from './language/names.ts'
import type { Names } from './language/read-question.ts'
import { LOOK_BACK } from './jobs-in-scope.ts'

const thingsIn = (ctx: Context, project: Project) => ctx.db.$queryRaw<Named[]>`
  SELECT lower(kind::text) || ':' || id AS id, name, slug FROM "Artifact" a
  WHERE "projectId" = ${project.id}::uuid AND "deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
  UNION ALL SELECT 'provider:' || id, name, slug FROM "Provider" WHERE "projectId" = ${project.id}::uuid ORDER BY id DESC`

/** The labels of agent versions that occur in a text. */
async function labelsIn(ctx: Context, project: Project, text: string) {
  const rows = await ctx.db.$queryRaw<{ label: string }[]>`
    SELECT DISTINCT content ->> 'label' AS label FROM "Artifact" a JOIN "Version" v ON v."artifactId" = a.id
    WHERE a."projectId" = ${project.id}::uuid AND a.kind = 'AGENT' AND a."deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
      AND strpos(lower(${text}), lower(content ->> 'label')) > 0`
  return rows.map(({ label }) => label).filter(Boolean)
}

/** The labels of the newest jobs' metrics. */
async function metricsIn(ctx: Context, project: Project) {
  const rows = await ctx.db.$queryRaw<{ label: string }[]>`
    SELECT DISTINCT jsonb_path_query(pins, '$.profile.metrics[*].label') #>> '{}' AS label FROM (
      SELECT pins FROM "EvaluationJob" j WHERE "projectId" = ${project.id}::uuid AND ${isVisible(ctx)}
      ORDER BY id DESC LIMIT ${LOOK_BACK}) newest ORDER BY label`
  return rows.map(({ label }) => label)
}

export async function namesIn(ctx: Context, project: Project, text: string): Promise<Names> {
  const [things, labels, metrics] = await Promise.all([
    thingsIn(ctx, project),
    labelsIn(ctx, project, text),
    metricsIn(ctx, project),
  ])
  return { things, labels, metrics }
}
