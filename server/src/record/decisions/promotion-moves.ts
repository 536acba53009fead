import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import { findOverriddenModel } from '../../evaluations/jobs/promotion.ts'
import type { Context } from '../../platform/context.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { versionId as publicId } from '../../versions/kinds.ts'
import { fingerprintSettings } from '../../versions/secret-versions.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import { wasEverActive } from './derive-decisions.ts'
import { loadReleasePromptId } from './releases.ts'

async function loadPromotionMove(ctx: Context, versionId: string, job: EvaluationJob) {
  const version = await loadVersion(ctx, versionId)
  const { name, kind, activeVersionId } = await loadArtifact(ctx, version.artifactId)
  const active = await loadVersion(ctx, activeVersionId as string)
  const model = kind === 'AGENT' ? findOverriddenModel(job, version) : null
  const isLive = model
    ? active.fingerprint.startsWith(fingerprintSettings({ ...agentSettings(version), model }))
    : version.id === active.id
  const livePromptId = await loadReleasePromptId(ctx, job.agentId)
  const dropsPrompt = !job.promptVersionId && livePromptId !== null
  const addsPrompt = kind === 'PROMPT' && livePromptId !== version.artifactId
  if (isLive && !dropsPrompt && !addsPrompt) return []
  const parts = [model ? `the model ${model}` : [], dropsPrompt ? 'no prompt' : []].flat()
  const subject = `${name} v${version.number}${parts.length > 0 ? ` with ${parts.join(' and ')}` : ''}`
  const isRollback =
    !model && version.number < active.number && wasEverActive(await loadDecisions(ctx, version.artifactId), version.id)
  return [{ subject, versionId: model ? null : publicId(version), isRollback }]
}

/** What promoting a job would move now. Empty if all that it ran is live. */
export async function loadPromotionMoves(ctx: Context, job: EvaluationJob) {
  const ids = [job.agentVersionId, job.promptVersionId ?? []].flat()
  return (await Promise.all(ids.map((id) => loadPromotionMove(ctx, id, job)))).flat()
}
