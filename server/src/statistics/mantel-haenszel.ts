// The sign-flip test takes gains and losses to be alike in size. Where one job has more trials they are not: a baseline
// that passed its one trial can only be matched or lost to, so an equal agent shows many small drops and few large gains.
import { normalCdf } from './distributions.ts'

type TrialCounts = Record<'passed' | 'failed', number>

/** How many more passes an item's baseline has than chance would give it, and the variance of that by chance. */
export function computeExcess(before: TrialCounts, after: TrialCounts) {
  const [earlier, later] = [before.passed + before.failed, after.passed + after.failed]
  const [all, passed] = [earlier + later, before.passed + after.passed]
  if (earlier === 0 || later === 0) return { value: 0, variance: 0 }
  return {
    value: before.passed - (earlier * passed) / all,
    variance: (earlier * later * passed * (all - passed)) / (all ** 2 * (all - 1)),
  }
}

/**
 * The two-sided p-value of the Cochran–Mantel–Haenszel test, with a continuity correction: whether each item's passes
 * could have fallen to the two jobs by chance.
 */
export function mantelHaenszelTest(groups: { before: TrialCounts; after: TrialCounts; items: number }[]) {
  let [excess, variance] = [0, 0]
  for (const { before, after, items } of groups) {
    const item = computeExcess(before, after)
    excess += items * item.value
    variance += items * item.variance
  }
  return Math.abs(excess) <= 0.5 ? 1 : 2 * normalCdf((0.5 - Math.abs(excess)) / Math.sqrt(variance))
}
