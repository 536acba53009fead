import { wilson } from '../statistics/wilson.ts'

export interface Counts {
  passed: number
  failed: number
  errored: number
  unscored: number
}

export const scoredOf = ({ passed, failed, errored }: Counts) => passed + failed + errored

export const totalOf = (counts: Counts) => scoredOf(counts) + counts.unscored

/** The one definition: an error counts against the agent, and an unscored run counts neither way. */
export const passRate = (counts: Counts) => (scoredOf(counts) === 0 ? null : counts.passed / scoredOf(counts))

/** Trials of one item are not independent, so the sample's size is its items, however many runs they had. */
export function passRateInterval(counts: Counts, scoredItems: number) {
  const rate = passRate(counts)
  return rate === null ? null : wilson(rate, scoredItems)
}
