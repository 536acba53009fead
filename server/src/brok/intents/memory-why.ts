import { lowerFirst, toDecisionStatement } from '../../diagnosis/investigation/record-statements.ts'
import { quoteVerbatim, unknownStatement } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { filterVersionChoices, describeDecision, type Decision } from '../../record/decisions/derive-decisions.ts'
import { loadArtifactState } from '../../record/states/states.ts'
import { artifactId } from '../../versions/kinds.ts'
import { formatWhoAndWhen } from '../scope/version-decisions.ts'
import type { QuestionContext, Intent } from '../intent.ts'
import { findConcepts, isPlainWord, NAME_PLACEHOLDER, stemWords } from '../language/words.ts'
import { andMoreStatement } from '../explanations/statements.ts'

const MAX_RATIONALES = 8

function askedDecisionKind({ text, features }: QuestionContext['question']): [Decision['kind'] | null, string] {
  if (/\b(?:un-?archiv|restored\b)/i.test(text) && !features.has('version')) return ['RESTORATION', 'restoring of']
  if (/\b(?:archiv(?:e|ed|ing)|deprecated?)\b(?!-)/i.test(text)) return ['DEPRECATION', 'archiving of']
  return features.has('rollback') ? ['ROLLBACK', 'rollback of'] : [null, 'decision on']
}

/** In "Why is it hallucinating?" nothing asks for a decision, so only a reason that speaks of that is an answer. */
function topicWords({ features, words }: QuestionContext['question']) {
  const isOfAsking = (word: string) =>
    (['why', 'chose', 'change', 'past', 'live', 'domain'] as const).some((concept) => findConcepts([word]).has(concept))
  return features.has('memory')
    ? []
    : words.filter((word) => word !== NAME_PLACEHOLDER && !isPlainWord(word) && !isOfAsking(word))
}

export const memoryWhy: Intent = {
  cues: [
    [7.05, 'whyWe', 'rollback'],
    [5.05, 'whyWe', 'chose'],
    [6.4, 'why', 'rollback', '!should'],
    [6.4, 'memory', 'rollback', '!should', '!evidence'],
    [5.25, 'why', 'chose', 'live', '!promote', '!fail', '!latency', '!cost'],
    [4.9, 'why', 'chose', '!fail', '!latency', '!cost', '!stranger'],
    [4.8, 'why', 'change', '!fail', '!latency', '!cost'],
    [5.15, 'why', 'memory', '!fail', '!promote', '!latency', '!cost'],
    [4.4, 'memory', 'named', '!fail'],
    [4.4, 'memory', 'version', '!fail'],
    [4.9, 'who', 'rollback', 'past'],
    [4.9, 'when', 'rollback', 'past'],
  ],
  allows: ['provider', 'who', 'when'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer(asked) {
    const { ctx, artifact, version, question } = asked
    const [decisions, { state }] = await Promise.all([
      loadDecisions(ctx, artifact.id),
      loadArtifactState(ctx, artifact),
    ])
    const id = artifactId(artifact)
    const [kind, deed] = askedDecisionKind(question)
    const named = question.versions.length > 0 ? version : undefined
    const { window } = question
    const isWayBack = kind === 'ROLLBACK' && /^(?:to|restored?)$/.test(question.versions[0]?.after ?? '')
    const isMeant = (decision: Decision) =>
      (!kind || decision.kind === kind) &&
      (!named || named.id === (kind === 'ROLLBACK' && !isWayBack ? decision.replacedVersionId : decision.versionId)) &&
      (!window || (decision.createdAt >= window.from && decision.createdAt <= window.to))
    const made = decisions.filter(isMeant)
    const reasoned = made.filter(({ rationale }) => rationale !== null)
    const matter = kind ? [] : topicWords(question)
    const wanted = reasoned.filter(
      ({ rationale }) =>
        matter.length === 0 || stemWords(rationale ?? '').some((stem) => stemWords(matter.join(' ')).includes(stem)),
    )
    const latest = filterVersionChoices(decisions).findLast((decision) => wanted.includes(decision)) ?? wanted.at(-1)
    const told = reasoned.slice(-MAX_RATIONALES)
    const subject = `${deed} ${artifact.name}${named ? `${isWayBack ? ' to' : ''} v${named.number}` : ''}${window ? ` ${window.words}` : ''}`
    const nothing =
      made.length === 0
        ? `There was no ${subject}.`
        : `No reason is on record for any ${subject}${matter.length > 0 ? ` that speaks of ${quoteVerbatim(matter.join(' '))}` : ''}.`
    return {
      state: latest ? state : 'UNKNOWN',
      headline: latest
        ? `${artifact.name}: ${lowerFirst(describeDecision(latest))}${await formatWhoAndWhen(asked, latest)}, because ${quoteVerbatim(latest.rationale ?? '')}`
        : nothing,
      steps: [
        ...(latest
          ? []
          : [unknownStatement("Brok only repeats what was written: a promotion's reason, or a version's notes.", id)]),
        ...told.map((decision) => toDecisionStatement(artifact.name, decision)),
        ...andMoreStatement(reasoned.length, told.length, id),
      ],
      actions: [{ text: 'Open its history.', id }],
      about: { artifact },
      next: latest ? ['DECISION_EVIDENCE', 'REVISION_DIFF'] : ['FAILURE_EXPLAIN', 'REVISION_DIFF'],
    }
  },
}
