import { tellDecision } from '../../diagnosis/investigation/telling.ts'
import { derived, quoted } from '../../diagnosis/statements.ts'
import { plural } from '../../platform/text.ts'
import { hasClaim } from '../../record/claims.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { deriveClaim } from '../../record/derive-claim.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { loadVersionHeads } from '../../record/timeline.ts'
import { artifactId, nounOf, versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { tellState } from '../tell.ts'

export const artifactExplain: Intent = {
  cues: [
    [3.5, 'status', 'named'],
    [3, 'explain', 'named'],
    [2.8, 'live', 'which'],
    [2.1, 'explain', 'it', '!stranger'],
    [2.1, 'explain', 'version'],
    [1.2, 'named', 'bare'],
    [1.2, 'version', 'bare'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, version: named }) {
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
    return {
      state: assessment.state,
      headline: `${what} ${hasClaim(artifact) ? claim.statement : assessment.reason}`,
      steps: [
        derived(
          description ? `Its description: ${quoted(description)}` : 'It has no description.',
          id,
          hasClaim(artifact) && `claim:${id}`,
        ),
        ...(version.notes
          ? [derived(`The notes of v${version.number}: ${quoted(version.notes)}`, versionId(version))]
          : []),
        tellState(name, version, assessment),
        ...(latest ? [tellDecision(name, latest)] : []),
      ],
      actions: [{ text: `Open ${name}.`, id }],
      confidence: claim.confidence,
      next: ['MEMORY_WHY', 'EVIDENCE_SHOW', 'IMPACT_OF'],
    }
  },
}
