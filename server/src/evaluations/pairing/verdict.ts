// From paired counts to a verdict on the pass rate.
import {
  unscoredAsPassed,
  unscoredAsFailed,
  computeItemDelta,
  computeItemPassRate,
  type PairedCell,
  type TrialCounts,
} from './cells.ts'
import { computeSpentAlpha, type Rounds } from '../../statistics/alpha-spending.ts'
import { sumDifferences, type Differences } from '../../statistics/differences.ts'
import { fisherExactTest } from '../../statistics/fisher-exact.ts'
import { ALPHA, pairedInterval, signFlipTest } from '../../statistics/paired-test.ts'
import { estimateItemsNeeded } from '../../statistics/power.ts'
import { SEQUENTIAL_ALPHA, sequentialInterval, sequentialPValue } from '../../statistics/sequential-test.ts'
import { computeExcess, mantelHaenszelTest } from '../../statistics/mantel-haenszel.ts'
import type { Interval } from '../../statistics/wilson.ts'

export const VERDICTS = {
  NOT_COMPARABLE: 'The jobs share no item, have different metrics or a different judge model, or the grader moved.',
  INCOMPLETE: 'A job is unfinished, or its unscored runs could change the verdict.',
  REGRESSED: 'A significant drop.',
  IMPROVED: 'A significant gain.',
  INCONCLUSIVE: 'Not significant, but the drop seen reaches the margin.',
  NO_CHANGE_DETECTED: 'Neither. The interval says how large a drop cannot be ruled out.',
}

export type Verdict = keyof typeof VERDICTS

/** In the order in which they are listed. */
export const ITEM_CHANGES = ['REGRESSED', 'IMPROVED', 'FLAKY', 'UNSCORED', 'UNCHANGED'] as const
export type ItemChange = (typeof ITEM_CHANGES)[number]

/** Allows for floating-point error, so that a drop of 1 in 20 reaches a margin of 0.05. */
export const ROUNDING_ERROR = 1e-12

const isMixed = ({ passed, failed }: TrialCounts) => passed > 0 && failed > 0

const countTrials = ({ passed, failed, unscored }: TrialCounts) => passed + failed + unscored

/** The candidate ran it less often than a baseline in which it was flaky, and chance explains what it got. */
function isWithinBaselineNoise(before: TrialCounts, after: TrialCounts) {
  if (countTrials(after) >= countTrials(before)) return false
  const outcome = after.passed > 0 ? 'passed' : 'failed'
  const seen = { hits: after[outcome], of: after[outcome] }
  const all = { hits: before[outcome] + seen.hits, of: before.passed + before.failed + seen.of }
  return fisherExactTest(seen, all) >= ALPHA
}

export function classifyItemChange(before: TrialCounts, after: TrialCounts): ItemChange {
  const difference = computeItemDelta(before, after)
  if (difference === null) return 'UNSCORED'
  if (isMixed(before) && (isMixed(after) || isWithinBaselineNoise(before, after))) return 'FLAKY'
  return difference < 0 ? 'REGRESSED' : difference > 0 ? 'IMPROVED' : 'UNCHANGED'
}

export function countChanges(cells: PairedCell[]) {
  const counts: Record<ItemChange, number> = { REGRESSED: 0, IMPROVED: 0, FLAKY: 0, UNSCORED: 0, UNCHANGED: 0 }
  for (const { before, after, items } of cells) counts[classifyItemChange(before, after)] += items
  return counts
}

type Reading = (trials: TrialCounts) => TrialCounts

const resolveUnscored = (cells: PairedCell[], ofBefore: Reading, ofAfter: Reading) =>
  cells.map(({ before, after, items }) => ({ before: ofBefore(before), after: ofAfter(after), items }))

/** As if every unscored run had gone against the candidate, or for it. */
export const worstCase = (cells: PairedCell[]) => resolveUnscored(cells, unscoredAsPassed, unscoredAsFailed)
export const bestCase = (cells: PairedCell[]) => resolveUnscored(cells, unscoredAsFailed, unscoredAsPassed)

export const toDifferences = (cells: PairedCell[]): Differences =>
  cells.flatMap(({ before, after, items }) => {
    const value = computeItemDelta(before, after)
    return value === null ? [] : { value, count: items }
  })

interface Test {
  verdict: Verdict
  delta: number
  deltaInterval: Interval
  pValue: number
}

function computeDelta(differences: Differences) {
  const { n, sum } = sumDifferences(differences)
  return Math.abs(sum / n) < ROUNDING_ERROR ? 0 : sum / n
}

const areEven = (cells: PairedCell[]) => cells.every(({ before, after }) => countTrials(before) === countTrials(after))

/** Between jobs with different numbers of trials, a change must pass a second test too. */
export function computePValue(cells: PairedCell[]) {
  return Math.max(signFlipTest(toDifferences(cells)), areEven(cells) ? 0 : mantelHaenszelTest(cells))
}

/** Enough items like these for each test of `computePValue`, at the level that earlier rounds have left. */
function estimateItemsToSettle(cells: PairedCell[], rounds: Rounds | undefined) {
  const alpha = ALPHA - (rounds ? computeSpentAlpha(rounds) : 0)
  const flips = toDifferences(cells).map(({ value, count }) => ({ value, variance: value ** 2, count }))
  const step = Math.min(...flips.flatMap(({ value }) => Math.abs(value) || []))
  const excesses = cells.map(({ before, after, items }) => ({ ...computeExcess(before, after), count: items }))
  const forExcess = areEven(cells) ? null : estimateItemsNeeded(excesses, alpha, 0.5)
  return Math.max(sumDifferences(flips).n + 1, estimateItemsNeeded(flips, alpha, step) ?? 0, forExcess ?? 0)
}

/** After several rounds the p-value includes the chance that an earlier look would have stopped the job. */
function runTest(cells: PairedCell[], { margin, rounds }: EffectOptions): Test {
  const differences = toDifferences(cells)
  const delta = computeDelta(differences)
  const pValue = Math.min(1, computePValue(cells) + (rounds ? computeSpentAlpha(rounds) : 0))
  const unproven = delta < 0 && -delta >= margin - ROUNDING_ERROR ? 'INCONCLUSIVE' : 'NO_CHANGE_DETECTED'
  const verdict = pValue >= ALPHA ? unproven : delta < 0 ? 'REGRESSED' : 'IMPROVED'
  return { verdict, delta, pValue, deltaInterval: pairedInterval(differences, pValue) }
}

/** The job stopped because of its results, so the p-value and the interval must allow for optional stopping. */
function runSequentialTest(cells: PairedCell[]): Test {
  const differences = toDifferences(cells)
  const pValue = sequentialPValue(toDifferences(bestCase(cells)))
  const verdict = pValue <= SEQUENTIAL_ALPHA * (1 + 1e-9) ? 'REGRESSED' : 'INCOMPLETE'
  return { verdict, pValue, delta: computeDelta(differences), deltaInterval: sequentialInterval(differences) }
}

export interface EffectOptions {
  margin: number
  isComparable: boolean
  isFinished: boolean
  stoppedEarly: boolean
  /** Set if the candidate chose its number of trials by looking at this very comparison. */
  rounds?: Rounds | undefined
}

/** Two comparable jobs that have all their runs. */
export const WHOLE_JOBS = { isComparable: true, isFinished: true, stoppedEarly: false }

export interface Effect {
  verdict: Verdict
  /** The items with a scored run in both jobs. Every figure here is over those. */
  items: number
  counts: Record<ItemChange, number>
  /** When NOT_COMPARABLE, the items whose result differs. They are counted as neither regressed nor improved. */
  incomparable: number
  baselineRate: number | null
  candidateRate: number | null
  delta: number | null
  deltaInterval: Interval | null
  pValue: number | null
  itemsToSettle: number | null
  /** The largest drop that is not ruled out, whatever the unscored runs would have given. */
  possibleDrop: number | null
}

const UNMEASURED = { baselineRate: null, candidateRate: null, delta: null, deltaInterval: null, pValue: null }

export function computeEffect(cells: PairedCell[], options: EffectOptions): Effect {
  const { isComparable, isFinished, stoppedEarly } = options
  const scored = cells.filter(({ before, after }) => computeItemDelta(before, after) !== null)
  const items = scored.reduce((sum, cell) => sum + cell.items, 0)
  const counted = { items, counts: countChanges(cells), incomparable: 0, itemsToSettle: null, possibleDrop: null }
  if (!isComparable || (isFinished && cells.length === 0)) {
    const counts = { ...counted.counts, REGRESSED: 0, IMPROVED: 0 }
    const incomparable = counted.counts.REGRESSED + counted.counts.IMPROVED
    return { ...counted, ...UNMEASURED, counts, incomparable, verdict: 'NOT_COMPARABLE' }
  }
  if (items === 0) return { ...counted, ...UNMEASURED, verdict: 'INCOMPLETE' }

  const computeRate = (side: 'before' | 'after') =>
    scored.reduce((sum, cell) => sum + (computeItemPassRate(cell[side]) ?? 0) * cell.items, 0) / items
  const rated = { ...counted, baselineRate: computeRate('before'), candidateRate: computeRate('after') }
  if (stoppedEarly) return { ...rated, ...runSequentialTest(cells) }

  const seen = runTest(cells, options)
  const hasGaps = cells.some(({ before, after }) => before.unscored + after.unscored > 0)
  const [worst, best] = hasGaps ? [runTest(worstCase(cells), options), runTest(bestCase(cells), options)] : [seen, seen]
  const verdict =
    isFinished && worst.verdict === seen.verdict && best.verdict === seen.verdict ? seen.verdict : 'INCOMPLETE'
  return {
    ...rated,
    ...seen,
    verdict,
    itemsToSettle: verdict === 'INCONCLUSIVE' ? estimateItemsToSettle(cells, options.rounds) : null,
    possibleDrop: Math.max(0, -worst.deltaInterval.low, -seen.deltaInterval.low),
  }
}
