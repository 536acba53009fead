// What a reader of a verdict must know to trust it: what was sent, and what the answers were held against.
import { count, listed, plural, quoteList } from '@broks-forge/sdk/format'
import { typesTaking } from '@broks-forge/sdk/schema/metric'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { DatasetContent } from '../datasets/item.ts'
import { likelyColumns } from '../datasets/mapping.ts'
import { costCoverageOf, describeCoverage } from '../evaluations/cost-coverage.ts'
import { pinsOf, type Pins } from '../evaluations/pins.ts'
import { passRateRange, totalOf } from '../evaluations/rates.ts'
import { runsWithLatency, storedSummary, type MetricSummary, type Summary } from '../evaluations/summary.ts'
import { textLoss } from '../platform/erased.ts'
import { rangeText } from '../statistics/rate-text.ts'
import type { Check } from './checks.ts'

const quoted = (column: string) => quoteList([column])

function columnsUsed({ inputColumn, expectedColumn }: DatasetContent) {
  const input = inputColumn === null ? 'none' : quoted(inputColumn)
  return `Columns: the input is ${input}, and the expected value is ${expectedColumn === null ? 'none' : quoted(expectedColumn)}.`
}

/** For a job with no metrics of its own. */
function unchecked({ itemCount, expectedCount, columns }: DatasetContent) {
  if (expectedCount === itemCount) return null
  if (expectedCount > 0)
    return `Nothing checks the answers to ${plural(itemCount - expectedCount, 'item')} with no expected value. Fill it in, or set metrics.`
  const names = columns.map(({ name }) => name)
  const likely = likelyColumns('expected', names)
  const offer =
    likely.length > 0
      ? `, perhaps ${listed(likely.slice(0, 5).map(quoted), 'or')}`
      : names.length > 0
        ? `, one of ${quoteList(names)}`
        : ''
  return `Nothing checks the answers: there are no metrics, and no item has an expected value. Name its column with dataset.expected${offer}, or set metrics.`
}

function listsRead({ label, lists }: MetricSummary) {
  const ways = [
    lists?.byEntry && `entry by entry in ${plural(lists.byEntry, 'run')}`,
    lists?.whole && `as one whole value in ${plural(lists.whole, 'run')}`,
  ].filter((way) => typeof way === 'string')
  return ways.length > 0 ? `${label} read a list of expected values ${listed(ways)}.` : null
}

function corrected({ taken, kept }: NonNullable<Pins['corrections']>) {
  const rest =
    kept > 0
      ? ` It lacks the other ${count(kept)}, or asks something else of them, so they are graded as they were.`
      : ''
  return `The expected values of ${plural(taken, 'item')} are from the dataset that the re-score was given.${rest}`
}

function untimed(summary: Summary) {
  const runs = totalOf(summary) - summary.errored - runsWithLatency(summary)
  return runs > 0 && `Forge was held up during ${plural(runs, 'call')}. Their latency is not known, and is left out.`
}

const keptAnswers = ({ ungraded = 0 }: Summary, { status }: EvaluationJob) =>
  ungraded > 0 &&
  status !== 'COMPLETED' &&
  `Answers that are kept and not graded yet: ${count(ungraded)}. They count in the cost, and a resume grades them without calling the agent.`

export function notesOn(job: EvaluationJob, dataset: DatasetContent) {
  const { unsentInput, droppedParameters = [], corrections } = pinsOf(job)
  const [summary, coverage] = [storedSummary(job), costCoverageOf(job)]
  const loss = textLoss(job)
  if (loss) return [`The job's texts ${loss}. Its counts, and the verdict that it reached, stay.`]
  return [
    unsentInput && `The input was never sent to the agent: ${unsentInput}.`,
    corrections && corrected(corrections),
    job.profileVersionId === null && unchecked(dataset),
    ...droppedParameters.map(
      ({ model, names }) =>
        `Dropped, or changed to what ${model} takes: the parameter${names.length > 1 ? 's' : ''} ${listed(names)}.`,
    ),
    ...(summary?.metrics ?? []).map(listsRead),
    // A job that stopped for its budget says this in its reason.
    coverage && !job.stopCause?.startsWith('COST') && describeCoverage(coverage),
    summary && untimed(summary),
    summary && keptAnswers(summary, job),
    dataset.hiddenRows && `${count(dataset.hiddenRows)} of the items came from rows that the workbook hides.`,
    columnsUsed(dataset),
  ].filter((note) => typeof note === 'string')
}

/** Names the judges and scorers that left runs unscored, and says what that leaves of the pass rate. */
export function ungradedByJudges(summary: Summary) {
  const range = passRateRange(summary)
  const remote = [...typesTaking('provider'), ...typesTaking('url')]
  const silent = summary.metrics.filter(({ type, unscored }) => unscored > 0 && remote.includes(type))
  if (!range || silent.length === 0) return null
  const named = silent.map(
    ({ type, label, unscored }) =>
      `The ${type === 'CUSTOM' ? 'scorer' : 'judge'} ${quoted(label)} gave no grade for ${plural(unscored, 'run')}.`,
  )
  return `${named.join(' ')} The job's pass rate could lie ${rangeText(range)}.`
}

/**
 * Where some outputs are lists, one that matches a single entry may be right or be a fraction of the answer. An output
 * that matches no entry is wrong either way.
 */
export const ambiguousLists = ({ metrics }: Summary) =>
  metrics.flatMap(({ label, lists }): Check | [] => {
    if (!lists?.whole || !lists.passedByEntry) return []
    const fact = `${label} cannot tell what a list of expected values means: the output is itself a list in ${plural(lists.whole, 'run')}, and matches one entry in ${count(lists.passedByEntry)}.`
    const advice =
      'Give the metric `list: ANY` if each entry is an acceptable answer, or `list: WHOLE` if all of them are the answer.'
    return { name: 'Lists of expected values', outcome: 'UNDECIDED', reason: `${fact} ${advice}`, fact }
  })
