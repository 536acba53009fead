import { formatScore } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { compareWithExpected } from '../expected-values.ts'
import { negateIf, unscoredOnFailure, unscored, passOrFail, type Scorer } from '../scorer.ts'

const dot = (a: number[], b: number[]) => a.reduce((sum, value, index) => sum + value * (b[index] ?? Number.NaN), 0)

export function semanticSimilarity(metric: Metric<'SEMANTIC_SIMILARITY'>): Scorer {
  const { provider, model = '', threshold, negate } = metric
  return compareWithExpected(metric, (output, values, sample) => {
    if (values.length === 0) return passOrFail(true, null)
    // Providers refuse to embed nothing, and nothing is like no answer.
    if (output.trim() === '') return negateIf(negate, passOrFail(false, 'The output is blank.'))
    return unscoredOnFailure('embedding model', async ({ models }) => {
      const [a = [], ...others] = (await models(provider).embed({ model, texts: [output, ...values] })).vectors
      const cosine = Math.max(...others.map((b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))))
      if (others.some((b) => b.length !== a.length) || !Number.isFinite(cosine))
        return unscored('The embedding model gave no usable vectors.')
      // Rounded, so that equal texts reach a threshold of 1.
      const similarity = Number(cosine.toFixed(9))
      const score = Math.min(1, Math.max(0, similarity))
      const detail = `The cosine similarity is ${formatScore(similarity, threshold)}.`
      return negateIf(negate, { passed: score >= threshold, score, detail })
    })(sample)
  })
}
