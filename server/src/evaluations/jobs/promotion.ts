// Promoting a job makes live what it ran: its agent version, its model and its prompt version.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import type { Context } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { recordProviderUse } from '../../providers/uses.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { wasEverActive } from '../../record/decisions/derive-decisions.ts'
import { loadReleasePromptId } from '../../record/decisions/releases.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { versionId as publicId } from '../../versions/kinds.ts'
import { promoteVersion, type Promotion } from '../../versions/lifecycle.ts'
import { addVersionWithSecrets, fingerprintSettings } from '../../versions/secret-versions.ts'
import { toHeaderSecrets } from '../../versions/secrets.ts'
import { loadVersion } from '../../versions/versions.ts'
import { requireBaselineJob, loadAgentVersionWithArtifact } from './jobs.ts'
import { parsePins } from './pins.ts'

/** The model that a job named in place of its agent version's. */
function findOverriddenModel(job: EvaluationJob, version: Version) {
  const { model, provider = '' } = agentSettings(version)
  return job.modelOverride === (model ?? parsePins(job).providers?.[provider]?.model) ? null : job.modelOverride
}

/** A model is a part of an agent version, so one that was only tried needs a version of its own. */
async function ensureVersionThatRan(ctx: Context, job: EvaluationJob) {
  const pinned = await loadAgentVersionWithArtifact(ctx, job)
  const model = findOverriddenModel(job, pinned)
  if (model === null) return pinned
  const content = { ...agentSettings(pinned), model }
  const notes = `v${pinned.number} with the model ${model}.`
  const kept = Object.fromEntries(content.headerNames.map((name) => [name, null]))
  const headers = toHeaderSecrets(parsePins(job).agent.url, kept)
  const draft = { content, headers, notes, secretsFrom: publicId(pinned) }
  const version = await addVersionWithSecrets(ctx, pinned.artifact, draft)
  const uses = await ctx.db.providerUse.findMany({ where: { versionId: pinned.id } })
  const providerIds = uses.map(({ providerId }) => providerId)
  await recordProviderUse(ctx, version.id, providerIds)
  return version
}

/** It also names the job as their baseline. */
export function promoteEvaluation(request: Context, id: string, promotion: Promotion) {
  return inTransaction(request, async (ctx) => {
    const job = await requireBaselineJob(ctx, id, 'MEMBER', ' Promote its version instead.')
    await promoteVersion(ctx, `agent-version:${(await ensureVersionThatRan(ctx, job)).id}`, promotion, job.id)
    if (job.promptVersionId) await promoteVersion(ctx, `prompt-version:${job.promptVersionId}`, promotion, job.id)
    return job
  })
}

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
