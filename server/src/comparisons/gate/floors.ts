// The rules of a gate that need no baseline. Each is judged on what was observed, and missing data never meets one.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatExactPercent, formatPercent, pluralize, truncate } from '@broks-forge/sdk/format'
import type { GateRules, SliceFloor } from '@broks-forge/sdk/schema/job'
import { formatWhere } from '@broks-forge/sdk/schema/where'
import type { MustPassCounts } from '../../evaluations/summaries/must-pass.ts'
import {
  passRate,
  passRateRange,
  countScoredRuns,
  countFinishedRuns,
  type OutcomeCounts,
} from '../../evaluations/summaries/rates.ts'
import type { SliceCounts } from '../../evaluations/summaries/slices.ts'
import {
  computeMeanUsage,
  countRunsWithLatency,
  type MetricSummary,
  type Summary,
} from '../../evaluations/summaries/summary.ts'
import { rangeText } from '../../statistics/rate-text.ts'
import type { GateCheckResult } from './checks.ts'

/** What the counts are of, if not the whole job. `scope` follows "3 of 4 scored". */
type Subject = { name: string; scope: string }

/** Without a floor, every run must pass. */
export function floorCheck(
  counts: OutcomeCounts,
  floor: number | undefined,
  { name, scope }: Subject = { name: 'Pass rate', scope: '' },
): GateCheckResult {
  const [total, rate, range] = [countFinishedRuns(counts), passRate(counts), passRateRange(counts)]
  const [atWorst, atBest] = [counts.passed / total, (counts.passed + counts.unscored) / total]
  if (rate === null || (atWorst < (floor ?? 1) && atBest >= (floor ?? 1))) {
    const share = `${formatCount(countScoredRuns(counts))} of ${formatCount(total)} scored${scope}`
    const reason = `${share}. The ${pluralize(counts.unscored, 'unscored run')} could tip the result.`
    return { name, outcome: 'UNDECIDED', reason }
  }
  if (floor === undefined) {
    if (atWorst === 1) return { name, outcome: 'PASS', reason: 'Every run passed.' }
    const shortfall = `${formatCount(counts.failed + counts.errored)} of ${pluralize(total, 'run')} did not pass`
    const reason = `${shortfall}. With no lowest pass rate (\`gate.minPassRate\`) and no baseline, every one must.`
    return { name, outcome: 'FAIL', reason }
  }
  const measured = range
    ? `The p${name.slice(1)} is ${rangeText(range)} (${formatCount(counts.passed)} of ${formatCount(total)} passed, ${formatCount(counts.unscored)} unscored)`
    : `The p${name.slice(1)} is ${formatPercent(rate)} (${formatCount(counts.passed)} of ${formatCount(total)})`
  const named = `the floor of ${formatExactPercent(floor)}`
  const under = formatPercent(atBest) === formatPercent(floor) ? 'just under' : 'under'
  return atWorst >= floor
    ? { name, outcome: 'PASS', reason: `${measured}, which meets ${named}.` }
    : { name, outcome: 'FAIL', reason: `${measured}, ${under} ${named}.` }
}

export function metricFloorCheck(counts: MetricSummary, floor: number): GateCheckResult {
  const name = `Pass rate of ${counts.label}`
  return countFinishedRuns(counts) === 0
    ? { name, outcome: 'UNDECIDED', reason: `${counts.label} applied to no run, so its floor is not met.` }
    : floorCheck(counts, floor, { name, scope: ` by ${counts.label}` })
}

/** A slice with items that were not run never meets its floor. It fails only if they could not make up for the others. */
function sliceFloorCheck(counts: SliceCounts, { where, minPassRate }: SliceFloor): GateCheckResult {
  const { items, notRun, passed, unscored } = counts
  const scope = ` where ${truncate(formatWhere(where), 200)}`
  const name = `Pass rate${scope}`
  const all = `the ${pluralize(items, 'item')}${scope}`
  if (notRun === items)
    return { name, outcome: 'UNDECIDED', reason: `The job ran none of ${all}, so their floor is not met.` }
  const check = floorCheck(counts, minPassRate, { name, scope })
  if (notRun === 0) return check
  const runs = countFinishedRuns(counts)
  const missing = (runs / (items - notRun)) * notRun
  const ran = `The job ran only ${formatCount(items - notRun)} of ${all}`
  if ((passed + unscored + missing) / (runs + missing) < minPassRate)
    return { ...check, reason: `${check.reason} ${ran}, but the rest could not make up for that.` }
  const seen = `${formatCount(passed)} of ${pluralize(runs, 'run')} passed`
  return { name, outcome: 'UNDECIDED', reason: `${ran}, so their floor cannot be judged. Of those, ${seen}.` }
}

/** The floors for single metrics and for slices. */
export const partialFloorChecks = (summary: Summary | null, { metricFloors = [], sliceFloors = [] }: GateRules) => [
  ...metricFloors.flatMap(({ metric, minPassRate }) =>
    (summary?.metrics ?? []).filter(({ label }) => label === metric).map((one) => metricFloorCheck(one, minPassRate)),
  ),
  ...sliceFloors.flatMap((floor, index) => {
    const counts = summary?.sliceFloors?.[index]
    return counts ? sliceFloorCheck(counts, floor) : []
  }),
]

export function mustPassCheck(counts: MustPassCounts, column: string): GateCheckResult {
  const { marked, failed, unscored, notRun = 0, examples } = counts
  const name = 'Items that must pass'
  const all = `the ${pluralize(marked + notRun, 'item')} marked in "${column}"`
  if (failed > 0) {
    const which = `item${failed > 1 ? 's' : ''} ${examples.join(', ')}${failed > examples.length ? ' and more' : ''}`
    return { name, outcome: 'FAIL', reason: `${formatCount(failed)} of ${all} did not pass: ${which}.` }
  }
  if (unscored > 0)
    return { name, outcome: 'UNDECIDED', reason: `${formatCount(unscored)} of ${all} could not be scored.` }
  if (notRun > 0) return { name, outcome: 'UNDECIDED', reason: `The job did not run ${formatCount(notRun)} of ${all}.` }
  return { name, outcome: 'PASS', reason: `All of ${all} passed.` }
}

export function ceilingChecks(summary: Summary, rules: GateRules): GateCheckResult[] {
  const { costUsd, tokens } = computeMeanUsage(summary)
  // A pause in Forge picks no calls in particular, so the others speak for them unless they are few.
  // But the calls that block each other in a runner may be the very ones that set the p95.
  const isPartial =
    countRunsWithLatency(summary) < (countFinishedRuns(summary) - summary.errored) * (summary.ofCode ? 0.95 : 0.5)
  const latency = summary.latencyMs && { value: summary.latencyMs.p95, isPartial }
  const ceilings = [
    ['LATENCY', 'The p95 latency', rules.maxP95LatencyMs, latency],
    ['COST', 'The mean cost of a run', rules.maxMeanCostUsd, costUsd],
    ['TOKENS', 'The mean token count of a run', rules.maxMeanTokens, tokens],
  ] as const
  return ceilings.flatMap(([measure, what, ceiling, amount]): GateCheckResult | [] => {
    if (ceiling === undefined) return []
    const { show } = MEASURE_WORDS[measure]
    const name = `${MEASURE_WORDS[measure].name} ceiling`
    const isOfForge = measure === 'LATENCY'
    if (!amount) {
      const why = isOfForge ? 'no call was timed' : 'the agent did not report it'
      return { name, outcome: 'UNDECIDED', reason: `${what} has a ceiling, but ${why}.` }
    }
    const isOver = amount.value > ceiling * (1 + 1e-9)
    const over = show(amount.value) === show(ceiling) ? 'just over' : 'over'
    const reason = `${what} is ${show(amount.value)}, ${isOver ? over : 'within'} the ceiling of ${show(ceiling)}.`
    if (isOver || !amount.isPartial) return { name, outcome: isOver ? 'FAIL' : 'PASS', reason }
    const untimed = summary.ofCode
      ? 'over 5% of the calls could not be timed'
      : 'Forge was held up during most calls, and could not time them'
    const gap = isOfForge ? untimed : 'some runs did not report it'
    return { name, outcome: 'UNDECIDED', reason: `${reason} But ${gap}.` }
  })
}
