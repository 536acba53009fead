// What a reader of a verdict must know to trust it: what was sent, and what the answers were held against.
import { formatCount, formatList, pluralize, formatQuotedList } from '@broks-forge/sdk/format'
import { metricTypesWithOption } from '@broks-forge/sdk/schema/metric'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { DatasetContent } from '../../datasets/items/item.ts'
import { likelyColumns } from '../../datasets/mapping.ts'
import { parseCostCoverage, describeCostCoverage } from '../../evaluations/summaries/cost-coverage.ts'
import { copiesInPlace } from '../../evaluations/reuse/lineage.ts'
import { needsAnotherRound } from '../../evaluations/rounds/next-round.ts'
import { hasPlannedRuns, parsePins, type Pins } from '../../evaluations/jobs/pins.ts'
import { scoreSource } from '../../metrics/scores.ts'
import { passRateRange, countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import {
  countRunsWithLatency,
  parseSummary,
  type MetricSummary,
  type Summary,
} from '../../evaluations/summaries/summary.ts'
import { listLabelsLimitedToUse } from '../../metrics/score-keys.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { rangeText } from '../../statistics/rate-text.ts'
import type { GateCheckResult } from './checks.ts'
import { describeReuse } from '../../evaluations/reuse/reuse-note.ts'

const quoteName = (column: string) => formatQuotedList([column])

function describeColumns({ inputColumn, expectedColumn }: DatasetContent) {
  const input = inputColumn === null ? 'none' : quoteName(inputColumn)
  return `Columns: the input is ${input}, and the expected value is ${expectedColumn === null ? 'none' : quoteName(expectedColumn)}.`
}

/** For a job with no metrics of its own. */
function describeUncheckedAnswers(
  { itemCount, expectedCount, columns, checks }: DatasetContent,
  summary: Summary | null,
) {
  if (expectedCount === itemCount) return null
  if (checks) {
    const runs = summary?.metrics.find(({ label }) => label === 'EXACT_MATCH')?.unscored
    return runs
      ? `Nothing checks the answers in ${pluralize(runs, 'run')} of items with no checks and no expected value.`
      : null
  }
  if (expectedCount > 0)
    return `Nothing checks the answers to ${pluralize(itemCount - expectedCount, 'item')} with no expected value. Fill it in, or add metrics.`
  const names = columns.map(({ name }) => name)
  const likely = likelyColumns('expected', names)
  const anyColumn = names.length > 0 ? `, one of ${formatQuotedList(names)}` : ''
  const offer = likely.length > 0 ? `, perhaps ${formatList(likely.slice(0, 5).map(quoteName), 'or')}` : anyColumn
  return `Nothing checks the answers: there are no metrics, and no item has an expected value. Name the dataset's expected column (\`dataset.expected\`)${offer}, or add metrics.`
}

function describeListReading({ label, lists }: MetricSummary) {
  const ways = [
    lists?.byEntry && `entry by entry in ${pluralize(lists.byEntry, 'run')}`,
    lists?.whole && `as one whole value in ${pluralize(lists.whole, 'run')}`,
  ].filter((way) => typeof way === 'string')
  return ways.length > 0 ? `${label} read a list of expected values ${formatList(ways)}.` : null
}

function describeCorrections({ taken, kept }: NonNullable<Pins['corrections']>) {
  const rest =
    kept > 0
      ? ` It lacks the other ${formatCount(kept)}, or asks something else of them, so they are graded as they were.`
      : ''
  return `The expected values of ${pluralize(taken, 'item')} are from the dataset that the re-score was given.${rest}`
}

function describeUntimedCalls(summary: Summary) {
  const runs = countFinishedRuns(summary) - summary.errored - countRunsWithLatency(summary)
  if (runs > 0 && summary.ofCode)
    return `The latency of ${pluralize(runs, 'call')} is not known, and is left out: other calls blocked the code's process, or Forge was held up. At a concurrency of 1, no other call can.`
  return runs > 0 && `Forge was held up during ${pluralize(runs, 'call')}. Their latency is not known, and is left out.`
}

const describeUngradedAnswers = ({ ungraded = 0 }: Summary, { status }: EvaluationJob) =>
  ungraded > 0 &&
  status !== 'COMPLETED' &&
  `Answers that are kept and not graded yet: ${formatCount(ungraded)}. They count in the cost, and a resume grades them without calling the agent.`

/** One `use` takes a metric off every other item, which its profile does not show. */
function describeUses(profile: Pins['profile'], { uses = [], itemCount }: DatasetContent) {
  const limited = listLabelsLimitedToUse(profile)
  return uses.map(({ label, items }) => {
    const metric = profile.metrics.find((each) => each.label === label)
    if (!metric || metric.onlyIfUsed || !limited.includes(label) || items === itemCount) return null
    const cause =
      items > 0
        ? 'only where a check names it (`use`)'
        : 'only where a check names it (`use`), as in the version that this dataset was made from'
    return `The metric ${quoteName(label)} applies to ${formatCount(items)} of ${pluralize(itemCount, 'item')}: ${cause}. If that is meant, mark it "Only where a check uses it" (\`onlyIfUsed: true\`).`
  })
}

const describeUnusedRoles = ({ unusedRoles = [] }: DatasetContent) =>
  unusedRoles.map(
    ({ column, role }) =>
      `The column ${quoteName(column)} looks like ${role}, but was not used as ${role}. To use it, name it with dataset.${role}.`,
  )

/** For a job with `trials: auto` that would have gone on. */
function describeMissingRounds(summary: Summary, job: EvaluationJob) {
  if (!hasPlannedRuns(job) || job.trials >= (job.maxTrials ?? 0) || !needsAnotherRound(job, summary)) return null
  const cause = copiesInPlace(job) ? 'a retry or a re-score adds none' : 'its budget had no room for one'
  return `It needed another round of trials, but ${cause}.`
}

export function listGateNotes(job: EvaluationJob, dataset: DatasetContent) {
  const { unsentInput, lacksHistory, droppedParameters = [], corrections, profile } = parsePins(job)
  const [summary, coverage] = [parseSummary(job), parseCostCoverage(job)]
  const loss = describeTextLoss(job)
  if (loss) return [`The job's texts ${loss}. Its counts, and the verdict that it reached, stay.`]
  return [
    describeReuse(job),
    lacksHistory &&
      'The agent got each turn without those before it: its body has no {{run.session}} or {{run.messages}}.',
    unsentInput && `The input was never sent to the agent: ${unsentInput}.`,
    corrections && describeCorrections(corrections),
    job.profileVersionId === null && describeUncheckedAnswers(dataset, summary),
    ...describeUnusedRoles(dataset),
    ...describeUses(profile, dataset),
    summary?.uncovered && `No metric or check applies to ${pluralize(summary.uncovered, 'run')}, left unscored.`,
    ...droppedParameters.map(
      ({ model, names }) =>
        `Dropped, or changed to what ${model} takes: the parameter${names.length > 1 ? 's' : ''} ${formatList(names)}.`,
    ),
    ...(summary?.metrics ?? []).map(describeListReading),
    // A job that stopped for its budget says this in its reason.
    coverage && !job.stopCause?.startsWith('COST') && describeCostCoverage(coverage),
    summary && describeMissingRounds(summary, job),
    summary && describeUntimedCalls(summary),
    summary && describeUngradedAnswers(summary, job),
    dataset.hiddenRows && `${formatCount(dataset.hiddenRows)} of the items came from rows that the workbook hides.`,
    describeColumns(dataset),
  ].filter((note) => typeof note === 'string')
}

/** The judges and scorers, which grade by calling out. */
export const REMOTE_METRIC_TYPES: string[] = [...metricTypesWithOption('provider'), 'CUSTOM', 'CODE']

/** Names the judges and scorers that left runs unscored, and says what that leaves of the pass rate. */
export function describeUngradedRuns(summary: Summary) {
  const range = passRateRange(summary)
  const silent = summary.metrics.filter(({ type, unscored }) => unscored > 0 && REMOTE_METRIC_TYPES.includes(type))
  if (!range || silent.length === 0) return null
  const named = silent.map(
    ({ type, label, unscored }) =>
      `The ${scoreSource({ type }) === 'SCORER' ? 'scorer' : 'judge'} ${quoteName(label)} gave no grade for ${pluralize(unscored, 'run')}.`,
  )
  return `${named.join(' ')} The job's pass rate could lie ${rangeText(range)}.`
}

/**
 * Where some outputs are lists, one that matches a single entry may be right or be a fraction of the answer. An output
 * that matches no entry is wrong either way.
 */
export const checkAmbiguousLists = ({ metrics }: Summary) =>
  metrics.flatMap(({ label, lists }): GateCheckResult | [] => {
    if (!lists?.whole || !lists.passedByEntry) return []
    const fact = `${label} cannot tell what a list of expected values means: the output is itself a list in ${pluralize(lists.whole, 'run')}, and matches one entry in ${formatCount(lists.passedByEntry)}.`
    const advice =
      'Have the metric read a list as alternatives (`list: ANY`) if each entry is an acceptable answer, or as one value (`list: WHOLE`) if all of them are the answer.'
    return { name: 'Lists of expected values', outcome: 'UNDECIDED', reason: `${fact} ${advice}`, fact }
  })
