// The rollbacks that would undo a job's drop: only of the parts that changed in it, and only while they are live.
import type { Artifact, EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { findStoredDrop, involvesDatasetOrProfile, type ChangedPart } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { loadVersionState } from '../../record/states/states.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import { CHANGE_CAUSES } from '../root-cause/derive-findings.ts'
import type { RootCause } from '../root-cause/root-cause.ts'
import type { Action } from '../statements.ts'

export interface RollbackOption {
  artifact: Artifact
  to: Version
}

/** The job's agent version, or the one that its promotion made if it overrode the model. */
async function loadPromotedVersionId(ctx: Context, { id, agentId, agentVersionId }: EvaluationJob) {
  return (await loadDecisions(ctx, agentId)).find(({ jobId }) => jobId === id)?.versionId ?? agentVersionId
}

/** The good job may itself have dropped through a change of the same part, so this goes back to one that did not. */
async function findJobBeforeDrops(ctx: Context, good: EvaluationJob, parts: ChangedPart[]): Promise<EvaluationJob> {
  const drop = findStoredDrop(good)
  const isSamePart = drop && !involvesDatasetOrProfile(drop) && drop.changed.some((part) => parts.includes(part))
  return isSamePart ? findJobBeforeDrops(ctx, await loadJob(ctx, drop.goodId), parts) : good
}

async function findRollback(ctx: Context, job: EvaluationJob, fromId: string | null, toId: string | null) {
  if (!fromId || !toId) return []
  const [from, to, dataset] = await Promise.all([
    loadVersion(ctx, fromId),
    loadVersion(ctx, toId),
    loadVersion(ctx, job.datasetVersionId),
  ])
  const artifact = await loadArtifact(ctx, to.artifactId)
  if (artifact.activeVersionId !== from.id || to.number >= from.number) return []
  const [now, then] = await Promise.all([loadVersionState(ctx, from), loadVersionState(ctx, to)])
  const failsOn = ({ decidingJobs }: typeof now) =>
    decidingJobs.flatMap((each) => (each.state === 'FAILED' ? each.datasetId : []))
  const breaksAnother = failsOn(then).some((id) => id !== dataset.artifactId && !failsOn(now).includes(id))
  return breaksAnother ? [] : [{ artifact, to }]
}

/** None where the cause may be something else: the items, the grading, or a tool or a step that failed. */
export async function findRollbackOptions(ctx: Context, good: EvaluationJob, job: EvaluationJob, cause: RootCause) {
  const { findings } = cause
  const [drop, top] = [findStoredDrop(job), findings[0]?.cause]
  if ((drop && involvesDatasetOrProfile(drop)) || top === 'TOOL_ERROR' || top === 'STEP_ERROR') return []
  const undo = async (parts: ChangedPart[], versionOf: (job: EvaluationJob) => Promise<string | null>) =>
    findings.some((finding) => parts.some((part) => CHANGE_CAUSES[part] === finding.cause))
      ? findRollback(ctx, job, await versionOf(job), await versionOf(await findJobBeforeDrops(ctx, good, parts)))
      : []
  const ways = await Promise.all([
    undo(['AGENT', 'MODEL'], (each) => loadPromotedVersionId(ctx, each)),
    undo(['PROMPT'], async ({ promptVersionId }) => promptVersionId),
  ])
  return ways.flat()
}

export const toRollbackAction = ({ artifact, to }: RollbackOption): Action => ({
  text: `Roll back to ${artifact.name} v${to.number}.`,
  id: versionId(to),
})
