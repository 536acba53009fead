// Latency, cost, tokens and graded scores, compared item by item.
import { DEFAULT_TOLERANCE, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import type { AmountSums, Measure, PairedCounts } from '../evaluations/pairing/pairing.ts'
import { meanInterval, pairedMeanTest } from '../statistics/means.ts'
import { alignIntervalWithTest, ALPHA } from '../statistics/paired-test.ts'
import type { Interval } from '../statistics/wilson.ts'
import { ROUNDING_ERROR } from '../evaluations/pairing/verdict.ts'

const TOLERANCES = { LATENCY: 'latencyTolerance', COST: 'costTolerance', TOKENS: 'tokensTolerance' } as const

export interface AmountChange {
  measure: Measure
  /** The items that have the amount in both jobs, and those that were answered in both and lack it. */
  items: number
  unmeasured: number
  baselineMean: number | null
  candidateMean: number | null
  /** As a share of the baseline's mean. Null where that is zero. */
  change: number | null
  changeInterval: Interval | null
  pValue: number | null
  tolerance: number
  isGated: boolean
  /** It was seen to rise by more than the tolerance. `breached` adds that the rise is significant. */
  exceeded: boolean
  breached: boolean
}

function computeAmountChange(
  { measures, answered = measures.LATENCY.n }: PairedCounts,
  measure: Measure,
  rules: ComparisonRules,
): AmountChange {
  const sums = measures[measure]
  const { n, before, sum } = sums
  const named = rules[TOLERANCES[measure]]
  const tolerance = named ?? DEFAULT_TOLERANCE
  const pValue = n > 0 ? pairedMeanTest(sums) : null
  const absolute = meanInterval(sums)
  const interval =
    absolute && before > 0 ? { low: (absolute.low * n) / before, high: (absolute.high * n) / before } : null
  const exceeded = sums.changed > 0 && sum > before * (tolerance + 1000 * ROUNDING_ERROR)
  return {
    measure,
    items: n,
    unmeasured: answered - n,
    baselineMean: n > 0 ? before / n : null,
    candidateMean: n > 0 ? (before + sum) / n : null,
    change: before > 0 ? sum / before : null,
    changeInterval:
      interval && alignIntervalWithTest(pValue ?? 1, sum, { ...interval, low: Math.max(-1, interval.low) }),
    pValue,
    tolerance,
    isGated: named !== undefined,
    exceeded,
    breached: exceeded && pValue !== null && pValue < ALPHA,
  }
}

export const computeAmountChanges = (tally: PairedCounts, rules: ComparisonRules) =>
  (Object.keys(TOLERANCES) as Measure[]).map((measure) => computeAmountChange(tally, measure, rules))

/** Null where no item has a score in both jobs. */
export function computeMeanScoreChange(sums: AmountSums | undefined) {
  if (!sums?.n) return null
  const { n, before, sum, changed } = sums
  const pValue = pairedMeanTest(sums)
  const { low = -1, high = 1 } = meanInterval(sums) ?? {}
  return {
    compared: n,
    baselineMean: before / n,
    candidateMean: (before + sum) / n,
    delta: changed > 0 ? sum / n : 0,
    deltaInterval: alignIntervalWithTest(pValue, sum, { low: Math.max(-1, low), high: Math.min(1, high) }),
    pValue,
  }
}

export type MeanScoreChange = NonNullable<ReturnType<typeof computeMeanScoreChange>>
