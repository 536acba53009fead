// How a troubled job was resolved: the next good job, and the decisions that led to it.
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { findNextActivation } from '../decisions/derive-decisions.ts'
import { findRecovery, type PrecedentJob } from './derive-precedents.ts'
import { loadEndedJobs } from './precedent-jobs.ts'
import { pinnedVersionIds } from '../job-sql.ts'

/** Null while the trouble lasts. */
export async function loadResolution(ctx: Context, troubled: PrecedentJob) {
  const recovery = findRecovery(troubled, await loadEndedJobs(ctx, troubled.artifacts.AGENT as string))
  if (!recovery) return null
  const [before, job] = await Promise.all([loadJob(ctx, troubled.id), loadJob(ctx, recovery.id)])
  const versions = await Promise.all([before, job].flatMap(pinnedVersionIds).map((id) => loadVersion(ctx, id)))
  const logs = await Promise.all(
    [...new Set(versions.map(({ artifactId }) => artifactId))].map((id) => loadDecisions(ctx, id)),
  )
  const all = logs.flat()
  const between = all.filter(
    ({ createdAt }) => createdAt.getTime() >= troubled.at && createdAt.getTime() <= recovery.at,
  )
  // The usual order is to fix, evaluate and only then promote.
  const adoptions = pinnedVersionIds(job)
    .filter((id) => !pinnedVersionIds(before).includes(id))
    .flatMap((id) => findNextActivation(all, id, new Date(recovery.at)) ?? [])
  const decisions = [...between, ...adoptions].sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime())
  return { before, job, decisions }
}

export type Resolution = NonNullable<Awaited<ReturnType<typeof loadResolution>>>
