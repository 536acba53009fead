import type { Version } from '../../../generated/prisma/client.ts'
import { loadActor } from '../../access/actors.graphql.ts'
import { agentSettings } from '../../agents/agents.ts'
import { sayDecision } from '../../diagnosis/investigation/record-statements.ts'
import { say, formatIsoMinute, compact } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { findProvider } from '../../providers/providers.ts'
import { loadLiveRelease } from '../../record/decisions/releases.ts'
import { loadArtifactState } from '../../record/states/states.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId, versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { sayState } from '../explanations/statements.ts'

async function describeModel(ctx: Context, version: Version) {
  const { model, provider: id } = agentSettings(version)
  if (model) return `Its model is ${model}.`
  if (!id) return 'It names no model, so its own code chooses one.'
  const provider = await findProvider(ctx, id)
  return provider?.model
    ? `Its model is ${provider.model}, the default of ${provider.name}.`
    : 'It names no model, and its provider has no default.'
}

export const releaseShow: Intent = {
  cues: [
    [5.3, 'runsWith', '!aPart', '!why', '!fail', '!should', '!past', '!window'],
    [4.8, 'live', 'which', '!aPart', '!version', '!why', '!fail', '!should', '!past', '!window', '!all', '!score'],
  ],
  allows: ['evaluation', 'provider', 'contents', 'promote'],
  takes: ['agent'],
  needsArtifact: true,
  async answer({ ctx, artifact, version, question }) {
    const [{ agentVersion, promptVersion, since, decision }, assessment] = await Promise.all([
      loadLiveRelease(ctx, artifact),
      loadArtifactState(ctx, artifact),
    ])
    const [prompt, moved, actor, ofModel] = await Promise.all([
      promptVersion && loadArtifact(ctx, promptVersion.artifactId),
      loadArtifact(ctx, decision.artifactId),
      loadActor(ctx, decision.createdBy),
      describeModel(ctx, agentVersion),
    ])
    const standing = artifact.status === 'ARCHIVED' ? 'is archived, and was last live' : 'is live'
    const ofPrompt =
      prompt && promptVersion ? `the prompt ${prompt.name} v${promptVersion.number}` : 'no prompt on record'
    const versionIds = compact([agentVersion, promptVersion]).map(versionId)
    const other = question.versions.length > 0 && version?.id !== agentVersion.id ? version : undefined
    const ofOther = other ? `v${other.number} is not live. ${await describeModel(ctx, other)} ` : ''
    return {
      state: assessment.state,
      headline: `${ofOther}${artifact.name} v${agentVersion.number} ${standing} with ${ofPrompt}. ${ofModel}`,
      steps: [
        say(`${actor.name} made that live at ${formatIsoMinute(since)}.`, ...versionIds),
        sayDecision(moved.name, decision),
        sayState(artifact.name, agentVersion, assessment),
      ],
      actions: [{ text: `Open ${artifact.name}.`, id: artifactId(artifact) }],
      about: { artifact },
      next: ['PROMOTION_RATIONALE', 'REVISION_DIFF', 'EVALUATION_EXPLAIN'],
    }
  },
}
