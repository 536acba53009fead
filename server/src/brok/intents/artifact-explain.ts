import { truncate, formatList, pluralize } from '@broks-forge/sdk/format'
import { formatPrompt } from '@broks-forge/sdk/prompt'
import type { Version } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { toDecisionStatement } from '../../diagnosis/investigation/record-statements.ts'
import { derivedStatement, quoteVerbatim } from '../../diagnosis/statements.ts'
import { parseProfile } from '../../metrics/profiles.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'
import { hasClaim } from '../../record/claims/claims.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { deriveClaim } from '../../record/claims/derive-claim.ts'
import { loadActiveArtifactVersion, loadVersionState } from '../../record/states/states.ts'
import { loadVersionHeads } from '../../record/decisions/timeline.ts'
import { artifactId, kindNoun, versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { MAX_QUOTED_LENGTH, stateStatement } from '../explanations/statements.ts'

function describeContents(version: Version) {
  if (version.kind === 'PROMPT')
    return `reads ${quoteVerbatim(truncate(formatPrompt(getPromptTemplate(version)), MAX_QUOTED_LENGTH))}`
  if (version.kind === 'DATASET') return `has ${pluralize(datasetContent(version).itemCount, 'item')}.`
  if (version.kind === 'PROFILE')
    return `has ${formatList(parseProfile(version).metrics.map(({ label }) => quoteVerbatim(label)))}.`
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
    const active = await loadActiveArtifactVersion(ctx, artifact)
    const version = named ?? active
    const [assessment, decisions, versions] = await Promise.all([
      loadVersionState(ctx, version),
      loadDecisions(ctx, artifact.id),
      loadVersionHeads(ctx, artifact.id),
    ])
    const [id, { name, description }, latest] = [artifactId(artifact), artifact, decisions.at(-1)]
    const claim = deriveClaim(`${name} v${version.number}`, assessment)
    const standing = `${artifact.status === 'ARCHIVED' ? 'archived ' : ''}${kindNoun(artifact.kind)}`
    const what = `${name} is ${standing.startsWith('a') ? 'an' : 'a'} ${standing} with ${pluralize(versions.length, 'version')}, of which v${active.number} is active.`
    const contents = `v${version.number} ${describeContents(version)}`
    const result = hasClaim(artifact) ? claim.statement : assessment.reason
    return {
      state: assessment.state,
      headline: `${what} ${question.features.has('contents') ? contents : result}`,
      steps: [
        derivedStatement(
          description ? `Its description: ${quoteVerbatim(description)}` : 'It has no description.',
          id,
          hasClaim(artifact) && `claim:${id}`,
        ),
        ...(version.notes
          ? [derivedStatement(`The notes of v${version.number}: ${quoteVerbatim(version.notes)}`, versionId(version))]
          : []),
        derivedStatement(contents, versionId(version)),
        stateStatement(name, version, assessment),
        ...(latest ? [toDecisionStatement(name, latest)] : []),
      ],
      actions: [{ text: `Open ${name}.`, id }],
      confidence: claim.confidence,
      next: ['MEMORY_WHY', 'EVIDENCE_SHOW', 'IMPACT_OF'],
    }
  },
}
