import { formatList, pluralize } from '@broks-forge/sdk/format'
import { formatPrompt } from '@broks-forge/sdk/prompt'
import type { Version } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { sayDecision } from '../../diagnosis/investigation/record-statements.ts'
import { say, quote, compact } from '../../diagnosis/statements.ts'
import { parseProfile } from '../../metrics/profiles.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'
import { hasClaim } from '../../record/claims/claims.ts'
import { loadDecisions, loadVersionHeads } from '../../record/decisions/decisions.ts'
import { deriveClaim } from '../../record/claims/derive-claim.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { artifactId, kindNoun, versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { sayState, quoteStart } from '../explanations/statements.ts'

function describeContents(version: Version) {
  if (version.kind === 'PROMPT') return `reads ${quoteStart(formatPrompt(getPromptTemplate(version)))}`
  if (version.kind === 'DATASET') return `has ${pluralize(datasetContent(version).itemCount, 'item')}.`
  if (version.kind === 'PROFILE')
    return `has ${formatList(parseProfile(version).metrics.map(({ label }) => quote(label)))}.`
  const { model, provider, runOn, module, command, codeHash } = agentSettings(version)
  if (runOn) {
    const code = command
      ? `the command ${quote(command.join(' '))}`
      : module
        ? `the function ${quote(module)}`
        : 'a function'
    return `is ${codeHash ? code : 'at a URL of its own'}, which a runner calls${model ? ` with the model ${model}` : ''}.`
  }
  if (model) return `names the model ${model}.`
  return provider ? "uses its provider's default model." : 'is called at its own URL, and names no model.'
}

export const artifactExplain: Intent = {
  cues: [
    [4.25, 'contents', 'named', '!fail', '!fault', '!depend', '!why'],
    [3.5, 'status', 'named'],
    [3, 'explain', 'named'],
    [2.1, 'explain', 'version'],
    [1.2, ['named', 'version'], 'bare'],
    [3.3, 'how', 'status', 'it', '!all'],
    [2.1, 'explain', 'it', '!stranger'],
    [4.8, 'aPart', 'live', 'which', '!why', '!fail', '!should', '!past'],
  ],
  allows: ['runsWith', 'howMany'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, version: named, question }) {
    const active = await loadActiveVersion(ctx, artifact)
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
    const described = description ? `Its description: ${quote(description)}` : 'It has no description.'
    const result = hasClaim(artifact) ? claim.statement : assessment.reason
    return {
      state: assessment.state,
      headline: `${what} ${question.features.has('contents') ? contents : result}`,
      steps: compact([
        say(described, id, hasClaim(artifact) && `claim:${id}`),
        version.notes && say(`The notes of v${version.number}: ${quote(version.notes)}`, versionId(version)),
        say(contents, versionId(version)),
        sayState(name, version, assessment),
        latest && sayDecision(name, latest),
      ]),
      actions: [{ text: `Open ${name}.`, id }],
      confidence: claim.confidence,
      next: ['MEMORY_WHY', 'EVIDENCE_SHOW', 'IMPACT_OF'],
    }
  },
}
