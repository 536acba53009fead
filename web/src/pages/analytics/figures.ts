import { count, plural } from '@broks-forge/sdk/format'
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
    spentUsd
  }
`)

export type Figures = FragmentOf<typeof FIGURES>

export const tokensOf = ({ inputTokens, outputTokens }: Figures) =>
  (inputTokens ?? outputTokens) === null ? null : (inputTokens ?? 0) + (outputTokens ?? 0)

export const coverage = (covered: number, { runs }: Figures) =>
  covered < runs ? `${count(covered)} of ${plural(runs, 'run')}` : plural(runs, 'run')

export const { format: compact } = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 })
