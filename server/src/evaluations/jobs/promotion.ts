// Promoting a job makes live what it ran: its agent version, its model and its prompt version.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import type { Context } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { recordProviderUse } from '../../providers/uses.ts'
import { versionId as publicId } from '../../versions/kinds.ts'
import { promoteVersion, type Promotion } from '../../versions/lifecycle.ts'
import { addVersionWithSecrets } from '../../versions/secret-versions.ts'
import { toHeaderSecrets } from '../../versions/secrets.ts'
import { requireBaselineJob, loadAgentVersionWithArtifact } from './jobs.ts'
import { parsePins } from './pins.ts'

/** The model that a job named in place of its agent version's. */
export function findOverriddenModel(job: EvaluationJob, version: Version) {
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
