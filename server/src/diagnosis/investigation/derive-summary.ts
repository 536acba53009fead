// What an investigation leads with: the cause in a sentence, and how far the changes before the job bear on it.
import { formatCount, formatDuration, formatList, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { findStoredDrop, formatParts, PART_NAMES } from '../../evaluations/drops/drop.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { CAUSES } from '../causes.ts'
import type { CauseFinding } from '../root-cause/derive-findings.ts'
import { countSameFailures } from '../root-cause/root-cause.ts'
import { compact, infer, say, sayUnknown, type Statement } from '../statements.ts'
import type { InvestigationFacts } from './investigation-facts.ts'
import { sayFinding } from './record-statements.ts'

export const NO_GOOD_JOB =
  'No earlier job of this agent and dataset was free of trouble, so there is nothing to set it against.'

const isChange = ({ cause }: CauseFinding) => CAUSES[cause].group === 'CHANGE'

/** These say only that answers are wrong, or where. */
const isUnspecific = ({ cause }: CauseFinding) => cause === 'WRONG_ANSWER' || cause === 'WEAK_SLICE'

export const describeOutsideCause = ({ job }: InvestigationFacts) =>
  findStoredDrop(job)?.changed.includes('PROFILE') ? 'a judge or a scorer' : 'the service, its load or chance'

/** Null unless a change, or the lack of any, is the best account of why answers got worse. */
function explainFall(facts: InvestigationFacts, top: CauseFinding): Statement | null {
  const contrast = facts.rootCause.analysis?.contrast
  if (!contrast) return null
  const parts = contrast.changes.flatMap(({ pin }) => (pin === 'TRIALS' ? [] : PART_NAMES[pin]))
  const worse = contrast.counts.REGRESSED
  const fall = worse > 0 ? `${pluralize(worse, 'item')} got worse` : 'The pass rate fell'
  const cited = [facts.id, contrast.baselineId, ...contrast.changes.map(({ versionId }) => versionId)]
  if (isChange(top)) {
    const blame =
      contrast.verdict !== 'REGRESSED'
        ? 'A drop of this size could be noise.'
        : parts.length > 1
          ? 'Forge cannot tell which change is to blame.'
          : 'That change is the likely cause.'
    return infer(`${fall} after the ${formatList(parts)} changed. ${blame}`, ...cited)
  }
  if (contrast.verdict !== 'REGRESSED' || parts.length > 0 || !isUnspecific(top)) return null
  const cleared = findStoredDrop(facts.job)?.cleared ?? []
  if (cleared.length > 0) {
    const doubt = `A later job casts doubt on that as the cause, which may lie outside Forge: in ${describeOutsideCause(facts)}.`
    return infer(
      `${fall} after the ${formatParts(cleared)} changed. ${doubt}`,
      ...cited,
      ...(facts.laterDoubt?.references ?? []),
    )
  }
  const where = `The cause probably lies outside Forge: in ${describeOutsideCause(facts)}.`
  return infer(`${fall}, and no change that Forge can see explains it. ${where}`, ...cited)
}

/** Its wrong answers are all on items that the earlier job did not pass either, so no change needs explaining. */
function hasNothingWorse({
  job,
  rootCause: {
    analysis,
    findings: [top],
  },
}: InvestigationFacts) {
  const counts = analysis?.comparison?.counts
  if (!counts || !top || top.runs === null || CAUSES[top.cause].group !== 'ANSWER' || findStoredDrop(job)) return false
  const { UNCHANGED, IMPROVED } = counts
  return (UNCHANGED + IMPROVED) * job.trials === job.planned
}

function saySameFailures({ job, id, rootCause }: InvestigationFacts) {
  const items = countSameFailures(job, rootCause)
  if (items === null) return null
  const same = items === 1 ? 'item fails' : `${formatCount(items)} items fail`
  return say(`The same ${same} as before.`, id, rootCause.analysis?.comparison?.sides.before.id)
}

/** The state's own reason, unless that would repeat the cause. */
function describeOutcome({ job, reason, rootCause: { analysis, findings } }: InvestigationFacts, top: CauseFinding) {
  const finished = countFinishedRuns(job)
  const passed = `${formatCount(job.passed)} of ${pluralize(finished, 'run')} passed.`
  if (job.status !== 'COMPLETED') {
    const end = job.status === 'CANCELLED' ? 'was cancelled' : 'stopped'
    const unrun = job.planned - finished
    return `The job ${end}${unrun > 0 ? ` with ${pluralize(unrun, 'run')} left` : ''}. ${passed}`
  }
  const drop = findStoredDrop(job)
  if (drop?.isOverall) return `Right answers fell from ${formatPercent(drop.before)} to ${formatPercent(drop.after)}.`
  const { verdict, baselineRate = null, candidateRate = null } = analysis?.comparison ?? {}
  if ((verdict === 'REGRESSED' || findings.some(isChange)) && baselineRate !== null && candidateRate !== null)
    return `On the items that both jobs scored, the pass rate went from ${formatPercent(baselineRate)} to ${formatPercent(candidateRate)}.`
  return drop || CAUSES[top.cause].group !== 'ANSWER' ? passed : reason
}

/** These belong to no version, and may be why calls failed or were slow. */
function describeCallSettings({ job, id, earlier, rootCause: { findings } }: InvestigationFacts) {
  const before = earlier?.job
  if (!before || !findings.some(({ cause }) => CAUSES[cause].group === 'CALL' || cause === 'TOO_SLOW')) return null
  const differences = compact([
    job.concurrency !== before.concurrency &&
      `calls at a time went from ${formatCount(before.concurrency)} to ${formatCount(job.concurrency)}`,
    job.timeoutMs !== before.timeoutMs &&
      `the timeout went from ${formatDuration(before.timeoutMs)} to ${formatDuration(job.timeoutMs)}`,
    job.retries !== before.retries && `retries went from ${before.retries} to ${job.retries}`,
  ])
  return differences.length > 0 && say(`The job was run differently: ${formatList(differences)}.`, id, earlier.id)
}

function weighChanges(facts: InvestigationFacts, isInCause: boolean): Statement[] {
  const { id, rootCause, earlier, isBaselineHidden } = facts
  const hidden = isBaselineHidden && sayUnknown('Its baseline is private to someone else, so that is not shown.', id)
  if (!earlier) return [hidden || sayUnknown(NO_GOOD_JOB, id)]
  const { changes } = earlier
  const suspects = rootCause.findings.filter(isChange)
  const weigh = () => {
    if (hasNothingWorse(facts)) return changes.length === 0 ? null : say('No item has got worse since.', id, earlier.id)
    if (changes.length === 0)
      return isInCause && suspects.length === 0 ? null : say('No change of a version explains it.', id, earlier.id)
    if (isInCause) return null
    if (suspects.length === 0) return sayUnknown('Forge cannot tell whether this had a part in it.', id, earlier.id)
    const blame =
      changes.length > 1
        ? 'One of these changes may be behind it. Forge cannot tell which.'
        : 'This change may be behind it.'
    return infer(blame, ...suspects.flatMap(({ references }) => references))
  }
  return compact([hidden, weigh(), facts.laterDoubt, describeCallSettings(facts)])
}

export function deriveSummary(facts: InvestigationFacts) {
  const { job, id, state, reason, rootCause, earlier, isTroubled } = facts
  const [top] = rootCause.findings
  if (!top) {
    const isUnexplained = rootCause.conclusion === 'CANNOT_TELL'
    const isRunning = isJobActive(job)
    const setAgainst = isTroubled && isUnexplained && !isRunning
    const unexplained = isRunning ? 'The job has not finished, so there is no cause to name yet.' : rootCause.headline
    const nothing = state === 'HEALTHY' ? 'There is nothing to investigate.' : 'No run went wrong.'
    return {
      cause: isUnexplained ? sayUnknown(unexplained, id) : say(nothing, id),
      confidence: null,
      outcome: isRunning ? null : reason,
      earlier: setAgainst ? earlier : null,
      changeNotes: setAgainst ? weighChanges(facts, false) : [],
      symptoms: [],
    }
  }
  const same = saySameFailures(facts)
  const fall = same ?? explainFall(facts, top)
  return {
    cause: fall ?? sayFinding(top),
    confidence: top.confidence,
    outcome: describeOutcome(facts, top),
    earlier,
    changeNotes: weighChanges(facts, fall !== null),
    symptoms: rootCause.findings
      .slice(fall ? 0 : 1)
      .filter((finding) => !isChange(finding) && !(fall && finding.cause === 'WRONG_ANSWER'))
      .map(sayFinding),
  }
}

export type InvestigationSummary = ReturnType<typeof deriveSummary>
