// The references between stored things, read for a few of them at a time. Every edge of the graph comes from here.
import { Prisma } from '../../../generated/prisma/client.ts'
import { visibleProjects } from '../../access/authorize.ts'
import type { Context } from '../../platform/context.ts'
import { parseUuid } from '../../platform/ids.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { isJobVisibleSql } from '../job-sql.ts'
import { modelId, parseModelId } from './models.ts'

const { sql, join } = Prisma

/** Up to this many evaluations get a node each. More share a crowd. */
export const MAX_SEPARATE_JOBS = 3

const parseUuids = (ids: string[], ...prefixes: string[]) =>
  ids.flatMap((id) => prefixes.flatMap((prefix) => parseUuid(prefix, id) ?? []))

const parseModelIds = (ids: string[]) => ids.flatMap((id) => parseModelId(id) ?? [])

/** The versions that name one of these providers, or the provider of one of these models. */
const usingProviders = (ids: string[]) => sql`ARRAY(SELECT "versionId" FROM "ProviderUse"
  WHERE "providerId" = ANY (${parseUuids([...ids, ...parseModelIds(ids).map(({ ownerId }) => ownerId)], 'provider')}::uuid[]))`

/** For the models that belong to no provider. */
const namingModels = (ids: string[], project: Prisma.Sql, name: Prisma.Sql) =>
  parseModelIds(ids).flatMap((model) => {
    const projectId = parseUuid('project', model.ownerId)
    return projectId ? sql`(${project} = ${projectId}::uuid AND ${name} = ${model.name})` : []
  })

const providerAndModelIds = (projectId: string, provider: string | null, name: string | null) => [
  ...(provider ? [provider] : []),
  ...(name ? [modelId({ ownerId: provider ?? `project:${projectId}`, name })] : []),
]

export interface AgentLink {
  agent: string
  /** The provider and the model of its active version. */
  uses: string[]
}

/** Of these agents, and of those that use these providers and models. Newest first. */
export async function loadAgentLinks(ctx: Context, ids: string[]): Promise<AgentLink[]> {
  const matches = [
    sql`a.id = ANY (${parseUuids(ids, 'agent')}::uuid[])`,
    sql`a."activeVersionId" = ANY (${usingProviders(ids)})`,
    ...namingModels(ids, sql`a."projectId"`, sql`v.content ->> 'model'`),
  ]
  const rows = await ctx.db.$queryRaw<
    (Record<'id' | 'projectId', string> & Record<'provider' | 'model', string | null>)[]
  >`
    SELECT a.id, a."projectId", 'provider:' || p.id AS provider, coalesce(v.content ->> 'model', p.model) AS model
    FROM "Artifact" a JOIN "Version" v ON v.id = a."activeVersionId"
      LEFT JOIN "ProviderUse" u ON u."versionId" = v.id LEFT JOIN "Provider" p ON p.id = u."providerId"
    WHERE a.kind = 'AGENT' AND a."deletedAt" IS NULL AND (${join(matches, ' OR ')}) AND ${visibleArtifactsSql(ctx, 'a')}
    ORDER BY a.id DESC`
  return rows.map(({ id, projectId, provider, model }) => ({
    agent: `agent:${id}`,
    uses: providerAndModelIds(projectId, provider, model),
  }))
}

/** Evaluations that have the same references. */
export interface JobGroup {
  key: string
  count: number
  /** The newest few, newest first. */
  jobs: string[]
  agent: string
  /** Its prompt and dataset, and the providers and models of its agent and its judges. */
  uses: string[]
  /** What it was read with, so that all its jobs can be read again. */
  asked: { ids: string[]; except: string | undefined }
}

interface JobGroupRow
  extends Record<'prompt' | 'provider' | 'model', string | null>, Record<'projectId' | 'agentId' | 'dataset', string> {
  judges: [provider: string, model: string][] | null
  count: number
  jobs: string[]
}

/** These evaluations, and those that refer to any of the other ids. Newest first. */
export async function loadJobGroups(ctx: Context, ids: string[], except?: string, most = MAX_SEPARATE_JOBS) {
  const versions = sql`ARRAY(SELECT id FROM "Version" WHERE "artifactId" = ANY (${parseUuids(ids, 'prompt', 'dataset')}::uuid[]))`
  const matches = [
    sql`j.id = ANY (${parseUuids(ids, 'evaluation')}::uuid[]) OR j."agentId" = ANY (${parseUuids(ids, 'agent')}::uuid[])`,
    sql`j."promptVersionId" = ANY (${versions}) OR j."datasetVersionId" = ANY (${versions})`,
    sql`j."agentVersionId" = ANY (${usingProviders(ids)}) OR j."profileVersionId" = ANY (${usingProviders(ids)})`,
    ...namingModels(ids, sql`j."projectId"`, sql`j.pins #>> '{agent,model}'`),
  ]
  const rows = await ctx.db.$queryRaw<JobGroupRow[]>`
    SELECT j."projectId", j."agentId", j.pins #>> '{agent,provider}' AS provider, j.pins #>> '{agent,model}' AS model,
      (SELECT 'prompt:' || "artifactId" FROM "Version" WHERE id = j."promptVersionId") AS prompt,
      (SELECT 'dataset:' || "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS dataset,
      (SELECT jsonb_agg(DISTINCT jsonb_build_array(metric -> 'provider', metric -> 'model'))
       FROM jsonb_path_query((j.pins #> '{profile,metrics}') || coalesce(j.pins #> '{profile,checks,judges}', '[]'),
         '$[*] ? (exists(@.provider))') metric) AS judges,
      count(*)::int, (array_agg('evaluation:' || j.id ORDER BY j.id DESC))[1:${most}::int] AS jobs
    FROM "EvaluationJob" j
    WHERE (${join(matches, ' OR ')}) AND j.id IS DISTINCT FROM ${parseUuid('evaluation', except ?? '')}::uuid AND ${isJobVisibleSql(ctx)}
    GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY max(j.id::text) DESC`
  const asked = { ids, except }
  return rows.map(({ projectId, agentId, prompt, dataset, provider, model, judges, count, jobs }): JobGroup => {
    const backings = [[provider, model] as const, ...(judges ?? [])].flatMap(([by, name]) =>
      providerAndModelIds(projectId, by, name),
    )
    const uses = [...new Set([...(prompt ? [prompt] : []), dataset, ...backings])]
    return { key: jobs[0] as string, count, jobs, agent: `agent:${agentId}`, uses, asked }
  })
}

export interface ChildIds {
  parent: string
  /** Of one kind, the most recently changed first. */
  ids: string[]
  count: number
}

export async function loadChildIds(ctx: Context, parents: string[], most: number): Promise<ChildIds[]> {
  const [organizationId] = parseUuids(parents, 'org')
  if (organizationId) {
    const where = { AND: [visibleProjects(ctx), { organizationId }] }
    const [projects, count] = await Promise.all([
      ctx.db.project.findMany({ where, orderBy: { id: 'desc' }, take: most }),
      ctx.db.project.count({ where }),
    ])
    return [{ parent: `org:${organizationId}`, ids: projects.map(({ id }) => `project:${id}`), count }]
  }
  const projectIds = parseUuids(parents, 'project')
  return ctx.db.$queryRaw<ChildIds[]>`
    SELECT 'project:' || "projectId" AS parent, count(*)::int, (array_agg(noun || ':' || id ORDER BY "updatedAt" DESC, id))[1:${most}::int] AS ids
    FROM (
      SELECT "projectId", lower(kind::text) AS noun, id, "updatedAt" FROM "Artifact" a
      WHERE "projectId" = ANY (${projectIds}::uuid[]) AND kind <> 'PROFILE' AND "deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')}
      UNION ALL
      SELECT "projectId", 'provider', id, "updatedAt" FROM "Provider" WHERE "projectId" = ANY (${projectIds}::uuid[])
    ) things GROUP BY "projectId", noun ORDER BY 1, noun`
}
