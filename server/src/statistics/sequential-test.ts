// A test that may be read after every item. It bets on each difference being negative: if there is no true drop the
// bets are fair at best, and by Ville's inequality the stake grows a hundredfold at most once in a hundred jobs.
import { negateDifferences, type Differences } from './differences.ts'
import { ALPHA } from './paired-test.ts'
import type { Interval } from './wilson.ts'

export const SEQUENTIAL_ALPHA = 0.01

/** The stake is split among bettors who each risk one of these shares. The bold find large drops, the timid small ones. */
const BET_SHARES = [0.1, 0.25, 0.5, 0.7, 0.9]

/** What a stake of 1 has become by betting that the true difference is under `mean`. */
function computeWealth(differences: Differences, mean: number) {
  const growth = (share: number) =>
    differences.reduce((log, { value, count }) => log + count * Math.log1p((share * (mean - value)) / (1 - mean)), 0)
  return BET_SHARES.reduce((wealth, share) => wealth + Math.exp(growth(share)), 0) / BET_SHARES.length
}

/** For a drop. It is valid whenever the items stopped, and for whatever reason. */
export const sequentialPValue = (differences: Differences) => Math.min(1, 1 / computeWealth(differences, 0))

function findUpperBound(differences: Differences) {
  let [low, high] = [-1, 1]
  while (high - low > 1e-6) {
    const middle = (low + high) / 2
    if (computeWealth(differences, middle) >= 2 / ALPHA) high = middle
    else low = middle
  }
  return high
}

/** The differences that the bets do not rule out at 95%. An ordinary interval would be biased by the stop. */
export const sequentialInterval = (differences: Differences): Interval => ({
  low: -findUpperBound(negateDifferences(differences)),
  high: findUpperBound(differences),
})

/** Takes one difference at a time, and says whether a drop has now been shown. */
export function createDropDetector() {
  const seen: Differences = []
  return (value: number) => {
    const same = seen.find((entry) => entry.value === value)
    if (same) same.count++
    else seen.push({ value, count: 1 })
    return value < 0 && sequentialPValue(seen) <= SEQUENTIAL_ALPHA
  }
}
