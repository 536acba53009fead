// What in a project needs someone's attention, the worst first.
import { count, listed, plural } from '@broks-forge/sdk/format'
import { Prisma } from '../../generated/prisma/client.ts'
import { currentCheck } from '../agents/health.ts'
import { gateFindings, type GatedJob } from '../comparisons/gate.ts'
import { dropOf, isByYardstick } from '../evaluations/drops/drop.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy, loadRows, shared } from '../platform/loaders.ts'
import { artifactId } from '../versions/kinds.ts'
import { artifactsInUse, type ArtifactHead } from './in-use.ts'
import { IS_SETTLED, isVisibleIn } from './job-sql.ts'
import { assessJob } from './job-state.ts'
import { loadJobHead, type JobHead } from './judged-jobs.ts'
import { JUDGED } from './judged-jobs.ts'
import { artifactState } from './states.ts'
import { HAS_A_DROP, MAY_BE_TROUBLED, MAY_HAVE_REGRESSED } from './suspect-sql.ts'
import { byGravity, type Assessment, type State } from './vocabulary.ts'

export interface Concern extends Assessment {
  /** The public id of what it is about. */
  id: string
  job: JobHead | null
  at: Date
}

/** Each agent's newest job, if it may be troubled and ran a version that is not active and was not rolled back since. */
const loadNewestCandidate = batched(async (ctx, agents: readonly ArtifactHead[]) => {
  const rows = await ctx.db.$queryRaw<{ agentId: string; id: string }[]>`
    SELECT j."agentId", j.id FROM "Artifact" a, LATERAL (
      SELECT * FROM "EvaluationJob" j WHERE "agentId" = a.id AND ${IS_SETTLED}
      ORDER BY id DESC LIMIT 1) j
    WHERE a.id = ANY (${agents.map(({ id }) => id)}::uuid[]) AND ${MAY_BE_TROUBLED} AND (j."agentVersionId" <> a."activeVersionId"
      OR j."promptVersionId" IS NOT NULL AND (SELECT id FROM "Artifact" WHERE "activeVersionId" = j."promptVersionId") IS NULL)
      AND (SELECT count(*) FROM "PointerMove" WHERE "artifactId" IN (a.id, (SELECT "artifactId" FROM "Version" WHERE id = j."promptVersionId"))
        AND kind = 'ROLLBACK' AND "fromVersionId" IN (j."agentVersionId", j."promptVersionId") AND "createdAt" > j."completedAt") = 0`
  const newest = new Map(rows.map(({ agentId, id }) => [agentId, id]))
  return agents.map(({ id }) => newest.get(id))
})

const shownBy = (job: JobHead | undefined, otherwise: Date) => ({
  job: job ?? null,
  at: job?.completedAt ?? otherwise,
})

async function concernsOf(ctx: Context, agent: ArtifactHead): Promise<Concern[]> {
  const [{ state, reason, witnesses }, check, newestId] = await Promise.all([
    artifactState(ctx, agent),
    currentCheck(ctx, agent),
    loadNewestCandidate(ctx, agent),
  ])
  const id = artifactId(agent)
  const concerns: Concern[] =
    state === 'HEALTHY' ? [] : [{ id, state, reason, ...shownBy(witnesses[0]?.job, agent.updatedAt) }]
  if (check?.state === 'UNHEALTHY')
    concerns.push({
      id,
      state: 'FAILED',
      reason: `Its health check failed. ${check.detail ?? ''}`.trim(),
      job: null,
      at: check.createdAt,
    })
  const newest = newestId && !witnesses.some(({ job }) => job.id === newestId) ? await loadJobHead(ctx, newestId) : null
  const candidate = newest && assessJob(newest)
  if (newest && candidate && (candidate.state === 'FAILED' || dropOf(newest))) {
    const why = `Its newest job ${candidate.state === 'FAILED' ? 'failed' : 'did worse'}, with a version that is not active. ${candidate.reason}`
    concerns.push({ id, state: 'ATTENTION', reason: why, ...shownBy(newest, agent.updatedAt) })
  }
  return concerns
}

function headlineOf(agents: number, concerns: Concern[]) {
  if (agents === 0) return 'There is no agent in use.'
  if (concerns.length === 0)
    return `The active version of ${agents === 1 ? 'the agent' : `all ${count(agents)} agents`} passed its newest job on every dataset.`
  const gravest = [...groupBy(concerns, ({ id }) => id).values()].map(([first]) => first?.state)
  const words = { FAILED: 'failing', RISK: 'active and unmeasured', ATTENTION: 'to be looked at' }
  const parts = Object.entries(words).flatMap(([state, word]) => {
    const n = gravest.filter((other) => other === state).length
    return n > 0 ? `${count(n)} ${n === 1 ? 'is' : 'are'} ${word}` : []
  })
  return `Of ${plural(agents, 'agent')}, ${listed(parts)}.`
}

/** The worst first, then the newest. */
export async function concernsAmong(ctx: Context, agents: ArtifactHead[]) {
  const concerns = (await Promise.all(agents.map((agent) => concernsOf(ctx, agent)))).flat()
  return concerns.sort((a, b) => byGravity(a, b) || b.at.getTime() - a.at.getTime() || (a.id < b.id ? 1 : -1))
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
export const attentionIn = shared(
  (projectId: string) => projectId,
  async (ctx, projectId): Promise<Attention> => {
    const agents = await artifactsInUse(ctx, projectId, ['AGENT'])
    const concerns = await concernsAmong(ctx, agents)
    const state = concerns[0]?.state ?? (agents.length > 0 ? 'HEALTHY' : 'UNKNOWN')
    return { state, headline: headlineOf(agents.length, concerns), concerns }
  },
)

/** Jobs with which a drop began, or that regressed against their gate's baseline, newest first. */
export async function regressionsSince(ctx: Context, projectId: string, since: Date) {
  const jobs = await loadRows<GatedJob & { id: string }>(
    ctx,
    Prisma.sql`
    SELECT ${JUDGED} FROM "EvaluationJob" j
    WHERE j."projectId" = ${projectId}::uuid AND j."completedAt" >= ${since} AND (${HAS_A_DROP} OR ${MAY_HAVE_REGRESSED}) AND ${isVisibleIn(ctx, projectId)}
    ORDER BY j."completedAt" DESC, j.id DESC`,
  )
  return jobs
    .filter((job) => {
      const drop = dropOf(job)
      return (drop?.sinceId === job.id && !isByYardstick(drop)) || gateFindings(job)?.verdict === 'REGRESSED'
    })
    .map(({ id }) => id)
}
