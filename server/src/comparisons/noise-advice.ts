// What stands between a verdict and certainty, and what would remove it.
import { pluralize } from '@broks-forge/sdk/format'
import type { PairedCounts } from '../evaluations/pairing/pairing.ts'
import { countSideTrials, isLimitedByBaseline, isSteady } from '../evaluations/rounds/trial-noise.ts'

/** Nothing unless the baseline has too few trials for this agent. */
export function describeThinBaseline({ cells }: PairedCounts, margin: number, isImported: boolean) {
  if (!isLimitedByBaseline(cells, margin)) return undefined
  const advice = isImported
    ? 'Export a new file from a job of the build that you trust, run with automatic trials (`trials: auto`) and no baseline.'
    : 'Top it up (`forge top-up JOB`).'
  const trials = pluralize(countSideTrials(cells, 'before'), 'trial')
  return `The gate is limited by its baseline, which has only ${trials} of each item. ${advice}`
}

/** For an INCONCLUSIVE verdict. */
export function adviseSettling({ cells, rounds }: PairedCounts, margin: number, itemsToSettle: number) {
  const moreItems = `About ${pluralize(itemsToSettle, 'item')} would settle it with 80% power`
  if (isSteady(cells, 'after')) return `${moreItems}. More trials would not, since each gave the same results.`
  if (!rounds) return `${moreItems}, and so may automatic trials (\`trials: auto\`), which are added while it is open.`
  if (isLimitedByBaseline(cells, margin)) return ''
  const trials = pluralize(rounds.trials, 'trial')
  return rounds.trials < rounds.maxTrials
    ? `It ended after ${trials}, so run it again for more.`
    : `It is still open after ${trials}, which is its most (\`maxTrials\`). ${moreItems}.`
}
