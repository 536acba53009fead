import type { Metric } from '../metric-schema.ts'
import { unscored, verdict, type Sample, type Scorer } from '../scorer.ts'

const ceiling =
  (what: string, measure: (sample: Sample) => number | null, show: (amount: number) => string) =>
  ({ threshold }: Metric<'LATENCY' | 'COST' | 'TOKEN_COUNT'>): Scorer => ({
    score(sample) {
      const amount = measure(sample)
      if (amount === null) return unscored(`The agent did not report its ${what}.`)
      return verdict(amount <= threshold, `${show(amount)}, over ${show(threshold)}.`)
    },
  })

export const latency = ceiling(
  'latency',
  ({ latencyMs }) => latencyMs,
  (ms) => `${ms} ms`,
)

export const cost = ceiling(
  'cost',
  ({ answer }) => answer.costUsd,
  (usd) => `$${usd}`,
)

export const tokenCount = ceiling(
  'input and output tokens',
  ({ answer: { inputTokens, outputTokens } }) =>
    inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens,
  (tokens) => `${tokens} tokens`,
)
