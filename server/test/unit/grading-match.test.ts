import { expect, test } from 'vitest'
import { findGradingMismatch, listSharedMetrics } from '../../src/evaluations/pairing/grading-match.ts'

const exact = { type: 'EXACT_MATCH', label: 'exact', weight: 1, caseSensitive: false }
const judge = { type: 'LLM_JUDGE', label: 'judge', weight: 1, provider: 'provider:1', model: 'a', rubric: 'Polite' }
const both = { metrics: [exact, judge] }

test.each([
  ['another order', { metrics: [judge, exact] }, null],
  ['another label', { metrics: [{ ...exact, label: 'same' }, judge] }, null],
  ['the same model at another provider', { metrics: [exact, { ...judge, provider: 'provider:2' }] }, null],
  ['a weight that decides nothing', { metrics: [{ ...exact, weight: 3 }, judge], passThreshold: 1 }, null],
  ['another judge model', { metrics: [exact, { ...judge, model: 'b' }] }, 'JUDGE_MODEL'],
  ['another rubric and model', { metrics: [exact, { ...judge, model: 'b', rubric: 'Brief' }] }, 'METRICS'],
  ['another option', { metrics: [{ ...exact, caseSensitive: true }, judge] }, 'METRICS'],
  ['a metric less', { metrics: [exact] }, 'METRICS'],
  ['a pass threshold', { ...both, passThreshold: 0.5 }, 'METRICS'],
])('%s', (_name, other, mismatch) => {
  expect([findGradingMismatch(both, other), findGradingMismatch(other, both)]).toEqual([mismatch, mismatch])
})

test('under a pass threshold, weights count', () => {
  const weighed = (weight) => ({ metrics: [{ ...exact, weight }, judge], passThreshold: 0.5 })
  expect([1, 3].map((weight) => findGradingMismatch(weighed(1), weighed(weight)))).toEqual([null, 'METRICS'])
})

test.each([
  ["a judge's parameters", (parameters) => ({ ...judge, parameters })],
  ["a tool's arguments", (text) => ({ type: 'TOOL_CALL_MATCH', tools: ['find', { name: 'pay', arguments: text }] })],
])('%s as JSON text differ by their digits, and not by the order of their keys', (_name, metricWith) => {
  const [first, ...others] = [
    '{"id":9007199254740993,"n":1}',
    '{"n":1,"id":9007199254740993}',
    '{"id":9007199254740992,"n":1}',
  ].map((text) => ({ metrics: [metricWith(text)] }))
  expect(others.map((other) => findGradingMismatch(first, other))).toEqual([null, 'METRICS'])
})

test('each shared metric is matched once, wherever it stands', () => {
  const later = { metrics: [{ ...judge, model: 'b' }, judge, exact, { ...exact, label: 'again' }] }
  const shared = listSharedMetrics(both, later)
  expect(shared.map(({ before, after }) => ({ before: before.metric, after: after.metric }))).toEqual([
    { before: judge, after: judge },
    { before: exact, after: exact },
  ])
})
