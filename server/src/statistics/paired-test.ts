// Whether paired differences in pass rate are more than noise, and how large the true one may be.
import { sumDifferences, type Differences } from './differences.ts'
import { fairBinomialCdf, normalCdf } from './distributions.ts'
import { Z, type Interval } from './wilson.ts'

export const ALPHA = 0.05

/** Makes a whole number of every share of up to 16 trials, and of the round numbers beyond. */
const SCALE = 72_072_000
/** Past this many steps of the exact test, there are enough items for the normal approximation. */
const MAX_STEPS = 300_000

/** The sums that can occur, in rising order, and the chance of each. */
interface SumDistribution {
  sums: number[]
  chances: number[]
}

/** With one more item that adds `size` or nothing, less the sums over `limit`. It merges the two sorted lists. */
function addItem({ sums, chances }: SumDistribution, size: number, limit: number) {
  const next: SumDistribution = { sums: [], chances: [] }
  for (let without = 0, withIt = 0; withIt < sums.length;) {
    const kept = sums[without] ?? Infinity
    const raised = (sums[withIt] ?? 0) + size
    const sum = Math.min(kept, raised)
    if (sum > limit) break
    const chance = (kept === sum ? (chances[without++] ?? 0) : 0) + (raised === sum ? (chances[withIt++] ?? 0) : 0)
    next.sums.push(sum)
    next.chances.push(chance / 2)
  }
  return next
}

/** The chance that a fair coin for each item picks sizes that add up to at most `limit`. Null if that is slow to find. */
function lowerTail(sizes: Map<number, number>, limit: number) {
  const [[commonSize, commonCount] = [1, 0], ...others] = [...sizes].sort((a, b) => b[1] - a[1])
  let distribution: SumDistribution = { sums: [0], chances: [1] }
  let steps = 0
  for (const [size, count] of others) {
    for (let item = 0; item < count; item++) {
      if ((steps += distribution.sums.length) > MAX_STEPS) return null
      distribution = addItem(distribution, size, limit)
    }
  }
  // Many sums leave room for the same number of items of the commonest size.
  const byRoom = new Map<number, number>()
  for (const [at, sum] of distribution.sums.entries()) {
    const room = Math.floor((limit - sum) / commonSize)
    byRoom.set(room, (byRoom.get(room) ?? 0) + (distribution.chances[at] ?? 0))
  }
  return [...byRoom].reduce((tail, [room, chance]) => tail + chance * fairBinomialCdf(room, commonCount), 0)
}

/** The two-sided p-value of the sign-flip test. With one trial an item, it is that of the exact McNemar test. */
export function signFlipTest(differences: Differences) {
  const sizes = new Map<number, number>()
  let [gain, loss, changed] = [0, 0, 0]
  for (const { value, count } of differences) {
    const size = Math.round(Math.abs(value) * SCALE)
    if (size === 0 || count === 0) continue
    sizes.set(size, (sizes.get(size) ?? 0) + count)
    changed += count
    if (value > 0) gain += size * count
    else loss += size * count
  }
  if (changed === 0) return 1
  // Each size was rounded by up to a half, and a tie must stay a tie.
  const exact = lowerTail(sizes, Math.min(gain, loss) + Math.min(changed, 1000))
  const corrected = (Math.abs(gain - loss) - Math.min(...sizes.keys())) / SCALE
  return Math.min(1, 2 * (exact ?? normalCdf(-corrected / Math.sqrt(sumDifferences(differences).squares))))
}

/** Moves an end of an interval to zero where it would contradict the test. `sum` gives the direction seen. */
export function alignIntervalWithTest(pValue: number, sum: number, { low, high }: Interval): Interval {
  if (pValue >= ALPHA) return { low: Math.min(low, 0), high: Math.max(high, 0) }
  return sum < 0 ? { low, high: Math.min(high, 0) } : { low: Math.max(low, 0), high }
}

/** Bonett and Price's interval, which holds for few items: Wald's, after adding one that broke and one that was fixed. */
export function pairedInterval(differences: Differences, pValue: number): Interval {
  const { n, sum, squares } = sumDifferences(differences)
  const centre = sum / (n + 2)
  const half = Z * Math.sqrt(((squares + 2) / (n + 2) - centre ** 2) / (n + 2))
  return alignIntervalWithTest(pValue, sum, { low: Math.max(-1, centre - half), high: Math.min(1, centre + half) })
}
