// What a rollback would move, an agent or its prompt, and to which version.
import type { Artifact } from '../../../generated/prisma/client.ts'
import { findLastGoodJob } from '../../diagnosis/root-cause/last-good-job.ts'
import { findStoredDrop } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import type { VersionAssessment } from '../../record/states/derive-state.ts'
import { loadActiveArtifactVersion, loadVersionState } from '../../record/states/states.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'

/** The worst job of a version that is failing or has dropped, and the last good job before that. */
export async function loadVersionFailure(ctx: Context, { state, decidingJobs: [worst] }: VersionAssessment) {
  if (!worst || (state !== 'FAILED' && !findStoredDrop(worst.job))) return null
  const job = await loadJob(ctx, worst.job.id)
  return { job, good: await findLastGoodJob(ctx, job) }
}

export type VersionFailure = Awaited<ReturnType<typeof loadVersionFailure>>

/** Those that were active, the most recent first. */
async function earlierVersionIds(ctx: Context, artifact: Artifact) {
  const [active, decisions] = await Promise.all([
    loadActiveArtifactVersion(ctx, artifact),
    loadDecisions(ctx, artifact.id),
  ])
  const earlier = decisions.filter(({ versionNumber }) => versionNumber < active.number).reverse()
  return [...new Set(earlier.map(({ versionId }) => versionId))]
}

/** The active prompt of a failing agent, if it alone changed since the last good job, or alone can go back, and why. */
export async function findPromptAtFault(ctx: Context, agent: Artifact, failure: VersionFailure) {
  if (!failure?.job.promptVersionId) return null
  const { job, good } = failure
  const prompt = await loadArtifact(ctx, (await loadVersion(ctx, failure.job.promptVersionId)).artifactId)
  if (good?.agentVersionId === job.agentVersionId && good.promptVersionId !== job.promptVersionId)
    return { prompt, why: `${agent.name} is as it was in its last good job, and the prompt ${prompt.name} is not.` }
  const [own, its] = await Promise.all([earlierVersionIds(ctx, agent), earlierVersionIds(ctx, prompt)])
  const why = `No earlier version of ${agent.name} was ever active, but one of its prompt ${prompt.name} was.`
  return its.length > 0 && own.length === 0 ? { prompt, why } : null
}

/** For a failing version, the most recent that was not failing too. Else, and failing that, the most recent. */
export async function findRollbackTarget(ctx: Context, artifact: Artifact, isFailing: boolean) {
  const earlierIds = await earlierVersionIds(ctx, artifact)
  const versions = await Promise.all(earlierIds.slice(0, isFailing ? undefined : 1).map((id) => loadVersion(ctx, id)))
  const states = await Promise.all(versions.map((version) => loadVersionState(ctx, version)))
  return (
    versions.find((_, index) => (states[index]?.decidingJobs.length ?? 0) > 0 && states[index]?.state !== 'FAILED') ??
    versions[0]
  )
}
