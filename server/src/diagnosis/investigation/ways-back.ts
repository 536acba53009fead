// The rollbacks that would undo a job's drop: only of the parts that changed in it, and only while they are live.
import type { Artifact, EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { dropOf, isByYardstick, type Part } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { versionState } from '../../record/states.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import { CHANGE_CAUSES } from '../root-cause/derive-findings.ts'
import type { RootCause } from '../root-cause/root-cause.ts'
import type { Action } from '../statements.ts'

export interface WayBack {
  artifact: Artifact
  to: Version
}

/** The job's agent version, or the one that its promotion made if it overrode the model. */
async function agentVersionOf(ctx: Context, { id, agentId, agentVersionId }: EvaluationJob) {
  return (await loadDecisions(ctx, agentId)).find(({ jobId }) => jobId === id)?.versionId ?? agentVersionId
}

/** The good job may itself have dropped through a change of the same part, so this goes back to one that did not. */
async function soundBefore(ctx: Context, good: EvaluationJob, parts: Part[]): Promise<EvaluationJob> {
  const drop = dropOf(good)
  const isSamePart = drop && !isByYardstick(drop) && drop.changed.some((part) => parts.includes(part))
  return isSamePart ? soundBefore(ctx, await loadJob(ctx, drop.goodId), parts) : good
}

async function wayBack(ctx: Context, job: EvaluationJob, fromId: string | null, toId: string | null) {
  if (!fromId || !toId) return []
  const [from, to, dataset] = await Promise.all([
    loadVersion(ctx, fromId),
    loadVersion(ctx, toId),
    loadVersion(ctx, job.datasetVersionId),
  ])
  const artifact = await loadArtifact(ctx, to.artifactId)
  if (artifact.activeVersionId !== from.id || to.number >= from.number) return []
  const [now, then] = await Promise.all([versionState(ctx, from), versionState(ctx, to)])
  const failsOn = ({ witnesses }: typeof now) =>
    witnesses.flatMap((each) => (each.state === 'FAILED' ? each.datasetId : []))
  const breaksAnother = failsOn(then).some((id) => id !== dataset.artifactId && !failsOn(now).includes(id))
  return breaksAnother ? [] : [{ artifact, to }]
}

/** None where the cause may be something else: the items, the grading, or a tool or a step that failed. */
export async function waysBack(
  ctx: Context,
  good: EvaluationJob,
  job: EvaluationJob,
  { findings }: RootCause,
): Promise<WayBack[]> {
  const [drop, top] = [dropOf(job), findings[0]?.cause]
  if ((drop && isByYardstick(drop)) || top === 'TOOL_ERROR' || top === 'STEP_ERROR') return []
  const undo = async (parts: Part[], versionOf: (job: EvaluationJob) => Promise<string | null> | string | null) =>
    findings.some(({ cause }) => parts.some((part) => CHANGE_CAUSES[part] === cause))
      ? wayBack(ctx, job, await versionOf(job), await versionOf(await soundBefore(ctx, good, parts)))
      : []
  const ways = await Promise.all([
    undo(['AGENT', 'MODEL'], (each) => agentVersionOf(ctx, each)),
    undo(['PROMPT'], ({ promptVersionId }) => promptVersionId),
  ])
  return ways.flat()
}

export const rollBack = ({ artifact, to }: WayBack): Action => ({
  text: `Roll back to ${artifact.name} v${to.number}.`,
  id: versionId(to),
})
