// Derives the eight answers, and what to do next, from the facts about a job.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { findStoredDrop } from '../../evaluations/drops/drop.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { hasClaim } from '../../record/claims/claims.ts'
import { movesPointer } from '../../record/decisions/derive-decisions.ts'
import { countScoredItems } from '../../record/states/evidence.ts'
import { hasEnded } from '../../record/job-sql.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { kindNoun, versionId } from '../../versions/kinds.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { CAUSES } from '../causes.ts'
import { say, infer, MAX_LISTED, suggest, sayUnknown, compact, type Action, type Statement } from '../statements.ts'
import { deriveSummary, describeOutsideCause, NO_GOOD_JOB } from './derive-summary.ts'
import type { InvestigationFacts } from './investigation-facts.ts'
import { formatPrecedentsHeadline, sayChanges, sayFinding, sayOutcome, sayPrecedent } from './record-statements.ts'
import { listPinnedDecisions, isRecent, computeTimeline } from './timeline.ts'
import { toRollbackAction } from './rollback-options.ts'

const describeUnchangedPins = ({ job }: InvestigationFacts) =>
  findStoredDrop(job)
    ? 'Nothing that it pinned explains its fall from the last good job'
    : 'It pinned the same as the last good job'

function describeRelatedChanges(file: InvestigationFacts): Statement[] {
  const { id, lastGood, relatedDays } = file
  const goodId = lastGood && `evaluation:${lastGood.job.id}`
  let differences = [sayUnknown(NO_GOOD_JOB, id)]
  const outside = file.isTroubled ? `, so the cause lies outside Forge: in ${describeOutsideCause(file)}` : ''
  if (lastGood?.changes.length === 0) differences = [infer(`${describeUnchangedPins(file)}${outside}.`, id, goodId)]
  else if (lastGood) differences = sayChanges(lastGood.changes, goodId as string)

  const cited = new Set(differences.flatMap(({ references }) => references))
  // An artifact's first version was not promoted in place of anything.
  const recent = listPinnedDecisions(file).filter(
    ({ decision }) => decision.replacedVersionId && isRecent(file, decision.createdAt) && !cited.has(decision.publicId),
  )
  const more = recent.length - MAX_LISTED
  return compact([
    ...differences,
    file.laterDoubt,
    ...recent.slice(-MAX_LISTED).map(({ text, references }) => infer(text, ...references)),
    more > 0 && say(`The timeline has ${pluralize(more, 'more decision')} from the ${relatedDays} days before.`, id),
  ])
}

const wasEverActive = ({ version, decisions }: Omit<InvestigationFacts['pinned'][number], 'artifact'>) =>
  decisions.some((decision) => movesPointer(decision) && decision.versionId === version.id)

function describeImpact({ job, id, pinned, state, rootCause }: InvestigationFacts): Statement[] {
  const isUnread = state !== 'HEALTHY' && describeTextLoss(job) !== null
  if (rootCause.conclusion !== 'FOUND' && !isUnread)
    return [say(state === 'HEALTHY' ? 'Nothing is affected.' : 'No run is known to have gone wrong.', id)]
  const missed = `${formatCount(countFinishedRuns(job) - job.passed)} of ${pluralize(countFinishedRuns(job), 'run')} did not pass`
  const unrun = job.planned - countFinishedRuns(job)
  const subjects = pinned.filter(({ artifact }) => hasClaim(artifact))
  return [
    say(`${missed}${unrun > 0 ? `, and ${formatCount(unrun)} were not run` : ''}.`, id),
    ...subjects.map(({ artifact, version, decisions }) => {
      const name = `The ${kindNoun(artifact.kind)} ${artifact.name} v${version.number}`
      const past = wasEverActive({ version, decisions }) ? 'was active, and is no longer' : 'has never been active'
      const standing = artifact.activeVersionId === version.id ? 'is the active version' : past
      return say(`${name} ${standing}.`, versionId(version))
    }),
  ]
}

function suggestActions({ job, id, state, rootCause, lastGood, rollbacks }: InvestigationFacts): Action[] {
  if (isJobActive(job)) return [{ text: 'Wait for the job to finish.', id }]
  const loss = state !== 'HEALTHY' && describeTextLoss(job)
  if (loss)
    return [{ text: `Start a new job to learn more: the texts of this one ${loss}.`, id: `agent:${job.agentId}` }]
  const [top, ...others] = rootCause.findings
  if (!top) return job.status === 'COMPLETED' ? [] : [{ text: 'Resume the job.', id }]
  const serious = others.filter(({ severity }) => severity === 'CRITICAL' || severity === 'HIGH').slice(0, 2)
  const fixes = [top, ...serious].map(({ cause, recommendation, examples, isOutside }) => ({
    text: recommendation,
    id:
      isOutside || cause === 'AUTHENTICATION' || cause === 'UNKNOWN_MODEL'
        ? `agent:${job.agentId}`
        : (CAUSES[cause].group === 'ANSWER' && examples[0]) || id,
  }))
  const compared = lastGood && { text: 'Compare it with the last good job.', id, against: toJobId(lastGood.job) }
  const resume = job.status === 'CANCELLED' && { text: 'Resume the job.', id }
  return compact([...rollbacks.map(toRollbackAction), ...fixes, resume, compared])
}

function describeConfidence({ job, id, rootCause, laterDoubt }: InvestigationFacts): Statement[] {
  const items = countScoredItems(job)
  const [top] = rootCause.findings
  const counted = say(
    `Confidence is ${confidenceForItems(items).toLowerCase()}: ${pluralize(items, 'scored item')} ${items === 1 ? 'is' : 'are'} behind this.`,
    id,
  )
  if (!top) return [counted]
  if (laterDoubt)
    return [counted, infer('A later job casts doubt on the change as the cause.', ...laterDoubt.references)]
  if (top.basis !== 'INFERRED') return [counted, say('The top cause is counted from the job itself, not inferred.', id)]
  const check = findStoredDrop(job)?.isConfirmed ? 'confirmed' : 'would confirm'
  return [
    counted,
    infer(`The top cause is a reading of what changed. Running the earlier version again ${check} it.`, id),
  ]
}

function suggestFollowUps({ job, id, isTroubled, pinned }: InvestigationFacts) {
  const isCandidate = job.modelOverride !== null || pinned.some((pin) => hasClaim(pin.artifact) && !wasEverActive(pin))
  const questions = isTroubled
    ? ['Where did it break?', 'Has this happened before?', 'Should we roll it back?', 'What depends on it?']
    : [...(isCandidate ? ['Should we promote it?'] : []), 'What depends on it?']
  return questions.map((question) => ({ question, about: id }))
}

export function deriveInvestigation(file: InvestigationFacts) {
  const { job, id, title, state, reason, rootCause, precedents, lastGood } = file
  const [top, ...contributing] = rootCause.findings.map(sayFinding)
  const immediate = top ?? (rootCause.conclusion === 'CANNOT_TELL' ? sayUnknown : say)(rootCause.headline, id)
  const historical = [say(formatPrecedentsHeadline(precedents), id), ...precedents.closest.flatMap(sayPrecedent)]
  const causes = { immediate: [immediate], contributing, historical, relatedChanges: describeRelatedChanges(file) }
  const [impact, actions] = [describeImpact(file), suggestActions(file)]
  const remembered = listPinnedDecisions(file).filter(
    ({ decision }) =>
      decision.rationale !== null && file.pinned.some(({ version }) => version.id === decision.versionId),
  )
  const examples = rootCause.findings[0]?.examples ?? []
  const evidence = compact([
    say(
      `This job${hasEnded(job) ? `, which ${{ SUPPORTS: 'supports', CONTRADICTS: 'contradicts', INCONCLUSIVE: 'says nothing sure of' }[file.stance]} the versions that it pinned` : ''}.`,
      hasEnded(job) ? `evidence:${id}` : id,
    ),
    lastGood && sayOutcome(lastGood.job, `The last good job, ${lastGood.title},`),
    examples.length > 0 &&
      say(
        `${pluralize(examples.length, 'run')} ${examples.length === 1 ? 'is an example' : 'are examples'} of the top cause.`,
        ...examples,
      ),
  ])
  const answers = {
    'What happened?': [sayOutcome(job, title), say(reason, id)],
    'Why?': [immediate, ...contributing],
    'What changed?': causes.relatedChanges,
    'Has it happened before?': historical,
    'What is affected?': impact,
    'How sure are we?': describeConfidence(file),
    'On what evidence?': evidence,
    'What next?':
      actions.length > 0
        ? actions.map((action) => suggest(action.text, action.id))
        : [suggest('Nothing needs doing.', id)],
  }
  const unexplained = rootCause.conclusion === 'NOTHING_TO_FIND' ? reason : `${reason} ${rootCause.headline}`
  return {
    job,
    verdict: { state, headline: top?.text ?? (state === 'HEALTHY' ? rootCause.headline : unexplained) },
    confidence: confidenceForItems(countScoredItems(job)),
    summary: deriveSummary(file),
    rootCause,
    timeline: computeTimeline(file),
    causes,
    impact,
    memory: remembered.map(({ text, basis, references }): Statement => ({ text, basis, references })),
    actions,
    followUps: suggestFollowUps(file),
    answers: Object.entries(answers).map(([question, statements]) => ({ question, statements })),
  }
}

export type Investigation = ReturnType<typeof deriveInvestigation>
