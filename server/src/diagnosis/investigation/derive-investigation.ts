// From a job's case file to the eight answers, the timeline and what to do next.
import { isActive } from '../../evaluations/pins.ts'
import { totalOf } from '../../evaluations/rates.ts'
import { count, plural } from '../../platform/text.ts'
import { movesPointer } from '../../record/derive-decisions.ts'
import { scoredItemsOf } from '../../record/evidence.ts'
import { happenedAt, hasEnded } from '../../record/job-sql.ts'
import { precedentId } from '../../record/precedents.ts'
import { confidenceOf } from '../../record/vocabulary.ts'
import { artifactId, nounOf, versionId } from '../../versions/kinds.ts'
import { CAUSES } from '../causes.ts'
import { derived, inferred, suggested, unknown, type Action, type FollowUp, type Statement } from '../statements.ts'
import type { CaseFile } from './case-file.ts'
import { precedentsHeadline, tellChange, tellDecision, tellFinding, tellOutcome, tellPrecedent } from './telling.ts'

export const EVENT_KINDS = {
  DECISION: 'A promotion or a rollback of its agent or prompt, in the days before.',
  DATASET_CHANGE: 'A new version of its dataset or its metrics, in the days before.',
  PRECEDENT: 'One of its closest precedents.',
  LAST_GOOD_JOB: 'The last job of its agent and dataset that was not troubled.',
  JOB: 'The job itself.',
  LATER_DECISION: 'A decision since, on something that it pinned.',
}

export interface TimelineEvent extends Statement {
  at: Date
  kind: keyof typeof EVENT_KINDS
}

const DAY_MS = 86_400_000
/** A list of statements that is read as prose. The timeline has them all. */
const MOST_TOLD = 5

const decisionsOf = ({ pinned }: CaseFile) =>
  pinned
    .flatMap(({ artifact, decisions }) =>
      decisions.map((decision) => ({ artifact, decision, ...tellDecision(artifact.name, decision) })),
    )
    .sort((a, b) => a.decision.createdAt.getTime() - b.decision.createdAt.getTime())

const isRecent = (file: CaseFile, at: Date) =>
  at <= file.at && file.at.getTime() - at.getTime() <= file.relatedDays * DAY_MS

function timelineOf(file: CaseFile): TimelineEvent[] {
  const { job, id, at, title, lastGood, precedents } = file
  const decisions = decisionsOf(file).flatMap(
    ({ artifact, decision: { createdAt, versionNumber }, text, basis, references }): TimelineEvent | [] => {
      const earlier = artifact.kind === 'AGENT' || artifact.kind === 'PROMPT' ? 'DECISION' : 'DATASET_CHANGE'
      if (earlier === 'DATASET_CHANGE' && versionNumber === 1 && createdAt <= at) return []
      return createdAt > at || isRecent(file, createdAt)
        ? { at: createdAt, kind: createdAt > at ? 'LATER_DECISION' : earlier, text, basis, references }
        : []
    },
  )
  const past = precedents.closest.map((close): TimelineEvent => ({
    at: new Date(close.precedent.earlier.at),
    kind: 'PRECEDENT',
    ...derived(
      `${close.title}: ${close.precedent.earlier.cause?.words ?? 'troubled'}.`,
      precedentId(close.precedent),
      `evaluation:${close.precedent.earlier.id}`,
    ),
  }))
  const good: TimelineEvent[] = lastGood
    ? [{ at: happenedAt(lastGood.job), kind: 'LAST_GOOD_JOB', ...tellOutcome(lastGood.job, lastGood.title) }]
    : []
  const own: TimelineEvent = {
    at,
    kind: 'JOB',
    ...derived(`${tellOutcome(job, title).text} ${file.isTroubled ? file.reason : ''}`.trim(), id),
  }
  return [...decisions, ...past, ...good, own].sort((a, b) => a.at.getTime() - b.at.getTime())
}

export function relatedChanges(file: CaseFile): Statement[] {
  const { id, lastGood, relatedDays } = file
  const goodId = lastGood && `evaluation:${lastGood.job.id}`
  let differences = [
    unknown('No earlier job of this agent and dataset was free of trouble, so there is nothing to set it against.', id),
  ]
  if (lastGood?.changes.length === 0)
    differences = [
      inferred(
        'It pinned the same as the last good job, so the cause lies outside Forge: in the service, its load or chance.',
        id,
        goodId,
      ),
    ]
  else if (lastGood)
    differences = lastGood.changes
      .map((change) => tellChange(change))
      .map((told) => ({ ...told, references: [...told.references, goodId as string] }))

  const cited = new Set(differences.flatMap(({ references }) => references))
  // An artifact's first version was not promoted in place of anything.
  const recent = decisionsOf(file).filter(
    ({ decision }) => decision.replacedVersionId && isRecent(file, decision.createdAt) && !cited.has(decision.publicId),
  )
  const more = recent.length - MOST_TOLD
  return [
    ...differences,
    ...recent.slice(-MOST_TOLD).map(({ text, references }) => inferred(text, ...references)),
    ...(more > 0
      ? [derived(`The timeline has ${plural(more, 'more decision')} from the ${relatedDays} days before.`, id)]
      : []),
  ]
}

export function impactOf({ job, id, pinned, state, rootCause }: CaseFile): Statement[] {
  if (rootCause.conclusion !== 'FOUND')
    return [derived(state === 'HEALTHY' ? 'Nothing is affected.' : 'No run is known to have gone wrong.', id)]
  const missed = `${count(totalOf(job) - job.passed)} of ${plural(totalOf(job), 'run')} did not pass`
  const unrun = job.planned - totalOf(job)
  const subjects = pinned.filter(({ artifact }) => artifact.kind === 'AGENT' || artifact.kind === 'PROMPT')
  return [
    derived(`${missed}${unrun > 0 ? `, and ${count(unrun)} were not run` : ''}.`, id),
    ...subjects.map(({ artifact, version, decisions }) => {
      const name = `The ${nounOf(artifact.kind)} ${artifact.name} v${version.number}`
      const wasActive = decisions.some((decision) => movesPointer(decision) && decision.versionId === version.id)
      const standing =
        artifact.activeVersionId === version.id
          ? 'is the active version'
          : wasActive
            ? 'was active, and is no longer'
            : 'has never been active'
      return derived(`${name} ${standing}.`, versionId(version))
    }),
  ]
}

export function actionsOf({ job, id, rootCause, lastGood, pinned, state }: CaseFile): Action[] {
  if (isActive(job)) return [{ text: 'Wait for the job to finish.', id }]
  const [top, ...others] = rootCause.findings
  if (!top) return job.status === 'COMPLETED' ? [] : [{ text: 'Resume the job.', id }]
  const serious = others.filter(({ severity }) => severity === 'CRITICAL' || severity === 'HIGH').slice(0, 2)
  const fixes = [top, ...serious].map(({ cause, examples }) => ({
    text: CAUSES[cause].recommendation,
    id:
      cause === 'AUTHENTICATION' || cause === 'UNKNOWN_MODEL'
        ? `agent:${job.agentId}`
        : (CAUSES[cause].group === 'ANSWER' && examples[0]) || id,
  }))
  const changed = new Set(lastGood?.changes.map(({ version }) => version?.id))
  const live = pinned.filter(
    ({ artifact, version }) => state === 'FAILED' && changed.has(version.id) && artifact.activeVersionId === version.id,
  )
  const rollbacks = live
    .filter(({ artifact }) => artifact.kind === 'AGENT' || artifact.kind === 'PROMPT')
    .map(({ artifact, version }) => ({
      text: `${artifact.name} v${version.number} is active and was not in the last good job. Consider rolling it back.`,
      id: artifactId(artifact),
    }))
  const compared = lastGood
    ? [{ text: 'Compare it with the last good job.', id, against: `evaluation:${lastGood.job.id}` }]
    : []
  return [...rollbacks, ...fixes, ...compared]
}

function sureness({ job, id, rootCause }: CaseFile): Statement[] {
  const items = scoredItemsOf(job)
  const [top] = rootCause.findings
  const counted = derived(
    `Confidence is ${confidenceOf(items).toLowerCase()}: ${plural(items, 'scored item')} ${items === 1 ? 'is' : 'are'} behind this.`,
    id,
  )
  if (!top) return [counted]
  const kind =
    top.basis === 'INFERRED'
      ? inferred('The top cause is a reading of what changed. Running the earlier version again would confirm it.', id)
      : derived('The top cause is counted from the job itself, not inferred.', id)
  return [counted, kind]
}

export function jobFollowUps({ id, isTroubled }: Pick<CaseFile, 'id' | 'isTroubled'>): FollowUp[] {
  const questions = isTroubled
    ? ['Where did it break?', 'Has this happened before?', 'Should we roll it back?', 'What depends on it?']
    : ['Should we promote it?', 'What depends on it?']
  return questions.map((question) => ({ question, about: id }))
}

export function deriveInvestigation(file: CaseFile) {
  const { job, id, title, state, reason, rootCause, precedents, lastGood } = file
  const [top, ...contributing] = rootCause.findings.map(tellFinding)
  const immediate = top ?? (rootCause.conclusion === 'CANNOT_TELL' ? unknown : derived)(rootCause.headline, id)
  const historical = [derived(precedentsHeadline(precedents), id), ...precedents.closest.flatMap(tellPrecedent)]
  const causes = { immediate: [immediate], contributing, historical, relatedChanges: relatedChanges(file) }
  const [impact, actions] = [impactOf(file), actionsOf(file)]
  const remembered = decisionsOf(file).filter(
    ({ decision }) =>
      decision.rationale !== null && file.pinned.some(({ version }) => version.id === decision.versionId),
  )
  const evidence = [
    derived(
      `This job${hasEnded(job) ? `, which ${{ SUPPORTS: 'supports', CONTRADICTS: 'contradicts', INCONCLUSIVE: 'says nothing sure of' }[file.stance]} the versions that it pinned` : ''}.`,
      hasEnded(job) ? `evidence:${id}` : id,
    ),
    ...(lastGood ? [tellOutcome(lastGood.job, `The last good job, ${lastGood.title},`)] : []),
    ...(rootCause.findings[0]?.examples.length
      ? [derived('Runs that show the top cause.', ...rootCause.findings[0].examples)]
      : []),
  ]
  const answers = {
    'What happened?': [tellOutcome(job, title), derived(reason, id)],
    'Why?': [immediate, ...contributing],
    'What changed?': causes.relatedChanges,
    'Has it happened before?': historical,
    'What is affected?': impact,
    'How sure are we?': sureness(file),
    'On what evidence?': evidence,
    'What next?':
      actions.length > 0
        ? actions.map((action) => suggested(action.text, action.id))
        : [suggested('Nothing needs doing.', id)],
  }
  return {
    job,
    verdict: {
      state,
      headline: top ? top.text : state === 'HEALTHY' ? rootCause.headline : `${reason} ${rootCause.headline}`,
    },
    confidence: confidenceOf(scoredItemsOf(job)),
    rootCause,
    timeline: timelineOf(file),
    causes,
    impact,
    memory: remembered.map(({ text, basis, references }): Statement => ({ text, basis, references })),
    actions,
    followUps: jobFollowUps(file),
    answers: Object.entries(answers).map(([question, statements]) => ({ question, statements })),
  }
}

export type Investigation = ReturnType<typeof deriveInvestigation>
