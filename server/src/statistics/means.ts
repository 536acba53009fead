// Student's tests, for amounts such as latency and cost.
import { studentQuantile, studentTwoTails } from './distributions.ts'
import { ALPHA } from './paired-test.ts'
import type { Interval } from './wilson.ts'

/** A sample's size, its sum and the sum of its squares. */
export interface Sums {
  n: number
  sum: number
  squares: number
}

const varianceOfMean = ({ n, sum, squares }: Sums) => Math.max(0, squares - sum ** 2 / n) / (n - 1) / n

const twoSidedPValue = (gap: number, variance: number, freedom: number) =>
  gap === 0 ? 1 : variance === 0 ? 0 : studentTwoTails(gap / Math.sqrt(variance), freedom)

/** Null for a single value, which says nothing of the spread. */
export function meanInterval(sums: Sums): Interval | null {
  if (sums.n < 2) return null
  const half = studentQuantile(1 - ALPHA / 2, sums.n - 1) * Math.sqrt(varianceOfMean(sums))
  return { low: sums.sum / sums.n - half, high: sums.sum / sums.n + half }
}

/**
 * The paired t-test on differences of which `changed` are not zero. A few equal differences have no variance, which
 * would give a p-value of 0, so the p-value is never below that of a sign test.
 */
export function pairedMeanTest(differences: Sums & { changed: number }) {
  const { n, sum, changed } = differences
  return n < 2
    ? 1
    : Math.min(1, Math.max(twoSidedPValue(sum / n, varianceOfMean(differences), n - 1), 2 ** (1 - changed)))
}

/** Welch's test, with the same lower bound on its p-value. */
export function unpairedMeanTest(a: Sums, b: Sums) {
  if (a.n < 2 || b.n < 2) return 1
  const [ofA, ofB] = [varianceOfMean(a), varianceOfMean(b)]
  const freedom = (ofA + ofB) ** 2 / (ofA ** 2 / (a.n - 1) + ofB ** 2 / (b.n - 1))
  const gap = a.sum / a.n - b.sum / b.n
  const isRounding = Math.abs(gap) <= 1e-9 * Math.abs(a.sum / a.n)
  return Math.max(twoSidedPValue(isRounding ? 0 : gap, ofA + ofB, freedom), 2 ** (1 - Math.min(a.n, b.n)))
}
