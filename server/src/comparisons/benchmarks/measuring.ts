// What an entry is ranked by, item by item, and whether two entries differ in it.
import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import type { EvaluationJob, RankBy } from '../../../generated/prisma/client.ts'
import { findGradingMismatch } from '../../evaluations/pairing/grading-match.ts'
import { passRate, passRateInterval } from '../../evaluations/summaries/rates.ts'
import { loadAmountSums, loadPairedAmountSums } from '../../evaluations/reads/amount-sums.ts'
import type { Side } from '../../evaluations/pairing/sides.ts'
import { computeMeanUsage, type Summary } from '../../evaluations/summaries/summary.ts'
import { computeEffect, WHOLE_JOBS } from '../../evaluations/pairing/verdict.ts'
import { listMetricTypes } from '../../metrics/score-keys.ts'
import type { Context } from '../../platform/context.ts'
import { meanInterval, pairedMeanTest, unpairedMeanTest, type Sums } from '../../statistics/means.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { ratesDiffer, type Interval } from '../../statistics/wilson.ts'
import { haveDifferentRules, compareJobs, loadPairedCounts } from '../compare.ts'
import { REMOTE_METRIC_TYPES } from '../gate/notes.ts'

export interface RankedJob {
  job: EvaluationJob
  summary: Summary
  side: Side
}

export interface MeasuredJob extends RankedJob {
  value: number
  interval: Interval | null
  sums: Sums
}

/** Null if it was not measured. A cost that some items lack could make any entry look cheap, so that is null too. */
export async function measureJob(ctx: Context, contestant: RankedJob, rankBy: RankBy): Promise<MeasuredJob | null> {
  const { summary, side } = contestant
  if (rankBy === 'PASS_RATE') {
    const [value, n] = [passRate(summary), summary.scoredItems]
    if (value === null) return null
    const sums = { n, sum: value * n, squares: value * n }
    return { ...contestant, value, interval: passRateInterval(summary, n), sums }
  }
  const sums = await loadAmountSums(ctx, side, rankBy)
  const means = computeMeanUsage(summary)
  const lacksRuns = rankBy === 'COST' ? means.costUsd?.isPartial : rankBy === 'TOKENS' && means.tokens?.isPartial
  if (sums.n === 0 || lacksRuns || (sums.missing > 0 && rankBy !== 'SCORE')) return null
  const spread = meanInterval(sums)
  const interval = spread && {
    low: Math.max(0, spread.low),
    high: rankBy === 'SCORE' ? Math.min(1, spread.high) : spread.high,
  }
  return { ...contestant, value: sums.sum / sums.n, interval, sums }
}

const mayPair = ({ side: a }: RankedJob, { side: b }: RankedJob) =>
  a.itemCount === b.itemCount && !findGradingMismatch(a.profile, b.profile)

/**
 * Whether its test against `other` takes texts that it no longer has: its items to match them, or its answers to grade
 * them by the same rules, or to see that a judge did not grade the same answer in two ways.
 */
export function lacksTextsFor(entry: RankedJob, other: RankedJob, rankBy: RankBy) {
  const [a, b] = [entry.side, other.side]
  if (!a.textLoss || entry === other || !mayPair(entry, other)) return false
  if (entry.job.erasedAt && a.fingerprint !== b.fingerprint) return true
  return (
    rankBy === 'PASS_RATE' &&
    (haveDifferentRules(a, b) || listMetricTypes(a.profile).some((type) => REMOTE_METRIC_TYPES.includes(type)))
  )
}

/** For two that `lacksTextsFor` lets through. Their outcomes stay, and are all that the test takes. */
async function differByOutcomes(ctx: Context, a: MeasuredJob, b: MeasuredJob) {
  const { apart, cells } = await loadPairedCounts(ctx, {
    before: { ...a.side, textLoss: null },
    after: { ...b.side, textLoss: null },
  })
  const { verdict } = computeEffect(cells, { ...WHOLE_JOBS, margin: DEFAULT_MARGIN })
  return Object.keys(apart).length > 0 ? null : verdict === 'REGRESSED'
}

/** Whether `b` is shown to be worse. Null where the two have not the same items. */
async function isWorseWhenPaired(ctx: Context, a: MeasuredJob, b: MeasuredJob, rankBy: RankBy) {
  if (rankBy === 'PASS_RATE') {
    if (a.side.textLoss || b.side.textLoss) return differByOutcomes(ctx, a, b)
    const { verdict, tally } = await compareJobs(ctx, a.job, b.job)
    return Object.keys(tally.apart).length > 0 ? null : verdict === 'REGRESSED'
  }
  const sums = await loadPairedAmountSums(ctx, { before: a.side, after: b.side }, rankBy)
  if (sums.apart > 0) return null
  // The means may be over other items than the pairs, where a run errored or is unscored. Then the pairs may favour `b`.
  const isWorse = rankBy === 'SCORE' ? sums.sum < 0 : sums.sum > 0
  return isWorse && pairedMeanTest(sums) < ALPHA
}

export async function testDifference(ctx: Context, a: MeasuredJob, b: MeasuredJob, rankBy: RankBy) {
  const paired = mayPair(a, b) ? await isWorseWhenPaired(ctx, a, b, rankBy) : null
  if (paired !== null) return { test: 'PAIRED', differs: paired } as const
  const toRateSample = ({ value, sums }: MeasuredJob) => ({ rate: value, n: sums.n })
  const differs =
    rankBy === 'PASS_RATE' ? ratesDiffer(toRateSample(a), toRateSample(b)) : unpairedMeanTest(a.sums, b.sums) < ALPHA
  return { test: 'UNPAIRED', differs } as const
}
