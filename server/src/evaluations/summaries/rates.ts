import { wilsonInterval, type Interval } from '../../statistics/wilson.ts'

export interface OutcomeCounts {
  passed: number
  failed: number
  errored: number
  unscored: number
}

export const countScoredRuns = ({ passed, failed, errored }: OutcomeCounts) => passed + failed + errored

export const countFinishedRuns = (counts: OutcomeCounts) => countScoredRuns(counts) + counts.unscored

/** The one definition: an error counts against the agent, and an unscored run counts neither way. */
export const passRate = (counts: OutcomeCounts) =>
  countScoredRuns(counts) === 0 ? null : counts.passed / countScoredRuns(counts)

/** The pass rate if every unscored run had failed, and if every one had passed. Null if there is none. */
export function passRateRange(counts: OutcomeCounts): Interval | null {
  const { passed, unscored } = counts
  return unscored === 0
    ? null
    : { low: passed / countFinishedRuns(counts), high: (passed + unscored) / countFinishedRuns(counts) }
}

/** Trials of one item are not independent, so the sample's size is its items, however many runs they had. */
export function passRateInterval(counts: OutcomeCounts, scoredItems: number) {
  const rate = passRate(counts)
  return rate === null ? null : wilsonInterval(rate, scoredItems)
}

export const withRates = <Row extends OutcomeCounts & { scoredItems: number }>(counts: Row) => ({
  ...counts,
  passRate: passRate(counts),
  passRateRange: passRateRange(counts),
  passRateInterval: passRateInterval(counts, counts.scoredItems),
})
