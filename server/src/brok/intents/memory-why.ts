import { lowered, tellDecision } from '../../diagnosis/investigation/telling.ts'
import { quoted, unknown } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { choicesAmong, deedOf, type Decision } from '../../record/derive-decisions.ts'
import { artifactState } from '../../record/states.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Asked, Intent } from '../intent.ts'
import { andMore } from '../tell.ts'

const MOST_REMEMBERED = 8

function deedAskedFor({ text, features }: Asked['question']): [Decision['kind'] | null, string] {
  if (/\b(?:un-?archiv|restored\b)/i.test(text) && !features.has('version')) return ['RESTORATION', 'restoring of']
  if (/\b(?:archiv(?:e|ed|ing)|deprecated?)\b(?!-)/i.test(text)) return ['DEPRECATION', 'archiving of']
  return features.has('rollback') ? ['ROLLBACK', 'rollback of'] : [null, 'decision on']
}

export const memoryWhy: Intent = {
  cues: [
    [6.4, 'why', 'rollback', '!should'],
    [6.4, 'memory', 'rollback', '!should', '!evidence'],
    [5.25, 'why', 'chose', 'live', '!promote', '!fail', '!latency', '!cost'],
    [4.9, 'why', 'chose', '!fail', '!latency', '!cost', '!stranger'],
    [4.8, 'why', 'change', '!fail', '!latency', '!cost'],
    [5.15, 'why', 'memory', '!fail', '!promote', '!latency', '!cost'],
    [4.4, 'memory', 'named', '!fail'],
    [4.4, 'memory', 'version', '!fail'],
    [3.7, 'memory', 'named', '!why'],
    [3.3, 'memory', '!fail', '!stranger'],
    [3.2, 'why', 'named'],
    [3.2, 'why', 'version'],
    [3.2, 'rollback', 'past'],
    [1.6, 'why', 'it', '!stranger'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, version, question }) {
    const [decisions, { state }] = await Promise.all([loadDecisions(ctx, artifact.id), artifactState(ctx, artifact)])
    const id = artifactId(artifact)
    const [kind, deed] = deedAskedFor(question)
    const named = question.versions.length > 0 ? version : undefined
    const isOfVersion = ({ versionId, replacedVersionId }: Decision) =>
      !named || versionId === named.id || (kind === 'ROLLBACK' && replacedVersionId === named.id)
    const isWanted = (decision: Decision) =>
      decision.rationale !== null && (!kind || decision.kind === kind) && isOfVersion(decision)
    const wanted = decisions.filter(isWanted)
    const latest = choicesAmong(decisions).findLast(isWanted) ?? wanted.at(-1)
    const told = wanted.slice(-MOST_REMEMBERED)
    const nothing = `No reason is on record for any ${deed} ${artifact.name}${named ? ` v${named.number}` : ''}.`
    return {
      state: latest ? state : 'UNKNOWN',
      headline: latest
        ? `${artifact.name}: ${lowered(deedOf(latest))}, because ${quoted(latest.rationale ?? '')}`
        : nothing,
      steps: latest
        ? [...told.map((decision) => tellDecision(artifact.name, decision)), ...andMore(wanted.length, told.length, id)]
        : [unknown("Brok only repeats what was written: a promotion's reason, or a version's notes.", id)],
      actions: [{ text: 'Open its history.', id }],
      about: { artifact },
      next: ['DECISION_EVIDENCE', 'REVISION_DIFF'],
    }
  },
}
