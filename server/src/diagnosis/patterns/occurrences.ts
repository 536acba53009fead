// Which of the caller's ended jobs show which patterns. Most are read from summaries and versions.
import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import { Prisma } from '../../../generated/prisma/client.ts'
import { requireProject } from '../../access/organizations/projects.ts'
import { computeEffect, WHOLE_JOBS } from '../../evaluations/pairing/verdict.ts'
import type { Rounds } from '../../statistics/alpha-spending.ts'
import type { PairedCell } from '../../evaluations/pairing/cells.ts'
import type { Context } from '../../platform/context.ts'
import { defineGroupedLoader } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { OVERRIDES_MODEL } from '../../record/job-sql.ts'
import { HAS_A_DROP, MAY_HAVE_REGRESSED } from '../../record/job-heads.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { findCostBeforeSpike } from '../advisor/cost-advisor.ts'
import { HISTORY_JOBS } from '../advisor/facts.ts'
import { HAS_RUNS } from '../advisor/load-facts.ts'
import { compact } from '../statements.ts'
import { OCCURRENCE_RULES, type OccurrenceSource } from './occurrence-rules.ts'
import { loadPromptPatterns, loadAgentPatterns } from './version-patterns.ts'
import { loadRunPatterns } from './run-patterns.ts'
import { IS_NOT_PART } from '../../evaluations/jobs/part.ts'
import { HAS_REUSED_ANSWERS } from '../../evaluations/reuse/reusable-sql.ts'

const { sql, raw, join, empty } = Prisma

/** A job, and the keys of patterns that it shows. */
type JobPatterns = [jobId: string, keys: string[]]

/** `scope` is a condition on a job `j`. Null where there is too much to read. */
type Finder = (ctx: Context, scope: Prisma.Sql) => Promise<JobPatterns[] | null>

/** For a query of one column. One JSON value is read several times faster than thousands of rows. */
const loadColumn = async <Value>({ db }: Context, query: Prisma.Sql) =>
  (await db.$queryRaw<[{ list: Value[] }]>`SELECT to_json(ARRAY(${query})) AS list`)[0].list

async function findBySummaries(ctx: Context, scope: Prisma.Sql, keys: string[]) {
  const tests = keys.flatMap((key) => {
    const where = OCCURRENCE_RULES[key]?.where
    return where ? sql`CASE WHEN ${where(ctx.config.thresholds)} THEN ${key}::text END` : []
  })
  if (tests.length === 0) return []
  return loadColumn<JobPatterns>(
    ctx,
    sql`
    SELECT json_build_array(id, shown) FROM (
      SELECT j.id, array_remove(ARRAY[${join(tests)}], NULL) AS shown FROM "EvaluationJob" j,
        jsonb_to_record(j.summary) AS s(errors jsonb, metrics jsonb, trials jsonb, "latencyMs" jsonb, truncated int,
          "failedAttempts" jsonb, drop jsonb, "costUsd" float8, "runsWithCost" int,
          "inputTokens" float8, "outputTokens" float8, "runsWithTokens" int)
      WHERE ${scope} ${FENCE}) tested
    WHERE shown <> '{}'`,
  )
}

type Drop = [
  id: string,
  cells: PairedCell[],
  rounds: Rounds | null,
  stoppedEarly: boolean,
  byPrompt: boolean,
  byVersion: boolean,
]

/** For a job with no drop of its own, such as one gated against another agent. */
const findByBaselines: Finder = async (ctx, scope) => {
  const drops = await loadColumn<Drop>(
    ctx,
    sql`
    SELECT json_build_array(j.id, j.summary #> '{paired,cells}', j.summary #> '{paired,rounds}', j."stoppedAfter" IS NOT NULL,
      b."promptVersionId" IS DISTINCT FROM j."promptVersionId",
      b."agentVersionId" <> j."agentVersionId" OR b."modelOverride" IS DISTINCT FROM j."modelOverride")
    FROM (SELECT * FROM "EvaluationJob" j WHERE ${scope} AND j."baselineId" IS NOT NULL AND ${MAY_HAVE_REGRESSED} ${FENCE}) j
      JOIN "EvaluationJob" b ON b.id = j."baselineId"
    WHERE j.summary #> '{paired,mismatch}' = 'null' AND NOT ${HAS_A_DROP} AND j.failed > j.errored`,
  )
  return drops.flatMap(([id, cells, rounds, stoppedEarly, byPrompt, byVersion]): JobPatterns[] => {
    if (
      computeEffect(cells, { ...WHOLE_JOBS, margin: DEFAULT_MARGIN, stoppedEarly, rounds: rounds ?? undefined })
        .verdict !== 'REGRESSED'
    )
      return []
    return [[id, compact([byPrompt && 'PROMPT_REGRESSION', byVersion && 'VERSION_REGRESSION'])]]
  })
}

type JobCost = [id: string, versionNumber: number, isHistory: boolean, costPerRun: number | null]

/** Compares each job's cost with the earlier jobs of its agent on its dataset. */
const findByCosts: Finder = async (ctx, scope) => {
  const everySeries = await loadColumn<JobCost[]>(
    ctx,
    sql`
    SELECT json_agg(job ORDER BY id) FROM (
      SELECT j.id, j."agentId", d."artifactId", json_build_array(j.id, v.number,
        ${HAS_RUNS} AND j."sourceId" IS NULL AND NOT ${OVERRIDES_MODEL}, s."costUsd" / nullif(s."runsWithCost", 0)) AS job
      FROM "EvaluationJob" j JOIN "Version" v ON v.id = j."agentVersionId" JOIN "Version" d ON d.id = j."datasetVersionId",
        jsonb_to_record(j.summary) AS s("costUsd" float8, "runsWithCost" int)
      WHERE ${scope} ${FENCE}) jobs
    GROUP BY "agentId", "artifactId"`,
  )
  return everySeries.flatMap((series) =>
    series
      .filter(([, number, , cost], at) => {
        const history: (number | null)[] = []
        for (let back = at - 1; cost !== null && back >= 0 && history.length < HISTORY_JOBS; back--) {
          const [, earlierNumber, isHistory, earlierCost] = series[back] as JobCost
          if (isHistory && earlierNumber <= number) history.push(earlierCost)
        }
        return findCostBeforeSpike(cost, history, ctx.config.thresholds) !== null
      })
      .map(([id]): JobPatterns => [id, ['COST_SPIKE']]),
  )
}

const createVersionFinder =
  (kind: 'agent' | 'prompt', patternsOf: (ctx: Context, ids: string[]) => Promise<Map<string, string[]>>): Finder =>
  async (ctx, scope) => {
    const version = raw(`j."${kind}VersionId"`)
    const inScope = sql`FROM "EvaluationJob" j WHERE ${scope}`
    const ids = await loadColumn<string>(ctx, sql`SELECT DISTINCT ${version} ${inScope} AND ${version} IS NOT NULL`)
    const patterns = await patternsOf(ctx, ids)
    const faulty = ids.filter((id) => patterns.get(id)?.length)
    const pairs = sql`SELECT json_build_array(j.id, ${version}) ${inScope} AND ${version} = ANY (${faulty}::uuid[])`
    const jobs = await loadColumn<[jobId: string, versionId: string]>(ctx, pairs)
    return jobs.map(([jobId, versionId]) => [jobId, patterns.get(versionId) ?? []])
  }

const FINDERS: Record<OccurrenceSource, Finder> = {
  baselines: findByBaselines,
  costs: findByCosts,
  prompts: createVersionFinder('prompt', loadPromptPatterns),
  agents: createVersionFinder('agent', loadAgentPatterns),
  runs: loadRunPatterns,
}

/** It reads only what the rules of these patterns need. */
async function loadJobsByPattern(ctx: Context, project: string | null, keys: string[]) {
  const projectId = project === null ? null : (await requireProject(ctx, project, 'VIEWER')).id
  const scope = sql`j."completedAt" IS NOT NULL AND ${IS_NOT_PART} AND NOT ${HAS_REUSED_ANSWERS} ${projectId ? sql`AND j."projectId" = ${projectId}::uuid` : empty}
    AND j."agentId" IN (SELECT id FROM "Artifact" agent WHERE kind = 'AGENT' AND ${visibleArtifactsSql(ctx, 'agent')})`
  const readings = [...new Set(keys.flatMap((key) => OCCURRENCE_RULES[key]?.reads ?? []))]
  const [summed, ...read] = await Promise.all([
    findBySummaries(ctx, scope, keys),
    ...readings.map((reading) => FINDERS[reading](ctx, scope)),
  ])
  const jobsShowing = (key: string) => {
    const reads = OCCURRENCE_RULES[key]?.reads
    const more = reads ? read[readings.indexOf(reads)] : []
    const jobIds = more && [...summed, ...more].filter(([, shown]) => shown.includes(key)).map(([jobId]) => jobId)
    return jobIds && [...new Set(jobIds)].sort().reverse()
  }
  return new Map(keys.map((key) => [key, jobsShowing(key)]))
}

/** The UUIDs of the jobs, newest first. Null for a pattern that has no rule, or whose runs are too many to read. */
export const loadOccurrences = defineGroupedLoader<{ key: string; project: string | null }, string[] | null>(
  ({ project }) => JSON.stringify(project),
  async (ctx, wanted, { project }) => {
    const keys = [...new Set(wanted.map(({ key }) => key))].filter((key) => key in OCCURRENCE_RULES)
    const found = keys.length > 0 ? await loadJobsByPattern(ctx, project, keys) : null
    return wanted.map(({ key }) => found?.get(key) ?? null)
  },
)
