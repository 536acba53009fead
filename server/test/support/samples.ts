import type { Json } from '@broks-forge/sdk/json'
import { metricSchema, type Metric } from '@broks-forge/sdk/schema/metric'
import type { Answer } from '../../src/agents/replies/answer.ts'
import type { Sample } from '../../src/metrics/scorer.ts'
import { createScorer } from '../../src/metrics/scorers.ts'

export const metricOf = (type: string, options: object = {}) =>
  ({ label: type, ...metricSchema.parse({ type, ...options }) }) as Metric

export function sampleOf(answer: Partial<Answer>, values: Record<string, Json | undefined> = {}): Sample {
  const expected = typeof values.expected === 'string' ? values.expected : null
  const usage = { inputTokens: null, outputTokens: null, cachedTokens: null, reasoningTokens: null, costUsd: null }
  return {
    item: { sequence: 1, key: null, input: 'q', inputIsJson: false, expected, expectedIsJson: false, columns: null },
    transcript: {
      input: 'q',
      latencyMs: 100,
      documents: null,
      extracted: null,
      ...usage,
      output: '',
      reasoning: null,
      toolCalls: null,
      finishReason: null,
      firstTokenMs: null,
      ...answer,
    },
    lookUp: (name) => values[name],
  }
}

export const score = async (type: string, options: object, sample: Sample) =>
  createScorer(metricOf(type, options)).score(sample)
