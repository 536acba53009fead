// What an entry is ranked by, item by item, and whether two entries differ in it.
import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import { typesTaking } from '@broks-forge/sdk/schema/metric'
import type { EvaluationJob, RankBy } from '../../../generated/prisma/client.ts'
import { mismatchOf } from '../../evaluations/grading-match.ts'
import { passRate, passRateInterval } from '../../evaluations/rates.ts'
import { loadAmountSums, loadPairedAmountSums } from '../../evaluations/reads/amount-sums.ts'
import type { Side } from '../../evaluations/sides.ts'
import { meansOf, type Summary } from '../../evaluations/summary.ts'
import { effectOf } from '../../evaluations/verdict.ts'
import type { Context } from '../../platform/context.ts'
import { meanInterval, pairedMeanTest, unpairedMeanTest, type Sums } from '../../statistics/means.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { ratesDiffer, type Interval } from '../../statistics/wilson.ts'
import { areAcrossRules, compare, loadTally } from '../compare.ts'
import type { Distinction } from './ranks.ts'

export interface Contestant {
  job: EvaluationJob
  summary: Summary
  side: Side
}

export interface Measured extends Contestant {
  value: number
  interval: Interval | null
  sums: Sums
}

/** Null if it was not measured. A cost that some items lack could make any entry look cheap, so that is null too. */
export async function measure(ctx: Context, contestant: Contestant, rankBy: RankBy): Promise<Measured | null> {
  const { summary, side } = contestant
  if (rankBy === 'PASS_RATE') {
    const [value, n] = [passRate(summary), summary.scoredItems]
    if (value === null) return null
    return {
      ...contestant,
      value,
      interval: passRateInterval(summary, n),
      sums: { n, sum: value * n, squares: value * n },
    }
  }
  const sums = await loadAmountSums(ctx, side, rankBy)
  const means = meansOf(summary)
  const lacksRuns = rankBy === 'COST' ? means.costUsd?.isPartial : rankBy === 'TOKENS' && means.tokens?.isPartial
  if (sums.n === 0 || lacksRuns || (sums.missing > 0 && rankBy !== 'SCORE')) return null
  const spread = meanInterval(sums)
  const interval = spread && {
    low: Math.max(0, spread.low),
    high: rankBy === 'SCORE' ? Math.min(1, spread.high) : spread.high,
  }
  return { ...contestant, value: sums.sum / sums.n, interval, sums }
}

const mayPair = ({ side: a }: Contestant, { side: b }: Contestant) =>
  a.itemCount === b.itemCount && !mismatchOf(a.profile, b.profile)

const CALLS_OUT: string[] = [...typesTaking('provider'), ...typesTaking('url')]

/**
 * Whether its test against `other` takes texts that it no longer has: its items to match them, or its answers to grade
 * them by the same rules, or to see that a judge did not grade the same answer in two ways.
 */
export function lacksTextsFor(entry: Contestant, other: Contestant, rankBy: RankBy) {
  const [a, b] = [entry.side, other.side]
  if (!a.textLoss || entry === other || !mayPair(entry, other)) return false
  if (entry.job.erasedAt && a.fingerprint !== b.fingerprint) return true
  return (
    rankBy === 'PASS_RATE' && (areAcrossRules(a, b) || a.profile.metrics.some(({ type }) => CALLS_OUT.includes(type)))
  )
}

/** For two that `lacksTextsFor` lets through. Their outcomes stay, and are all that the test takes. */
async function differByOutcomes(ctx: Context, a: Measured, b: Measured) {
  const { apart, cells } = await loadTally(ctx, {
    before: { ...a.side, textLoss: null },
    after: { ...b.side, textLoss: null },
  })
  const { verdict } = effectOf(cells, {
    margin: DEFAULT_MARGIN,
    isComparable: true,
    isFinished: true,
    stoppedEarly: false,
  })
  return Object.keys(apart).length > 0 ? null : verdict === 'REGRESSED'
}

/** Whether `b` is shown to be worse. Null where the two have not the same items. */
async function pairedDifference(ctx: Context, a: Measured, b: Measured, rankBy: RankBy) {
  if (rankBy === 'PASS_RATE') {
    if (a.side.textLoss || b.side.textLoss) return differByOutcomes(ctx, a, b)
    const { verdict, tally } = await compare(ctx, a.job, b.job)
    return Object.keys(tally.apart).length > 0 ? null : verdict === 'REGRESSED'
  }
  const sums = await loadPairedAmountSums(ctx, { before: a.side, after: b.side }, rankBy)
  if (sums.apart > 0) return null
  // The means may be over other items than the pairs, where a run errored or is unscored. Then the pairs may favour `b`.
  const isWorse = rankBy === 'SCORE' ? sums.sum < 0 : sums.sum > 0
  return isWorse && pairedMeanTest(sums) < ALPHA
}

export async function tellApart(ctx: Context, a: Measured, b: Measured, rankBy: RankBy): Promise<Distinction> {
  const paired = mayPair(a, b) ? await pairedDifference(ctx, a, b, rankBy) : null
  if (paired !== null) return { test: 'PAIRED', differs: paired }
  const rateOf = ({ value, sums }: Measured) => ({ rate: value, n: sums.n })
  const differs = rankBy === 'PASS_RATE' ? ratesDiffer(rateOf(a), rateOf(b)) : unpairedMeanTest(a.sums, b.sums) < ALPHA
  return { test: 'UNPAIRED', differs }
}
