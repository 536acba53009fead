// From paired counts to a verdict on the pass rate.
import { atBest, atWorst, differenceOf, shareOf, type Cell, type Trials } from './cells.ts'
import { sumsOf, type Differences } from '../statistics/differences.ts'
import { ALPHA, itemsToSettle, pairedInterval, signFlipTest } from '../statistics/paired-test.ts'
import { SEQUENTIAL_ALPHA, sequentialInterval, sequentialPValue } from '../statistics/sequential-test.ts'
import { mantelHaenszelTest } from '../statistics/unequal-trials.ts'
import type { Interval } from '../statistics/wilson.ts'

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
export const CHANGES = ['REGRESSED', 'IMPROVED', 'FLAKY', 'UNSCORED', 'UNCHANGED'] as const
export type Change = (typeof CHANGES)[number]

/** Allows for floating-point error, so that a drop of 1 in 20 reaches a margin of 0.05. */
export const ROUNDING = 1e-12

const isMixed = ({ passed, failed }: Trials) => passed > 0 && failed > 0

export function changeOf(before: Trials, after: Trials): Change {
  const difference = differenceOf(before, after)
  if (difference === null) return 'UNSCORED'
  if (isMixed(before) && isMixed(after)) return 'FLAKY'
  return difference < 0 ? 'REGRESSED' : difference > 0 ? 'IMPROVED' : 'UNCHANGED'
}

export function countChanges(cells: Cell[]) {
  const counts: Record<Change, number> = { REGRESSED: 0, IMPROVED: 0, FLAKY: 0, UNSCORED: 0, UNCHANGED: 0 }
  for (const { before, after, items } of cells) counts[changeOf(before, after)] += items
  return counts
}

type Reading = (trials: Trials) => Trials

const reread = (cells: Cell[], ofBefore: Reading, ofAfter: Reading) =>
  cells.map(({ before, after, items }) => ({ before: ofBefore(before), after: ofAfter(after), items }))

/** As if every unscored run had gone against the candidate, or for it. */
export const worstCase = (cells: Cell[]) => reread(cells, atBest, atWorst)
export const bestCase = (cells: Cell[]) => reread(cells, atWorst, atBest)

export const differencesOf = (cells: Cell[]): Differences =>
  cells.flatMap(({ before, after, items }) => {
    const value = differenceOf(before, after)
    return value === null ? [] : { value, count: items }
  })

interface Test {
  verdict: Verdict
  delta: number
  deltaInterval: Interval
  pValue: number
}

function deltaOf(differences: Differences) {
  const { n, sum } = sumsOf(differences)
  return Math.abs(sum / n) < ROUNDING ? 0 : sum / n
}

const sizeOf = ({ passed, failed, unscored }: Trials) => passed + failed + unscored

/** Between jobs with different numbers of trials, a change must pass a second test too. */
function pValueOf(cells: Cell[]) {
  const areEven = cells.every(({ before, after }) => sizeOf(before) === sizeOf(after))
  return Math.max(signFlipTest(differencesOf(cells)), areEven ? 0 : mantelHaenszelTest(cells))
}

function fixedTest(cells: Cell[], margin: number): Test {
  const differences = differencesOf(cells)
  const [delta, pValue] = [deltaOf(differences), pValueOf(cells)]
  const unproven = delta < 0 && -delta >= margin - ROUNDING ? 'INCONCLUSIVE' : 'NO_CHANGE_DETECTED'
  const verdict = pValue >= ALPHA ? unproven : delta < 0 ? 'REGRESSED' : 'IMPROVED'
  return { verdict, delta, pValue, deltaInterval: pairedInterval(differences, pValue) }
}

/** The job stopped because of its results, so the p-value and the interval must allow for optional stopping. */
function stoppedTest(cells: Cell[]): Test {
  const differences = differencesOf(cells)
  const pValue = sequentialPValue(differencesOf(bestCase(cells)))
  const verdict = pValue <= SEQUENTIAL_ALPHA * (1 + 1e-9) ? 'REGRESSED' : 'INCOMPLETE'
  return { verdict, pValue, delta: deltaOf(differences), deltaInterval: sequentialInterval(differences) }
}

export interface Circumstances {
  margin: number
  isComparable: boolean
  isFinished: boolean
  stoppedEarly: boolean
}

export interface Effect {
  verdict: Verdict
  /** The items with a scored run in both jobs. Every figure here is over those. */
  items: number
  counts: Record<Change, number>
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

export function effectOf(cells: Cell[], { margin, isComparable, isFinished, stoppedEarly }: Circumstances): Effect {
  const scored = cells.filter(({ before, after }) => differenceOf(before, after) !== null)
  const items = scored.reduce((sum, cell) => sum + cell.items, 0)
  const counted = { items, counts: countChanges(cells), incomparable: 0, itemsToSettle: null, possibleDrop: null }
  if (!isComparable || (isFinished && cells.length === 0)) {
    const counts = { ...counted.counts, REGRESSED: 0, IMPROVED: 0 }
    const incomparable = counted.counts.REGRESSED + counted.counts.IMPROVED
    return { ...counted, ...UNMEASURED, counts, incomparable, verdict: 'NOT_COMPARABLE' }
  }
  if (items === 0) return { ...counted, ...UNMEASURED, verdict: 'INCOMPLETE' }

  const rateOf = (side: 'before' | 'after') =>
    scored.reduce((sum, cell) => sum + (shareOf(cell[side]) ?? 0) * cell.items, 0) / items
  const rated = { ...counted, baselineRate: rateOf('before'), candidateRate: rateOf('after') }
  if (stoppedEarly) return { ...rated, ...stoppedTest(cells) }

  const seen = fixedTest(cells, margin)
  const hasGaps = cells.some(({ before, after }) => before.unscored + after.unscored > 0)
  const [worst, best] = hasGaps
    ? [fixedTest(worstCase(cells), margin), fixedTest(bestCase(cells), margin)]
    : [seen, seen]
  const verdict =
    isFinished && worst.verdict === seen.verdict && best.verdict === seen.verdict ? seen.verdict : 'INCOMPLETE'
  return {
    ...rated,
    ...seen,
    verdict,
    itemsToSettle: verdict === 'INCONCLUSIVE' ? itemsToSettle(differencesOf(cells)) : null,
    possibleDrop: Math.max(0, -worst.deltaInterval.low, -seen.deltaInterval.low),
  }
}
