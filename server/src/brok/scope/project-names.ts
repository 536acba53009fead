// The names that a question can use.
import type { Project } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { isJobVisibleSql } from '../../record/job-sql.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import type { NamedEntity } from '../language/names.ts'
import type { ProjectNames } from '../language/parse-question.ts'
import { MAX_RECENT_JOBS } from './jobs-in-scope.ts'

const loadNamedEntities = (ctx: Context, project: Project) => ctx.db.$queryRaw<NamedEntity[]>`
  SELECT lower(kind::text) || ':' || id AS id, name, slug FROM "Artifact" a
  WHERE "projectId" = ${project.id}::uuid AND "deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
  UNION ALL SELECT 'provider:' || id, name, slug FROM "Provider" WHERE "projectId" = ${project.id}::uuid ORDER BY id DESC`

/** The labels of agent versions that occur in a text. */
async function loadVersionLabels(ctx: Context, project: Project, text: string) {
  const rows = await ctx.db.$queryRaw<{ label: string }[]>`
    SELECT DISTINCT content ->> 'label' AS label FROM "Artifact" a JOIN "Version" v ON v."artifactId" = a.id
    WHERE a."projectId" = ${project.id}::uuid AND a.kind = 'AGENT' AND a."deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
      AND strpos(lower(${text}), lower(content ->> 'label')) > 0`
  return rows.map(({ label }) => label).filter(Boolean)
}

/** The labels of the newest jobs' metrics and checks. */
async function loadMetricLabels(ctx: Context, project: Project) {
  const rows = await ctx.db.$queryRaw<{ label: string }[]>`
    SELECT DISTINCT jsonb_path_query(pins, path) #>> '{}' AS label FROM (
      SELECT pins FROM "EvaluationJob" j WHERE "projectId" = ${project.id}::uuid AND ${isJobVisibleSql(ctx)}
      ORDER BY id DESC LIMIT ${MAX_RECENT_JOBS}) newest,
      unnest(ARRAY['$.profile.metrics[*].label', '$.profile.checks.keys[*].label']::jsonpath[]) path ORDER BY label`
  return rows.map(({ label }) => label)
}

export async function loadProjectNames(ctx: Context, project: Project, text: string): Promise<ProjectNames> {
  const [things, labels, metrics] = await Promise.all([
    loadNamedEntities(ctx, project),
    loadVersionLabels(ctx, project, text),
    loadMetricLabels(ctx, project),
  ])
  return { things, labels, metrics }
}
