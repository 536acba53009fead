// Which of the caller's ended jobs show which patterns. It reads summaries and versions, and never a run.
import { Prisma } from '../../../generated/prisma/client.ts'
import { requireProject } from '../../access/projects.ts'
import { differencesOf, effectOf } from '../../comparisons/verdict.ts'
import type { Cell } from '../../evaluations/cells.ts'
import { DEFAULT_MARGIN } from '../../evaluations/job-schema.ts'
import type { Context } from '../../platform/context.ts'
import { batchedBy, groupBy } from '../../platform/loaders.ts'
import { sumsOf } from '../../statistics/differences.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { endpointFaults } from '../advisor/agent-advisor.ts'
import { jumpedFrom } from '../advisor/cost-advisor.ts'
import { HISTORY, type AgentFacts, type AgentSetup } from '../advisor/facts.ts'
import { present, type Fault } from '../advisor/findings.ts'
import { TRIES_A_MODEL } from '../../record/job-sql.ts'
import { HAS_RUNS, setupSql } from '../advisor/load-facts.ts'
import { promptFaults } from '../advisor/prompt-advisor.ts'
import { ragFaults } from '../advisor/rag-advisor.ts'
import { ragSettings } from '../advisor/rag-settings.ts'
import { RULES } from './occurrence-rules.ts'

const { sql } = Prisma

interface Row {
  id: string
  agentVersionId: string
  promptVersionId: string | null
  /** The same for the jobs of one agent on one dataset. */
  series: string
  number: number
  isHistory: boolean
  cost: number | null
  shown: string[]
  /** Set where an item did worse than in a baseline job. */
  drop: { cells: Cell[]; stoppedEarly: boolean; byPrompt: boolean; byVersion: boolean } | null
}

/** Oldest first. */
async function loadJobs(ctx: Context, projectId: string | null) {
  const tests = Object.entries(RULES).flatMap(([key, { where }]) =>
    where ? sql`CASE WHEN ${where(ctx.config.thresholds)} THEN ${key}::text END` : [],
  )
  const [{ jobs }] = await ctx.db.$queryRaw<[{ jobs: Row[] | null }]>`
    SELECT json_agg(job) AS jobs FROM (
      SELECT j.id, j."agentVersionId", j."promptVersionId", v.number,
        concat(j."agentId", d."artifactId") AS series,
        ${HAS_RUNS} AND j."sourceId" IS NULL AND NOT ${TRIES_A_MODEL} AS "isHistory",
        s."costUsd" / nullif(s."runsWithCost", 0) AS cost, array_remove(ARRAY[${Prisma.join(tests)}], NULL) AS shown,
        CASE WHEN s.paired -> 'mismatch' = 'null' AND s.paired @? 'strict $.cells[*] ? (@[0] > 0 && @[4] > 0)' THEN (
          SELECT json_build_object('cells', s.paired -> 'cells', 'stoppedEarly', j."stoppedAfter" IS NOT NULL,
            'byPrompt', b."promptVersionId" IS DISTINCT FROM j."promptVersionId",
            'byVersion', b."agentVersionId" <> j."agentVersionId" OR b."modelOverride" IS DISTINCT FROM j."modelOverride")
          FROM "EvaluationJob" b WHERE b.id = j."baselineId") END AS drop
      FROM "EvaluationJob" j JOIN "Artifact" agent ON agent.id = j."agentId"
        JOIN "Version" v ON v.id = j."agentVersionId" JOIN "Version" d ON d.id = j."datasetVersionId",
        jsonb_to_record(j.summary) AS s(errors jsonb, metrics jsonb, trials jsonb, paired jsonb, "latencyMs" jsonb, truncated int,
          "inputTokens" float8, "outputTokens" float8, "runsWithTokens" int, "costUsd" float8, "runsWithCost" int)
      WHERE j.summary IS NOT NULL AND ${visibleArtifactsSql(ctx, 'agent')}
        ${projectId ? sql`AND j."projectId" = ${projectId}::uuid` : Prisma.empty}) job`
  return (jobs ?? []).sort((a, b) => (a.id < b.id ? -1 : 1))
}

const keysOf = (faults: Fault[]) => faults.filter(({ severity }) => severity !== 'INFO').map(({ pattern }) => pattern)

/** By the settings that they were read under. A version never changes, so its text is read once. */
const knownPrompts = new WeakMap<object, Map<string, string[]>>()
const MOST_KNOWN = 100_000

async function promptPatterns({ db, config: { thresholds } }: Context, ids: string[]) {
  let known = knownPrompts.get(thresholds)
  if (!known || known.size > MOST_KNOWN) knownPrompts.set(thresholds, (known = new Map()))
  const rows = await db.$queryRaw<{ id: string; template: string }[]>`
    SELECT id, content ->> 'template' AS template FROM "Version" WHERE id = ANY (${ids.filter((id) => !known.has(id))}::uuid[])`
  for (const { id, template } of rows) known.set(id, keysOf(promptFaults(template, thresholds)))
  return known
}

type AgentRow = Pick<AgentFacts, 'capabilities' | 'metadata' | 'privateOrigins'> & { ids: string[]; setup: AgentSetup }

async function agentPatterns({ db, config }: Context, ids: string[]) {
  const rows = await db.$queryRaw<AgentRow[]>`
    SELECT ids, setup, a.details -> 'metadata' AS metadata, coalesce(nullif(a.details -> 'capabilities', 'null'), '[]') AS capabilities,
      ARRAY(SELECT origin FROM "ApprovedTarget" WHERE "organizationId" = a."organizationId") AS "privateOrigins"
    FROM (
      SELECT v."artifactId", ${setupSql('v')} - 'label' - 'gitCommit' AS setup, json_agg(v.id) AS ids
      FROM "Version" v WHERE v.id = ANY (${ids}::uuid[]) GROUP BY 1, 2
    ) alike JOIN "Artifact" a ON a.id = alike."artifactId"`
  const allowed = config.allowTargets.flatMap((target) => ('origin' in target ? target.origin : []))
  return new Map(
    rows.flatMap(({ ids: versionIds, setup, ...agent }) => {
      const keys = keysOf([
        ...endpointFaults(setup, [...allowed, ...agent.privateOrigins]),
        ...ragFaults(ragSettings(setup, agent), config.thresholds),
      ])
      return versionIds.map((id) => [id, keys] as const)
    }),
  )
}

function regressions({ drop }: Row) {
  if (!drop || !(drop.byPrompt || drop.byVersion) || sumsOf(differencesOf(drop.cells)).sum >= 0) return []
  const circumstances = {
    margin: DEFAULT_MARGIN,
    isComparable: true,
    isFinished: true,
    stoppedEarly: drop.stoppedEarly,
  }
  if (effectOf(drop.cells, circumstances).verdict !== 'REGRESSED') return []
  return present([drop.byPrompt && 'PROMPT_REGRESSION', drop.byVersion && 'VERSION_REGRESSION'])
}

function costJumps(ctx: Context, jobs: Row[]) {
  const jumped = new Set<Row>()
  for (const series of groupBy(jobs, (job) => job.series).values()) {
    for (const [at, job] of series.entries()) {
      const history: (number | null)[] = []
      for (let back = at - 1; job.cost !== null && back >= 0 && history.length < HISTORY; back--) {
        const earlier = series[back] as Row
        if (earlier.isHistory && earlier.number <= job.number) history.push(earlier.cost)
      }
      if (jumpedFrom(job.cost, history, ctx.config.thresholds) !== null) jumped.add(job)
    }
  }
  return jumped
}

async function jobsByPattern(ctx: Context, project: string | null) {
  const jobs = await loadJobs(ctx, project === null ? null : (await requireProject(ctx, project, 'VIEWER')).id)
  const distinct = (ids: (string | null)[]) => present([...new Set(ids)])
  const [ofPrompt, ofAgent] = await Promise.all([
    promptPatterns(ctx, distinct(jobs.map(({ promptVersionId }) => promptVersionId))),
    agentPatterns(ctx, distinct(jobs.map(({ agentVersionId }) => agentVersionId))),
  ])
  const jumped = costJumps(ctx, jobs)
  const found = new Map(Object.keys(RULES).map((key) => [key, [] as string[]]))
  for (const job of jobs.toReversed()) {
    const keys = new Set([
      ...job.shown,
      ...regressions(job),
      ...(jumped.has(job) ? ['COST_SPIKE'] : []),
      ...(ofPrompt.get(job.promptVersionId ?? '') ?? []),
      ...(ofAgent.get(job.agentVersionId) ?? []),
    ])
    for (const key of keys) found.get(key)?.push(job.id)
  }
  return found
}

/** The UUIDs of the jobs, newest first. Null for a pattern that has no rule. */
export const loadOccurrences = batchedBy<{ key: string; project: string | null }, string[] | null>(
  ({ project }) => JSON.stringify(project),
  async (ctx, wanted, { project }) => {
    const found = wanted.some(({ key }) => key in RULES) ? await jobsByPattern(ctx, project) : null
    return wanted.map(({ key }) => found?.get(key) ?? null)
  },
)
