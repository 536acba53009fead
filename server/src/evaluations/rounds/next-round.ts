// Whether a job with `trials: auto` that has finished a round runs another.
import { DEFAULT_MARGIN, type GateRules } from '@broks-forge/sdk/schema/job'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Rounds } from '../../statistics/alpha-spending.ts'
import { BASELINE_ERROR_RATE_LIMIT } from '../baselines/baseline-limits.ts'
import { isPart } from '../jobs/part.ts'
import { parseGateRules } from '../jobs/stored-gate.ts'
import type { PairedCell } from '../pairing/cells.ts'
import { copiesInPlace } from '../reuse/lineage.ts'
import type { Summary } from '../summaries/summary.ts'
import { countSideTrials, countTrialsForBaseline, estimateJointNoise, estimateTrialNoise } from './trial-noise.ts'
import { isClearChange, isFloorUnsettled, isTooThinForBaseline, isVerdictUnsettled } from './unsettled.ts'

/** A round may cost a little more than the mean of those before it, and one that is cut short would fail the job. */
const BUDGET_HEADROOM = 1.2

/** A retry or a re-score keeps its source's trials. */
export const mayAddRound = (job: EvaluationJob) =>
  job.trials < (job.maxTrials ?? 0) && !copiesInPlace(job) && job.stopReason === null

export function canAffordRound(
  { spentUsd, trials, maxCostUsd }: EvaluationJob,
  summary: Summary,
  spentByOthersUsd: number,
) {
  const spent = spentUsd.toNumber()
  // The next round may have no answers to reuse.
  const worth = Math.max(spent, (summary.costUsd ?? 0) + (summary.simulatorCostUsd ?? 0) + (summary.judgeCostUsd ?? 0))
  return maxCostUsd === null || spentByOthersUsd + spent + (BUDGET_HEADROOM * worth) / trials <= maxCostUsd
}

const estimateOwnNoise = ({ trials }: Summary) =>
  trials &&
  estimateTrialNoise(
    trials.itemsByPasses.map(({ passes, items }) => ({ passed: passes, failed: trials.count - passes, items })),
  )

function listFloors(summary: Summary, { minPassRate, metricFloors = [], sliceFloors = [] }: GateRules) {
  return [
    { counts: summary, floor: minPassRate },
    ...metricFloors.map((rule) => ({
      counts: summary.metrics.find(({ label }) => label === rule.metric),
      floor: rule.minPassRate,
    })),
    ...sliceFloors.map((rule, index) => ({ counts: summary.sliceFloors?.[index], floor: rule.minPassRate })),
  ]
}

function hasUnsettledFloor(summary: Summary, rules: GateRules, { trials }: Rounds) {
  const noise = estimateOwnNoise(summary) ?? estimateJointNoise(summary.paired?.cells ?? [])
  return listFloors(summary, rules).some(
    ({ counts, floor }) =>
      counts && floor !== undefined && (noise ? isFloorUnsettled(counts, floor, noise) : trials < 2),
  )
}

/** Where it differs from the release at all, a second trial tells a flaky item from a broken one. */
function isTopUpUnfinished(cells: PairedCell[], rounds: Rounds, margin: number) {
  const noise = estimateJointNoise(cells)
  if (!noise?.variance || isClearChange(cells, rounds)) return false
  return rounds.trials < 2 || countSideTrials(cells, 'before') + rounds.trials < countTrialsForBaseline(noise, margin)
}

export function needsAnotherRound(job: EvaluationJob, summary: Summary) {
  const [rules, { paired }] = [parseGateRules(job), summary]
  const [rounds, margin] = [{ trials: job.trials, maxTrials: job.maxTrials ?? 0 }, rules.margin ?? DEFAULT_MARGIN]
  // Its errors must be mended first, and it could not be a baseline.
  if (job.errored / job.planned >= BASELINE_ERROR_RATE_LIMIT) return false
  if (!paired)
    return (
      (!isPart(job) && isTooThinForBaseline(estimateOwnNoise(summary), rounds, margin)) ||
      hasUnsettledFloor(summary, rules, rounds)
    )
  if (paired.mismatch || paired.cells.length === 0) return false
  const isOpen = paired.isTopUp
    ? isTopUpUnfinished(paired.cells, rounds, margin)
    : isVerdictUnsettled(paired, rounds, rules)
  return isOpen || hasUnsettledFloor(summary, rules, rounds)
}
