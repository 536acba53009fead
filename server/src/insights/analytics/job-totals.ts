import { passRateInterval, countScoredRuns, type OutcomeCounts } from '../../evaluations/summaries/rates.ts'

/** Sums over some jobs. Rates and means are derived from them on read. */
export interface JobTotals extends OutcomeCounts {
  jobs: number
  activeJobs: number
  /** The sum over the jobs of scored runs ÷ √(scored items). */
  spread: number
  runsWithLatency: number
  totalLatencyMs: number | null
  runsWithTokens: number
  inputTokens: number | null
  outputTokens: number | null
  runsWithCost: number
  costUsd: number | null
  judgeCostUsd: number | null
  simulatorCostUsd: number | null
  spentUsd: number | null
}

export const NO_JOBS: JobTotals = {
  jobs: 0,
  activeJobs: 0,
  passed: 0,
  failed: 0,
  errored: 0,
  unscored: 0,
  spread: 0,
  runsWithLatency: 0,
  totalLatencyMs: null,
  runsWithTokens: 0,
  inputTokens: null,
  outputTokens: null,
  runsWithCost: 0,
  costUsd: null,
  judgeCostUsd: null,
  simulatorCostUsd: null,
  spentUsd: null,
}

/**
 * Jobs repeat each other's items, even across datasets, so their errors are taken to be fully correlated. The pooled
 * rate's standard error is then the weighted mean of theirs, which is that of a sample of (scored ÷ spread)² items.
 */
export const pooledInterval = (tally: OutcomeCounts & Pick<JobTotals, 'spread'>) =>
  passRateInterval(tally, (countScoredRuns(tally) / tally.spread) ** 2)

export const meanLatencyMs = ({ totalLatencyMs, runsWithLatency }: JobTotals) =>
  totalLatencyMs === null ? null : Math.round((10 * totalLatencyMs) / runsWithLatency) / 10
