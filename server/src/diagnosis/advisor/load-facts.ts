// Loads what the advisors read, in the same few statements for one agent as for a thousand.
import { Prisma, type Artifact, type Version } from '../../../generated/prisma/client.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import { loadAllowedTargets } from '../../access/targets/targets.ts'
import { agentDetails } from '../../agents/agents.ts'
import { loadCurrentHealthCheck } from '../../agents/health/health.ts'
import { countFlips } from '../../evaluations/reads/flips.ts'
import { HAS_TEXTS } from '../../evaluations/jobs/job-texts.ts'
import { loadFailingCost } from '../../evaluations/reads/failing-items.ts'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { IS_SETTLED, isJobVisibleSql, OVERRIDES_MODEL, withoutIndex } from '../../record/job-sql.ts'
import { loadRetrievals } from '../../evaluations/spans/retrievals.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import { compact } from '../statements.ts'
import {
  HISTORY_JOBS,
  type AgentFacts,
  type AgentSetup,
  type JobFacts,
  type JobOutline,
  type RecentJob,
  type VersionFacts,
} from './facts.ts'
import { HAS_ALL_RUNS } from '../../evaluations/jobs/part.ts'
import { HAS_REUSED_ANSWERS } from '../../evaluations/reuse/reusable-sql.ts'

const { sql, raw } = Prisma

export interface AdviceSubject {
  projectId: string
  /** With neither of these, the whole project. The caller has checked that they may be seen. */
  agent?: Artifact | undefined
  promptVersion?: Version | undefined
  /** Of a project, only its active prompts. */
  isOfPrompts?: boolean
}

/** Advice on a job with reused answers would read them as a repeat that agreed, and their cost as spent. */
export const HAS_RUNS = sql`(${IS_SETTLED} AND NOT ${HAS_REUSED_ANSWERS} AND j.passed + j.failed + j.errored + j.unscored > 0)`

export const STOPPED_BY_RATE_LIMIT = sql`(j."stopCause" = 'TOLD_TO_WAIT' OR (j."stopCause" = 'NO_PROGRESS' AND j."stopReason" LIKE '%429%'))`

const IS_WHOLE = withoutIndex(sql`${HAS_ALL_RUNS} AND NOT ${HAS_REUSED_ANSWERS}`)

/** An `AgentSetup`, from a row of "Version". */
export const agentSetupSql = (version: string) =>
  raw(`(${version}.content - 'body' || jsonb_build_object('url', coalesce(${version}.content ->> 'url',
    (SELECT url FROM "Provider" WHERE id = substr(${version}.content ->> 'provider', 10)::uuid))))`)

const loadPrivateOrigins = async (ctx: Context, organizationId: string) =>
  (await loadAllowedTargets(ctx, organizationId)).flatMap((target) => ('origin' in target ? target.origin : []))

function loadVersions<Content>(ctx: Context, kind: 'agent' | 'prompt', condition: Prisma.Sql) {
  const toContent = kind === 'agent' ? agentSetupSql : (version: string) => raw(`${version}.content ->> 'template'`)
  return ctx.db.$queryRaw<VersionFacts<Content>[]>`
    SELECT v.id, v.number, ${toContent('v')} AS content,
      (SELECT json_build_object('number', p.number, 'content', ${toContent('p')}) FROM "Version" p
        WHERE p."artifactId" = v."artifactId" AND p.number = v.number - 1) AS previous,
      coalesce((SELECT (summary ->> 'scoredItems')::int FROM (
        SELECT id, summary FROM "EvaluationJob" j WHERE j.${raw(`"${kind}VersionId"`)} = v.id AND ${HAS_RUNS}
          AND ${kind === 'agent' ? sql`true` : isJobVisibleSql(ctx)} ${FENCE}) ran ORDER BY id DESC LIMIT 1), 0) AS items
    FROM "Version" v WHERE ${condition} ORDER BY v.id`
}

type Picked = Pick<RecentJob, 'id' | 'isInUse' | 'earlier' | 'jobsOnItems'> & {
  agentId: string
  rivals: string[]
}

/** A `JobOutline`, of a job `j` with its agent version `v`. */
const OUTLINE = sql`j.id, j."agentVersionId", v.number AS "agentVersionNumber", j."promptVersionId", j."datasetVersionId",
  j."profileVersionId", j.trials, j.pins #>> '{agent,model}' AS model,
  (j.summary ->> 'costUsd')::float8 / nullif((j.summary ->> 'runsWithCost')::int, 0) AS "costPerRunUsd"`

/** With and without a prompt are asked apart, since no index serves IS NOT DISTINCT FROM. */
const onSameItems = (prompt: Prisma.Sql) =>
  sql`SELECT * FROM "EvaluationJob" WHERE "datasetVersionId" = p."datasetVersionId" AND "promptVersionId" ${prompt}`

/** For each agent, the newest job of what is in use on each dataset, and its newest job of all if that tried something. */
function pickJobs(ctx: Context, agents: Artifact[]) {
  const agentIds = agents.map(({ id }) => id)
  const promoted = (versionId: string) =>
    raw(`((SELECT true FROM "PointerMove" WHERE "toVersionId" = ${versionId} LIMIT 1) IS TRUE)`)
  const withItsVersions = sql`"EvaluationJob" j,
    LATERAL (SELECT number, content FROM "Version" WHERE id = j."agentVersionId" ${FENCE}) v,
    LATERAL (SELECT "artifactId" AS id FROM "Version" WHERE id = j."datasetVersionId" ${FENCE}) dataset`
  return ctx.db.$queryRaw<Picked[]>`
    WITH in_use AS (
      SELECT a.id AS "agentId", newest.id FROM "Artifact" a, LATERAL (
        SELECT DISTINCT ON (dataset.id) j.id FROM ${withItsVersions}
        WHERE j."agentVersionId" = a."activeVersionId" AND ${HAS_RUNS} AND NOT ${OVERRIDES_MODEL}
          AND (j."promptVersionId" IS NULL OR ${promoted('j."promptVersionId"')})
          AND (SELECT status = 'ACTIVE' AND "deletedAt" IS NULL FROM "Artifact" WHERE id = dataset.id)
        ORDER BY dataset.id, j.id DESC) newest
      WHERE a.id = ANY (${agentIds}::uuid[])
    ), picked AS (
      SELECT id, true AS "isInUse" FROM in_use
      UNION ALL
      SELECT j.id, false FROM unnest(${agentIds}::uuid[]) a(id), LATERAL (
        SELECT id, "agentVersionId", "promptVersionId" FROM "EvaluationJob" j WHERE "agentId" = a.id AND ${HAS_RUNS}
        ORDER BY id DESC LIMIT 1) j
      WHERE NOT ${promoted('j."agentVersionId"')} OR (j."promptVersionId" IS NOT NULL AND NOT ${promoted('j."promptVersionId"')})
        OR a.id NOT IN (SELECT "agentId" FROM in_use)
    )
    SELECT p.id, p."agentId", picked."isInUse", alike.*,
      (SELECT coalesce(json_agg(outline ORDER BY id DESC), '[]') FROM (
        SELECT ${OUTLINE} FROM ${withItsVersions}
        WHERE j."agentId" = p."agentId" AND j.id < p.id AND dataset.id = p."datasetId" AND v.number <= p.number
          AND ${HAS_RUNS} AND ${withoutIndex(sql`j."sourceId" IS NULL`)} AND NOT ${OVERRIDES_MODEL}
        ORDER BY j.id DESC LIMIT ${HISTORY_JOBS}) outline) AS earlier
    FROM picked, LATERAL (
      SELECT j.*, v.number, dataset.id AS "datasetId", ${IS_WHOLE} AS "isWhole", j.pins -> 'agent' AS setup
      FROM ${withItsVersions} WHERE j.id = picked.id
    ) p, LATERAL (
      SELECT coalesce(sum(jobs), 0)::int AS "jobsOnItems",
        coalesce(array_agg(newest) FILTER (WHERE model <> p.setup ->> 'model'), '{}') AS rivals
      FROM (
        SELECT j.pins #>> '{agent,model}' AS model, count(*) AS jobs, max(j.id::text COLLATE "C") AS newest
        FROM (${onSameItems(sql`= p."promptVersionId"`)} UNION ALL ${onSameItems(sql`IS NULL AND p."promptVersionId" IS NULL`)}) j
        WHERE j."profileVersionId" IS NOT DISTINCT FROM p."profileVersionId" AND ${IS_WHOLE}
          AND p."isWhole" AND p.setup ->> 'model' IS NOT NULL AND (j."agentId" = p."agentId"
          -- Another agent is a fair rival only if both are nothing but a model.
          OR (p.setup ->> 'protocol' = 'MODEL' AND j.pins #>> '{agent,protocol}' = 'MODEL' AND ${isJobVisibleSql(ctx)}))
        GROUP BY 1) models
    ) alike ORDER BY p.id DESC`
}

async function loadJobFacts({ db }: Context, ids: string[]) {
  const [{ jobs }] = await db.$queryRaw<[{ jobs: JobFacts[] | null }]>`
    SELECT json_agg(facts) AS jobs FROM (
      SELECT ${OUTLINE}, j.retries, j.gate, NOT ${HAS_TEXTS} AS "hasLostTexts",
        json_build_object('hasCodeScorer', j.pins @> '{"profile": {"metrics": [{"type": "CODE"}]}}',
          'agent', CASE WHEN v.content ->> 'codeHash' IS NOT NULL THEN 'CODE'
            WHEN v.content ->> 'runOn' IS NOT NULL THEN 'LOCAL_URL' ELSE 'SERVER' END) AS callers,
        CASE WHEN ${STOPPED_BY_RATE_LIMIT} THEN j."stopReason" END AS "rateLimitStop",
        (SELECT coalesce(json_agg(json_build_object('type', m -> 'type', 'passed', m -> 'passed', 'failed', m -> 'failed',
            'threshold', pinned -> 'threshold') ORDER BY place), '[]')
          FROM jsonb_array_elements(j.summary -> 'metrics') WITH ORDINALITY metrics(m, place),
            jsonb_array_elements(j.pins #> '{profile,metrics}') pinned
          WHERE pinned -> 'label' = m -> 'label' AND coalesce(m -> 'notApplicable', '0') = '0' AND m ->> 'type' IN ('LATENCY', 'COST', 'TOKEN_COUNT')) AS ceilings,
        (SELECT name FROM "Artifact" WHERE id = (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId")) AS "datasetName",
        j.summary - 'paired' || '{"metrics": []}' AS summary
      FROM "EvaluationJob" j JOIN "Version" v ON v.id = j."agentVersionId"
      WHERE j.id = ANY (${[...new Set(ids)]}::uuid[]) AND j.summary IS NOT NULL) facts`
  return new Map(jobs?.map((job) => [job.id, job]))
}

const toPinsKey = (job: JobOutline) =>
  JSON.stringify([job.agentVersionId, job.promptVersionId, job.datasetVersionId, job.profileVersionId, job.model])

/** With one trial, randomness shows only beside the two jobs before that pinned the same. */
function findRepeatedJobs(job: JobFacts | undefined, earlier: JobOutline[]) {
  if (!job || job.trials > 1 || job.summary.failed === 0) return null
  const same = earlier.filter((other) => other.trials === job.trials && toPinsKey(other) === toPinsKey(job))
  return same.length > 0 ? [job, ...same.slice(0, 2)].map(({ id }) => id) : null
}

async function loadRecentJobs(ctx: Context, agents: Artifact[]) {
  const picked = await pickJobs(ctx, agents)
  const ids = picked.flatMap(({ id, rivals }) => [id, ...rivals])
  const [facts, retrievals, failingCosts] = await Promise.all([
    loadJobFacts(ctx, ids),
    Promise.all(picked.map(({ id }) => loadRetrievals(ctx, id))),
    Promise.all(picked.map(({ id }) => loadFailingCost(ctx, id))),
  ])
  const repeats = compact(picked.map(({ id, earlier }) => findRepeatedJobs(facts.get(id), earlier)))
  const flips = new Map((await countFlips(ctx.db, repeats)).map((counted) => [counted.jobIds[0], counted]))
  // A job that was resumed between the two statements has no summary, and is left out.
  const toFacts = (jobIds: string[]) => compact(jobIds.map((id) => facts.get(id)))
  const jobs = picked.flatMap(({ id, rivals, ...rest }, index) =>
    toFacts([id]).map((job) => ({
      rivals: toFacts(rivals),
      retrievals: retrievals[index] ?? null,
      failingCostUsd: failingCosts[index] ?? null,
      flips: flips.get(id) ?? null,
      ...job,
      ...rest,
    })),
  )
  return groupBy(jobs, ({ agentId }) => agentId)
}

async function loadAgents(ctx: Context, { projectId, agent }: AdviceSubject): Promise<AgentFacts[]> {
  const where = { ...visibleArtifacts(ctx), projectId, kind: 'AGENT', status: 'ACTIVE', deletedAt: null } as const
  const agents = agent ? [agent] : await ctx.db.artifact.findMany({ where, orderBy: { id: 'asc' } })
  const active = agents.map(({ activeVersionId }) => activeVersionId)
  const [versions, jobs, checks, privateOrigins] = await Promise.all([
    loadVersions<AgentSetup>(ctx, 'agent', sql`v.id = ANY (${active}::uuid[])`),
    loadRecentJobs(ctx, agents),
    Promise.all(agents.map((each) => loadCurrentHealthCheck(ctx, each))),
    loadProject(ctx, projectId).then(({ organizationId }) => loadPrivateOrigins(ctx, organizationId)),
  ])
  const byId = new Map(versions.map((version) => [version.id, version]))
  return agents.map((each, index) => ({
    id: each.id,
    version: byId.get(each.activeVersionId as string) as VersionFacts<AgentSetup>,
    capabilities: agentDetails(each).capabilities ?? [],
    metadata: agentDetails(each).metadata,
    health: checks[index] ?? null,
    privateOrigins,
    jobs: jobs.get(each.id) ?? [],
  }))
}

/** The active prompts, of the project or of the agent's jobs, and any candidate that an agent has just tried. */
function loadPrompts(ctx: Context, { projectId, agent }: AdviceSubject, agents: AgentFacts[]) {
  const jobs = agents.flatMap((each) => each.jobs)
  const listIds = (some: RecentJob[]) => compact(some.map(({ promptVersionId }) => promptVersionId))
  const ran = sql`id IN (SELECT "artifactId" FROM "Version" WHERE id = ANY (${listIds(jobs)}::uuid[]))`
  const active = sql`SELECT "activeVersionId" FROM "Artifact" WHERE "projectId" = ${projectId}::uuid AND kind = 'PROMPT'
    AND status = 'ACTIVE' AND "deletedAt" IS NULL AND ${agent ? ran : sql`true`}`
  const tried = listIds(jobs.filter(({ isInUse }) => !isInUse))
  return loadVersions<string>(ctx, 'prompt', sql`v.id = ANY (ARRAY(${active}) || ${tried}::uuid[])`)
}

export async function loadAdvisorFacts(ctx: Context, subject: AdviceSubject) {
  const { promptVersion } = subject
  if (promptVersion)
    return { agents: [], prompts: await loadVersions<string>(ctx, 'prompt', sql`v.id = ${promptVersion.id}::uuid`) }
  const agents = subject.isOfPrompts ? [] : await loadAgents(ctx, subject)
  return { agents, prompts: await loadPrompts(ctx, subject, agents) }
}
