// Why a version was made active, what was known then, and what else is on record of an artifact's decisions.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type { Artifact } from '../../../generated/prisma/client.ts'
import { sayDecision, lowerFirst } from '../../diagnosis/investigation/record-statements.ts'
import { MAX_LISTED, quote, say, formatIsoMinute, sayUnknown, compact } from '../../diagnosis/statements.ts'
import { loadActor } from '../../access/actors.graphql.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { filterVersionChoices, describeDecision, type Decision } from '../../record/decisions/derive-decisions.ts'
import { loadActiveVersion, loadVersionState, loadArtifactState } from '../../record/states/states.ts'
import { versionId, artifactId } from '../../versions/kinds.ts'
import { listEvidence, type Timing } from '../../record/states/evidence.ts'
import type { Intent, QuestionContext, IntentReply } from '../intent.ts'
import { sayRest, sayState, sayEvidence } from '../explanations/statements.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { isPlainWord, NAME_PLACEHOLDER, stemWords, meansAnyOf } from '../language/words.ts'

/** Such as " by Ada at 2027-01-02T09:30Z", if the question is about who or when, or names a time. Else empty. */
async function formatWhoAndWhen({ ctx, question }: QuestionContext, { createdBy, createdAt }: Decision) {
  const isAsked = hasAnyFeature(question, 'who', 'when', 'window')
  return isAsked ? ` by ${(await loadActor(ctx, createdBy)).name} at ${formatIsoMinute(createdAt)}` : ''
}

/** The decisions that made the named version active, or else the active one. Oldest first. */
async function loadVersionDecisions(asked: QuestionContext & { artifact: Artifact }) {
  const { ctx, artifact, version: named, question } = asked
  const version = named ?? (await loadActiveVersion(ctx, artifact))
  const [all, assessment] = await Promise.all([loadDecisions(ctx, artifact.id), loadVersionState(ctx, version)])
  const decisions = filterVersionChoices(all).filter((decision) => decision.versionId === version.id)
  const name = `${artifact.name} v${version.number}`
  const never: IntentReply = {
    state: assessment.state,
    headline: `${name} was never promoted.${question.words.includes('not') ? ' The record has no reasons for what was not done.' : ''}`,
    steps: [
      say(version.notes ? `Its notes: ${quote(version.notes)}` : 'It has no notes.', versionId(version)),
      sayState(artifact.name, version, assessment),
    ],
    about: { artifact, version },
    next: ['PROMOTION_ADVICE', 'EVIDENCE_SHOW'],
  }
  return { version, name, decisions, assessment, never }
}

export const promotionRationale: Intent = {
  cues: [
    [7.05, 'whyWe', 'promote', '!rollback', '!without'],
    [6.5, 'why', 'promote', '!rollback', '!fail'],
    [6.3, 'why', 'promote', 'past', '!rollback'],
    [5.2, 'why', 'live', '!fail', '!latency', '!cost'],
    [5.1, 'why', 'chose', 'version', '!fail'],
    [4.9, 'memory', 'promote'],
    [4.9, 'who', 'promote', '!should'],
    [4.9, 'when', 'promote', 'past'],
  ],
  allows: ['who', 'when'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer(asked) {
    const { artifact } = asked
    const { version, name, decisions, assessment, never } = await loadVersionDecisions(asked)
    const decision =
      decisions.findLast(({ kind, reason }) => kind === 'PROMOTION' && reason !== null) ??
      decisions.findLast(({ reason }) => reason !== null) ??
      decisions.at(-1)
    if (!decision) return never
    const source = decision.reason === null ? 'no reason was given, and its notes say' : 'the reason given was'
    const first =
      decision.fromVersionId === null ? ' as the first version' : decision.kind === 'ROLLBACK' ? ' in a rollback' : ''
    const told = decisions.slice(-MAX_LISTED)
    return {
      state: decision.rationale === null ? 'UNKNOWN' : assessment.state,
      headline: `${artifact.activeVersionId === version.id ? '' : `${name} is not active now. `}${name} was made active${first}${await formatWhoAndWhen(asked, decision)}; ${decision.rationale === null ? 'no reason is on record.' : `${source} ${quote(decision.rationale)}`}`,
      steps: [
        ...told.map((each) => sayDecision(artifact.name, each)),
        ...sayRest(decisions.length, told.length, decision.publicId),
        sayState(artifact.name, version, assessment),
      ],
      actions: [{ text: 'Open the decision.', id: decision.publicId }],
      about: { artifact, version },
      next: ['DECISION_EVIDENCE', 'REVISION_DIFF'],
    }
  },
}

export const decisionEvidence: Intent = {
  cues: [
    [6.8, 'evidence', 'decision', '!without', '!contradict', '!should'],
    [6.7, 'evidence', 'promote', 'past', '!without'],
    [6.6, 'evidence', 'rollback', 'past', '!without'],
    [6.1, 'evidence', 'decision', 'version'],
    [5.6, 'know', 'decision'],
    [5.5, 'evidence', 'promote', '!should', '!without'],
    [5.5, 'evidence', 'chose', 'past', '!without'],
  ],
  allows: ['figures', 'live'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer(asked) {
    const { ctx, artifact, question } = asked
    const { version, name, decisions, assessment, never } = await loadVersionDecisions(asked)
    const { features } = question
    const kind = features.has('rollback') ? 'ROLLBACK' : features.has('promote') ? 'PROMOTION' : undefined
    const decision = decisions.findLast((each) => each.kind === kind) ?? decisions.at(-1)
    if (!decision) return never
    const read = async (timing: Timing, when: string) => {
      const page = listEvidence(ctx, version.id, { first: 3, timing }, decision.createdAt)
      const [{ nodes }, total] = await Promise.all([page.rows(), page.totalCount()])
      const told = await Promise.all(nodes.map((piece) => sayEvidence(ctx, piece, when)))
      return { total, steps: [...told, ...sayRest(total, nodes.length, decision.publicId)] }
    }
    const [then, since] = await Promise.all([read('AT_THE_TIME', ', at the time'), read('SINCE', ', since')])
    const backing = then.total === 0 ? 'No job had run' : `${pluralize(then.total, 'job')} had run`
    return {
      state: assessment.state,
      headline: `${backing} ${name} when it was made active, and ${since.total === 0 ? 'none' : formatCount(since.total)} ${since.total > 1 ? 'have' : 'has'} since.`,
      steps: [
        sayDecision(artifact.name, decision),
        ...then.steps,
        ...since.steps,
        sayState(artifact.name, version, assessment),
      ],
      actions: [{ text: 'Open the decision.', id: decision.publicId }],
      about: { artifact, version },
      next: ['PROMOTION_RATIONALE', 'DECISIONS_UNSUPPORTED'],
    }
  },
}

const MAX_RATIONALES = 8

function askedDecisionKind({ text, features }: QuestionContext['question']): [Decision['kind'] | null, string] {
  if (/\b(?:un-?archiv|restored\b)/i.test(text) && !features.has('version')) return ['RESTORATION', 'restoring of']
  if (/\b(?:archiv(?:e|ed|ing)|deprecated?)\b(?!-)/i.test(text)) return ['DEPRECATION', 'archiving of']
  return features.has('rollback') ? ['ROLLBACK', 'rollback of'] : [null, 'decision on']
}

/** In "Why is it hallucinating?" nothing asks for a decision, so only a reason that speaks of that is an answer. */
function topicWords({ features, words }: QuestionContext['question']) {
  const isOfAsking = (word: string) => meansAnyOf(word, 'why', 'chose', 'change', 'past', 'live', 'domain')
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
    [4.4, 'memory', ['named', 'version'], '!fail'],
    [4.9, ['who', 'when'], 'rollback', 'past'],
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
        : `No reason is on record for any ${subject}${matter.length > 0 ? ` that speaks of ${quote(matter.join(' '))}` : ''}.`
    return {
      state: latest ? state : 'UNKNOWN',
      headline: latest
        ? `${artifact.name}: ${lowerFirst(describeDecision(latest))}${await formatWhoAndWhen(asked, latest)}, because ${quote(latest.rationale ?? '')}`
        : nothing,
      steps: compact([
        !latest && sayUnknown("Brok only repeats what was written: a promotion's reason, or a version's notes.", id),
        ...told.map((decision) => sayDecision(artifact.name, decision)),
        ...sayRest(reasoned.length, told.length, id),
      ]),
      actions: [{ text: 'Open its history.', id }],
      about: { artifact },
      next: latest ? ['DECISION_EVIDENCE', 'REVISION_DIFF'] : ['FAILURE_EXPLAIN', 'REVISION_DIFF'],
    }
  },
}
