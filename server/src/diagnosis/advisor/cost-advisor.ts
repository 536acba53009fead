import { formatCount, formatDollars, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { computeMeanUsage } from '../../evaluations/summaries/summary.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { compact } from '../statements.ts'
import { checkCeiling } from './ceilings.ts'
import type { AgentFacts, JobFacts, RecentJob } from './facts.ts'
import { checkJobs, RUN_A_JOB, type Issue, type AdvisorResult } from './findings.ts'

/** The median of `history` if `cost` is a spike above it, else null. One outlier neither hides a spike nor fakes one. */
export function findCostBeforeSpike(cost: number | null, history: (number | null)[], { costJumpShare }: Thresholds) {
  const known = history.filter((earlier) => earlier !== null).sort((a, b) => a - b)
  const usual = known[Math.floor(known.length / 2)]
  return cost !== null && usual && cost > usual * (1 + costJumpShare) * (1 + 1e-9) ? usual : null
}

function checkCostSpike(job: RecentJob, thresholds: Thresholds): Issue | null {
  const cost = job.costPerRunUsd
  const history = job.earlier.map(({ costPerRunUsd }) => costPerRunUsd)
  const usual = findCostBeforeSpike(cost, history, thresholds)
  if (cost === null || usual === null) return null
  const known = job.earlier.filter((earlier) => earlier.costPerRunUsd !== null)
  const typical = known.find((earlier) => earlier.costPerRunUsd === usual)
  return {
    pattern: 'COST_SPIKE',
    severity: cost >= 2 * usual ? 'HIGH' : 'MEDIUM',
    title: 'Look into a jump in cost',
    why: `A run on ${job.datasetName} costs ${formatDollars(cost)}, which is ${formatPercent(cost / usual - 1)} above the median of ${formatDollars(usual)} in ${pluralize(known.length, 'earlier job')}.`,
    expectedImprovement: `At the earlier cost, 1,000 runs would take ${formatDollars(1000 * (cost - usual))} less.`,
    evidence: typical && [`evaluation:${typical.id}`],
  }
}

function checkWastedSpend({ failingCostUsd, summary, datasetName }: RecentJob, thresholds: Thresholds): Issue | null {
  if (!failingCostUsd || !summary.costUsd) return null
  const share = failingCostUsd / summary.costUsd
  if (share < thresholds.wastedSpendShare - 1e-9) return null
  return {
    pattern: 'WASTED_SPEND',
    severity: share >= thresholds.criticalShare ? 'HIGH' : 'MEDIUM',
    title: 'Spend less on failing runs',
    why: `Of the ${formatDollars(summary.costUsd)} spent on ${datasetName}, ${formatDollars(failingCostUsd)} (${formatPercent(share)}) went to runs that did not pass.`,
  }
}

function checkTokenBloat({ summary, datasetName }: JobFacts, { tokensPerRun }: Thresholds): Issue | null {
  const tokens = computeMeanUsage(summary).tokens?.value ?? 0
  if (tokens <= tokensPerRun) return null
  const inputShare = (summary.inputTokens ?? 0) / summary.runsWithTokens / tokens
  return {
    pattern: 'TOKEN_BLOAT',
    severity: 'MEDIUM',
    title: 'Use fewer tokens a run',
    why: `A run on ${datasetName} takes ${formatCount(Math.ceil(tokens))} tokens on average, over the ${formatCount(tokensPerRun)} advised. Input is ${formatPercent(inputShare)} of them.`,
    howToFix:
      inputShare >= 0.5
        ? 'Trim the prompt, the history and the retrieved text, and put what never changes first so that it can be cached.'
        : 'Ask for shorter answers, lower the reasoning effort, or limit the output tokens.',
  }
}

function describeMissingData({ jobs }: AgentFacts) {
  if (jobs.length === 0) return RUN_A_JOB
  return jobs.some((job) => job.costPerRunUsd !== null)
    ? null
    : 'Have the agent report its tokens and cost, or give its provider prices.'
}

export const adviseCost = (agent: AgentFacts, thresholds: Thresholds): AdvisorResult => ({
  findings: checkJobs(agent, (job) =>
    compact([
      checkCeiling(job, 'COST', thresholds),
      checkCostSpike(job, thresholds),
      checkWastedSpend(job, thresholds),
      checkCeiling(job, 'TOKENS', thresholds) ?? checkTokenBloat(job, thresholds),
    ]),
  ),
  wouldHelp: describeMissingData(agent),
})
