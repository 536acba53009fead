// What a rollback would move, an agent or its prompt, and to which version.
import type { Artifact } from '../../generated/prisma/client.ts'
import { lastGoodJob } from '../diagnosis/root-cause/last-good-job.ts'
import { loadJob } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import { loadDecisions } from '../record/decisions.ts'
import type { VersionAssessment } from '../record/derive-state.ts'
import { activeVersionOf, artifactState, versionState } from '../record/states.ts'
import { loadArtifact } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'

/** A failing version's worst job, and the last good job before that. */
export async function failureOf(ctx: Context, { state, witnesses: [worst] }: VersionAssessment) {
  if (state !== 'FAILED' || !worst) return null
  const job = await loadJob(ctx, worst.job.id)
  return { job, good: await lastGoodJob(ctx, job) }
}

export type Failure = Awaited<ReturnType<typeof failureOf>>

/** The earlier versions that were active, the most recent first, and the time since which the active one has been. */
async function pastOf(ctx: Context, artifact: Artifact) {
  const [active, decisions] = await Promise.all([activeVersionOf(ctx, artifact), loadDecisions(ctx, artifact.id)])
  const earlier = decisions.filter(({ versionNumber }) => versionNumber < active.number).reverse()
  return {
    earlierIds: [...new Set(earlier.map(({ versionId }) => versionId))],
    since: Number(decisions.findLast(({ replacedVersionId }) => replacedVersionId)?.createdAt ?? 0),
  }
}

/**
 * The active prompt of a failing agent, if that is the one to roll back, and why. It is the one of the two that changed
 * since the last good job. Where that does not tell, it is the one that was promoted last.
 */
export async function promptAtFault(ctx: Context, agent: Artifact, failure: Failure) {
  if (!failure?.job.promptVersionId) return null
  const { job, good } = failure
  const prompt = await loadArtifact(ctx, (await loadVersion(ctx, failure.job.promptVersionId)).artifactId)
  if (prompt.activeVersionId !== job.promptVersionId) return null
  const [own, its] = await Promise.all([pastOf(ctx, agent), pastOf(ctx, prompt)])
  const isNewAgent = good !== null && good.agentVersionId !== job.agentVersionId
  if (good && !isNewAgent && good.promptVersionId !== job.promptVersionId)
    return { prompt, why: `${agent.name} is as it was in its last good job, and the prompt ${prompt.name} is not.` }
  if (its.earlierIds.length === 0) return null
  if (own.earlierIds.length === 0)
    return {
      prompt,
      why: `No earlier version of ${agent.name} was ever active, but one of its prompt ${prompt.name} was.`,
    }
  return !isNewAgent && its.since > own.since
    ? { prompt, why: `The prompt ${prompt.name} was promoted after ${agent.name} was.` }
    : null
}

/** An agent that passed its last job with another version of its prompt may still fail with the active one. */
export async function failingPrompt(ctx: Context, agent: Artifact, { witnesses: [newest] }: VersionAssessment) {
  const promptVersionId = newest && (await loadJob(ctx, newest.job.id)).promptVersionId
  if (!promptVersionId) return null
  const prompt = await loadArtifact(ctx, (await loadVersion(ctx, promptVersionId)).artifactId)
  const failure = await failureOf(ctx, await artifactState(ctx, prompt))
  const why = `${agent.name} failed with the active version of the prompt ${prompt.name}, and not with the one that it ran last.`
  return failure?.job.agentVersionId === agent.activeVersionId && prompt.activeVersionId !== promptVersionId
    ? { prompt, why }
    : null
}

/** For a failing version, the most recent that was not failing too. Else, and failing that, the most recent. */
export async function targetOf(ctx: Context, artifact: Artifact, isFailing: boolean) {
  const { earlierIds } = await pastOf(ctx, artifact)
  const versions = await Promise.all(earlierIds.slice(0, isFailing ? undefined : 1).map((id) => loadVersion(ctx, id)))
  const states = await Promise.all(versions.map((version) => versionState(ctx, version)))
  return (
    versions.find((_, index) => (states[index]?.witnesses.length ?? 0) > 0 && states[index]?.state !== 'FAILED') ??
    versions[0]
  )
}
