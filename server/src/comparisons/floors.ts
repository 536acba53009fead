// The rules of a gate that need no baseline. Each is judged on what was observed, and missing data never meets one.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { count, exactPercent, percent, plural } from '@broks-forge/sdk/format'
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { MustPassCounts } from '../evaluations/must-pass.ts'
import { passRate, passRateRange, scoredOf, totalOf, type Counts } from '../evaluations/rates.ts'
import { meansOf, runsWithLatency, type Summary } from '../evaluations/summary.ts'
import { rangeText } from '../statistics/rate-text.ts'
import type { Check } from './checks.ts'

/** Without a floor, every run must pass. `metric` is the label of the metric that the counts are of. */
export function floorCheck(counts: Counts, floor: number | undefined, metric?: string): Check {
  const name = metric === undefined ? 'Pass rate' : `Pass rate of ${metric}`
  const [total, rate, range] = [totalOf(counts), passRate(counts), passRateRange(counts)]
  const [atWorst, atBest] = [counts.passed / total, (counts.passed + counts.unscored) / total]
  if (rate === null || (atWorst < (floor ?? 1) && atBest >= (floor ?? 1))) {
    const share = `${count(scoredOf(counts))} of ${count(total)} scored${metric === undefined ? '' : ` by ${metric}`}`
    return {
      name,
      outcome: 'UNDECIDED',
      reason: `${share}. The ${plural(counts.unscored, 'unscored run')} could tip the result.`,
    }
  }
  if (floor === undefined) {
    if (atWorst === 1) return { name, outcome: 'PASS', reason: 'Every run passed.' }
    const shortfall = `${count(counts.failed + counts.errored)} of ${plural(total, 'run')} did not pass`
    return {
      name,
      outcome: 'FAIL',
      reason: `${shortfall}. With no floor (gate.minPassRate) and no baseline, every one must.`,
    }
  }
  const measured = range
    ? `The p${name.slice(1)} is ${rangeText(range)} (${count(counts.passed)} of ${count(total)} passed, ${count(counts.unscored)} unscored)`
    : `The p${name.slice(1)} is ${percent(rate)} (${count(counts.passed)} of ${count(total)})`
  const named = `the floor of ${exactPercent(floor)}`
  const under = percent(atBest) === percent(floor) ? 'just under' : 'under'
  return atWorst >= floor
    ? { name, outcome: 'PASS', reason: `${measured}, which meets ${named}.` }
    : { name, outcome: 'FAIL', reason: `${measured}, ${under} ${named}.` }
}

export function mustPassCheck({ marked, failed, unscored, examples }: MustPassCounts, column: string): Check {
  const name = 'Items that must pass'
  const all = `the ${plural(marked, 'item')} marked in "${column}"`
  if (failed > 0) {
    const which = `item${failed > 1 ? 's' : ''} ${examples.join(', ')}${failed > examples.length ? ' and more' : ''}`
    return { name, outcome: 'FAIL', reason: `${count(failed)} of ${all} did not pass: ${which}.` }
  }
  if (unscored > 0) return { name, outcome: 'UNDECIDED', reason: `${count(unscored)} of ${all} could not be scored.` }
  return { name, outcome: 'PASS', reason: `All of ${all} passed.` }
}

export function ceilingChecks(summary: Summary, rules: GateRules): Check[] {
  const { costUsd, tokens } = meansOf(summary)
  // A pause in Forge picks no calls in particular, so the others speak for them unless they are few.
  const isMostlyUntimed = runsWithLatency(summary) * 2 < totalOf(summary) - summary.errored
  const ceilings = [
    [
      'LATENCY',
      'The p95 latency',
      rules.maxP95LatencyMs,
      summary.latencyMs && { value: summary.latencyMs.p95, isPartial: isMostlyUntimed },
    ],
    ['COST', 'The mean cost of a run', rules.maxMeanCostUsd, costUsd],
    ['TOKENS', 'The mean token count of a run', rules.maxMeanTokens, tokens],
  ] as const
  return ceilings.flatMap(([measure, what, ceiling, amount]): Check | [] => {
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
    const gap = isOfForge
      ? 'Forge was held up during most calls, and could not time them'
      : 'some runs did not report it'
    return { name, outcome: 'UNDECIDED', reason: `${reason} But ${gap}.` }
  })
}
