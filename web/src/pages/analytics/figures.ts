import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'

export const FIGURES = graphql(`
  fragment Figures on AnalyticsFigures {
    jobs
    activeJobs
    runs
    passed
    failed
    errored
    unscored
    passRate
    passRateInterval {
      low
      high
    }
    meanLatencyMs
    runsWithLatency
    inputTokens
    outputTokens
    runsWithTokens
    costUsd
    runsWithCost
    judgeCostUsd
    simulatorCostUsd
    spentUsd
  }
`)

export type Figures = FragmentOf<typeof FIGURES>

export const sumTokens = ({ inputTokens, outputTokens }: Figures) =>
  (inputTokens ?? outputTokens) === null ? null : (inputTokens ?? 0) + (outputTokens ?? 0)

export const formatCoverage = (covered: number, { runs }: Figures) =>
  covered < runs ? `${formatCount(covered)} of ${pluralize(runs, 'run')}` : pluralize(runs, 'run')

export const { format: compact } = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 })
