import { formatDollars, formatDuration, pluralize } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { unscored, passOrFail, type Sample, type Scorer } from '../scorer.ts'

const ceiling =
  (unknown: string, measure: (sample: Sample) => number | null, show: (amount: number) => string) =>
  ({ threshold }: Metric<'LATENCY' | 'COST' | 'TOKEN_COUNT'>): Scorer => ({
    score(sample) {
      const amount = measure(sample)
      if (amount === null) return unscored(unknown)
      if (amount <= threshold) return passOrFail(true, null)
      const [shown, limit] = [show(amount), show(threshold)]
      return passOrFail(false, shown === limit ? `Just over ${limit}.` : `${shown}, over ${limit}.`)
    },
  })

export const latency = ceiling(
  'The call was held up by Forge or by other calls, so its latency is not known.',
  ({ transcript }) => transcript.latencyMs,
  formatDuration,
)

export const cost = ceiling('The agent did not report its cost.', ({ transcript }) => transcript.costUsd, formatDollars)

export const tokenCount = ceiling(
  'The agent did not report its input and output tokens.',
  ({ transcript: { inputTokens, outputTokens } }) =>
    inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens,
  (tokens) => pluralize(tokens, 'token'),
)
