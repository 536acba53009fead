// What in a project needs someone's attention, the worst first.
import { formatCount, formatList } from '@broks-forge/sdk/format'
import { Prisma } from '../../../generated/prisma/client.ts'
import { loadCurrentHealthCheck } from '../../agents/health/health.ts'
import { computeGateFindings, type GatedJob } from '../../comparisons/gate/gate.ts'
import { findStoredDrop, involvesDatasetOrProfile } from '../../evaluations/drops/drop.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy, loadRows, defineSharedLoader } from '../../platform/graphql/loaders.ts'
import { artifactId } from '../../versions/kinds.ts'
import { IS_SETTLED, isJobVisibleInProjectSql } from '../job-sql.ts'
import {
  loadJobHead,
  ASSESSABLE_COLUMNS,
  HAS_A_DROP,
  MAY_BE_TROUBLED,
  MAY_HAVE_REGRESSED,
  type JobHead,
} from '../job-heads.ts'
import { byWorstState, type Assessment, type State } from '../vocabulary.ts'
import { loadArtifactsInUse, loadArtifactState, type ArtifactHead } from './states.ts'
import { assessJob } from './job-state.ts'
import { GRADED_AT } from '../../evaluations/jobs/answered-at.ts'
import { DECIDES_STATE } from '../../evaluations/jobs/part.ts'

export interface Concern extends Assessment {
  /** The public id of what it is about. */
  id: string
  job: JobHead | null
  at: Date
}

/** Each agent's newest job, if it may be troubled and ran a version that is not active and was not rolled back since. */
const loadNewestCandidate = defineLoader(async (ctx, agents: readonly ArtifactHead[]) => {
  const rows = await ctx.db.$queryRaw<{ agentId: string; id: string }[]>`
    SELECT j."agentId", j.id FROM "Artifact" a, LATERAL (
      SELECT * FROM "EvaluationJob" j WHERE "agentId" = a.id AND ${IS_SETTLED} AND ${GRADED_AT} = j."completedAt"
      ORDER BY id DESC LIMIT 1) j
    WHERE a.id = ANY (${agents.map(({ id }) => id)}::uuid[]) AND ${MAY_BE_TROUBLED} AND (j."agentVersionId" <> a."activeVersionId"
      OR j."promptVersionId" IS NOT NULL AND (SELECT id FROM "Artifact" WHERE "activeVersionId" = j."promptVersionId") IS NULL)
      AND (SELECT count(*) FROM "PointerMove" WHERE "artifactId" IN (a.id, (SELECT "artifactId" FROM "Version" WHERE id = j."promptVersionId"))
        AND kind = 'ROLLBACK' AND "fromVersionId" IN (j."agentVersionId", j."promptVersionId") AND "createdAt" > j."completedAt") = 0`
  const newest = new Map(rows.map(({ agentId, id }) => [agentId, id]))
  return agents.map(({ id }) => newest.get(id))
})

const jobAndTime = (job: JobHead | undefined, otherwise: Date) => ({
  job: job ?? null,
  at: job?.completedAt ?? otherwise,
})

async function loadAgentConcerns(ctx: Context, agent: ArtifactHead): Promise<Concern[]> {
  const [{ state, reason, decidingJobs }, check, newestId] = await Promise.all([
    loadArtifactState(ctx, agent),
    loadCurrentHealthCheck(ctx, agent),
    loadNewestCandidate(ctx, agent),
  ])
  const id = artifactId(agent)
  const concerns: Concern[] =
    state === 'HEALTHY' ? [] : [{ id, state, reason, ...jobAndTime(decidingJobs[0]?.job, agent.updatedAt) }]
  if (check?.state === 'UNHEALTHY') {
    const why = `Its health check failed. ${check.detail ?? ''}`.trim()
    concerns.push({ id, state: 'FAILED', reason: why, job: null, at: check.createdAt })
  }
  const newest =
    newestId && !decidingJobs.some(({ job }) => job.id === newestId) ? await loadJobHead(ctx, newestId) : null
  const candidate = newest && assessJob(newest)
  if (newest && candidate && (candidate.state === 'FAILED' || findStoredDrop(newest))) {
    const why = `Its newest job ${candidate.state === 'FAILED' ? 'failed' : 'did worse'}, with a version that is not active. ${candidate.reason}`
    concerns.push({ id, state: 'ATTENTION', reason: why, ...jobAndTime(newest, agent.updatedAt) })
  }
  return concerns
}

const CONCERN_WORDS = {
  FAILED: ['is failing', 'are failing'],
  RISK: ['is live but untested', 'are live but untested'],
  ATTENTION: ['needs a look', 'need a look'],
}

function formatHeadline(agents: number, concerns: Concern[]) {
  if (agents === 0) return 'There is no agent in use.'
  if (concerns.length === 0)
    return `The active version of ${agents === 1 ? 'the agent' : `all ${formatCount(agents)} agents`} passed its newest job on every dataset.`
  const gravest = [...groupBy(concerns, ({ id }) => id).values()].map(([first]) => first?.state)
  const parts = Object.entries(CONCERN_WORDS)
    .map(([state, words]) => ({ count: gravest.filter((other) => other === state).length, words }))
    .filter(({ count }) => count > 0)
    .map(({ count, words: [one, many] }, index) => {
      const among = index === 0 ? ` of ${formatCount(agents)} agents` : ''
      return `${agents === 1 ? 'The agent' : formatCount(count) + among} ${count === 1 ? one : many}`
    })
  return `${formatList(parts)}.`
}

/** The worst first, then the newest. */
export async function loadConcerns(ctx: Context, agents: ArtifactHead[]) {
  const concerns = (await Promise.all(agents.map((agent) => loadAgentConcerns(ctx, agent)))).flat()
  return concerns.sort((a, b) => byWorstState(a, b) || b.at.getTime() - a.at.getTime() || (a.id < b.id ? 1 : -1))
}

export interface Attention {
  state: State
  headline: string
  concerns: Concern[]
}

/**
 * Only agents are checked: a prompt's or a dataset's trouble shows in the jobs of the agent that runs it. The parts of a
 * brief ask at the same time, and share one result.
 */
export const loadAttention = defineSharedLoader(
  (projectId: string) => projectId,
  async (ctx, projectId): Promise<Attention> => {
    const agents = await loadArtifactsInUse(ctx, projectId, ['AGENT'])
    const concerns = await loadConcerns(ctx, agents)
    const state = concerns[0]?.state ?? (agents.length > 0 ? 'HEALTHY' : 'UNKNOWN')
    return { state, headline: formatHeadline(agents.length, concerns), concerns }
  },
)

function beganRegression(job: GatedJob & { id: string }) {
  const drop = findStoredDrop(job)
  const beganDrop = drop?.sinceId === job.id && !involvesDatasetOrProfile(drop)
  return beganDrop || computeGateFindings(job)?.verdict === 'REGRESSED'
}

/** Jobs with which a drop began, or that regressed against their gate's baseline, newest first. */
export async function loadRegressionsSince(ctx: Context, projectId: string, since: Date) {
  const jobs = await loadRows<GatedJob & { id: string }>(
    ctx,
    Prisma.sql`
    SELECT ${ASSESSABLE_COLUMNS} FROM "EvaluationJob" j
    WHERE j."projectId" = ${projectId}::uuid AND j."completedAt" >= ${since} AND ${DECIDES_STATE}
      AND (${HAS_A_DROP} OR ${MAY_HAVE_REGRESSED}) AND ${isJobVisibleInProjectSql(ctx, projectId)}
    ORDER BY j."completedAt" DESC, j.id DESC`,
  )
  return jobs.filter(beganRegression).map(({ id }) => id)
}
