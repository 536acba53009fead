import { clip, listed, plural } from '@broks-forge/sdk/format'
import type { Version } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import { datasetContent } from '../../datasets/item.ts'
import { tellDecision } from '../../diagnosis/investigation/telling.ts'
import { derived, quoted } from '../../diagnosis/statements.ts'
import { profileOf } from '../../metrics/profiles.ts'
import { templateOf } from '../../prompts/prompts.ts'
import { hasClaim } from '../../record/claims.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { deriveClaim } from '../../record/derive-claim.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { loadVersionHeads } from '../../record/timeline.ts'
import { artifactId, nounOf, versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { MOST_QUOTED, tellState } from '../tell.ts'

function contentsOf(version: Version) {
  if (version.kind === 'PROMPT') return `reads ${quoted(clip(templateOf(version), MOST_QUOTED))}`
  if (version.kind === 'DATASET') return `has ${plural(datasetContent(version).itemCount, 'item')}.`
  if (version.kind === 'PROFILE') return `has ${listed(profileOf(version).metrics.map(({ label }) => quoted(label)))}.`
  const { model, provider } = agentSettings(version)
  return model
    ? `names the model ${model}.`
    : provider
      ? "uses its provider's default model."
      : 'is called at its own URL, and names no model.'
}

export const artifactExplain: Intent = {
  cues: [
    [4.25, 'contents', 'named', '!fail', '!fault', '!depend', '!why'],
    [3.5, 'status', 'named'],
    [3, 'explain', 'named'],
    [2.1, 'explain', 'version'],
    [1.2, 'named', 'bare'],
    [1.2, 'version', 'bare'],
    [3.3, 'how', 'status', 'it', '!all'],
    [2.1, 'explain', 'it', '!stranger'],
    [4.8, 'aPart', 'live', 'which', '!why', '!fail', '!should', '!past'],
  ],
  allows: ['runsWith', 'howMany'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, version: named, question }) {
    const active = await activeVersionOf(ctx, artifact)
    const version = named ?? active
    const [assessment, decisions, versions] = await Promise.all([
      versionState(ctx, version),
      loadDecisions(ctx, artifact.id),
      loadVersionHeads(ctx, artifact.id),
    ])
    const [id, { name, description }, latest] = [artifactId(artifact), artifact, decisions.at(-1)]
    const claim = deriveClaim(`${name} v${version.number}`, assessment)
    const standing = `${artifact.status === 'ARCHIVED' ? 'archived ' : ''}${nounOf(artifact.kind)}`
    const what = `${name} is ${standing.startsWith('a') ? 'an' : 'a'} ${standing} with ${plural(versions.length, 'version')}, of which v${active.number} is active.`
    const contents = `v${version.number} ${contentsOf(version)}`
    const result = hasClaim(artifact) ? claim.statement : assessment.reason
    return {
      state: assessment.state,
      headline: `${what} ${question.features.has('contents') ? contents : result}`,
      steps: [
        derived(
          description ? `Its description: ${quoted(description)}` : 'It has no description.',
          id,
          hasClaim(artifact) && `claim:${id}`,
        ),
        ...(version.notes
          ? [derived(`The notes of v${version.number}: ${quoted(version.notes)}`, versionId(version))]
          : []),
        derived(contents, versionId(version)),
        tellState(name, version, assessment),
        ...(latest ? [tellDecision(name, latest)] : []),
      ],
      actions: [{ text: `Open ${name}.`, id }],
      confidence: claim.confidence,
      next: ['MEMORY_WHY', 'EVIDENCE_SHOW', 'IMPACT_OF'],
    }
  },
}
