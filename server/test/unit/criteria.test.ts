import { expect, test } from 'vitest'
import { listCriteria } from '../../src/metrics/criteria.ts'

test("a run's criteria hold the profile's graded metrics and the item's own, on the scale of their scores", () => {
  const judge = { type: 'LLM_JUDGE', provider: 'provider:a', model: 'm', rubric: 'Is rude', threshold: 0.7 }
  const profile = {
    metrics: [
      { ...judge, label: 'Polite', negate: true },
      { type: 'LATENCY', label: 'Fast', threshold: 500 },
    ],
  }
  const turns = [{ checks: [{ type: 'TOKEN_F1', value: 'yes', threshold: 0.4 }] }]
  expect(listCriteria(profile, { checks: [], turns })).toEqual([
    { metric: 'Polite', threshold: 0.3, isNegated: true, rubric: 'Is rude', provider: 'provider:a', model: 'm' },
    { metric: 'TOKEN_F1 check (turn 1)', threshold: 0.4, isNegated: false, rubric: null, provider: null, model: null },
  ])
})
