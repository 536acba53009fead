// How many items a test needs to find a difference.
import { studentQuantile } from './distributions.ts'

export const POWER = 0.8

/** With this many degrees of freedom, Student's t is the normal distribution. */
const normalQuantile = (p: number) => studentQuantile(p, 1_000_000)

/** What each of `count` items adds to a test's sum, and to the variance that the sum would have by chance. */
export interface Contribution {
  value: number
  variance: number
  count: number
}

/**
 * The number of items like these with which a two-sided test at `alpha` is significant with a chance of `POWER`.
 * It is Connor's formula for McNemar's test, for any such sum. The test takes `correction` from its sum for continuity. Null if the items show no difference.
 */
export function estimateItemsNeeded(items: Contribution[], alpha: number, correction: number) {
  const n = items.reduce((sum, { count }) => sum + count, 0)
  const average = (of: (item: Contribution) => number) =>
    items.reduce((sum, item) => sum + of(item) * item.count, 0) / n
  const [mean, variance] = [average((item) => item.value), average((item) => item.variance)]
  if (Math.abs(mean) < 1e-12) return null
  const spread = average((item) => (item.value - mean) ** 2)
  const reach = normalQuantile(1 - alpha / 2) * Math.sqrt(variance) + normalQuantile(POWER) * Math.sqrt(spread)
  // The root in √N of N·|mean| − correction = reach·√N.
  const root = (reach + Math.sqrt(reach ** 2 + 4 * Math.abs(mean) * correction)) / (2 * Math.abs(mean))
  return Math.ceil(root ** 2)
}
