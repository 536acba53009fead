// Derives the eight answers, and what to do next, from the facts about a job.
import { count, plural } from '@broks-forge/sdk/format'
import { dropOf } from '../../evaluations/drops/drop.ts'
import { isActive } from '../../evaluations/pins.ts'
import { totalOf } from '../../evaluations/rates.ts'
import { textLoss } from '../../platform/erased.ts'
import { hasClaim } from '../../record/claims.ts'
import { movesPointer } from '../../record/derive-decisions.ts'
import { scoredItemsOf } from '../../record/evidence.ts'
import { hasEnded } from '../../record/job-sql.ts'
import { confidenceOf } from '../../record/vocabulary.ts'
import { nounOf, versionId } from '../../versions/kinds.ts'
import { CAUSES } from '../causes.ts'
import {
  derived,
  inferred,
  MOST_TOLD,
  suggested,
  unknown,
  type Action,
  type FollowUp,
  type Statement,
} from '../statements.ts'
import type { CaseFile } from './case-file.ts'
import { precedentsHeadline, tellChanges, tellFinding, tellOutcome, tellPrecedent } from './telling.ts'
import { decisionsOf, isRecent, timelineOf } from './timeline.ts'
import { rollBack } from './ways-back.ts'

const whereOutside = ({ job }: CaseFile) =>
  dropOf(job)?.changed.includes('PROFILE') ? 'a judge or a scorer' : 'the service, its load or chance'

const sameAs = ({ job }: CaseFile) =>
  dropOf(job)
    ? 'Nothing that it pinned explains its fall from the last good job'
    : 'It pinned the same as the last good job'

function relatedChanges(file: CaseFile): Statement[] {
  const { id, lastGood, relatedDays } = file
  const goodId = lastGood && `evaluation:${lastGood.job.id}`
  let differences = [
    unknown('No earlier job of this agent and dataset was free of trouble, so there is nothing to set it against.', id),
  ]
  const outside = file.isTroubled ? `, so the cause lies outside Forge: in ${whereOutside(file)}` : ''
  if (lastGood?.changes.length === 0) differences = [inferred(`${sameAs(file)}${outside}.`, id, goodId)]
  else if (lastGood) differences = tellChanges(lastGood.changes, goodId as string)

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

function impactOf({ job, id, pinned, state, rootCause }: CaseFile): Statement[] {
  const isUnread = state !== 'HEALTHY' && textLoss(job) !== null
  if (rootCause.conclusion !== 'FOUND' && !isUnread)
    return [derived(state === 'HEALTHY' ? 'Nothing is affected.' : 'No run is known to have gone wrong.', id)]
  const missed = `${count(totalOf(job) - job.passed)} of ${plural(totalOf(job), 'run')} did not pass`
  const unrun = job.planned - totalOf(job)
  const subjects = pinned.filter(({ artifact }) => hasClaim(artifact))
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

function actionsOf({ job, id, state, rootCause, lastGood, rollbacks }: CaseFile): Action[] {
  if (isActive(job)) return [{ text: 'Wait for the job to finish.', id }]
  if (state !== 'HEALTHY' && textLoss(job))
    return [
      { text: `Start a new job to learn more: the texts of this one ${textLoss(job)}.`, id: `agent:${job.agentId}` },
    ]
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
  const compared = lastGood
    ? [{ text: 'Compare it with the last good job.', id, against: `evaluation:${lastGood.job.id}` }]
    : []
  return [...rollbacks.map(rollBack), ...fixes, ...compared]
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

function jobFollowUps({ id, isTroubled }: Pick<CaseFile, 'id' | 'isTroubled'>): FollowUp[] {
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
      headline: top
        ? top.text
        : state === 'HEALTHY'
          ? rootCause.headline
          : rootCause.conclusion === 'NOTHING_TO_FIND'
            ? reason
            : `${reason} ${rootCause.headline}`,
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
