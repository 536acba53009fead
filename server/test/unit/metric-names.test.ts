import { expect, test } from 'vitest'
import { formatMetricLabel, nameMetricsIn } from '../../../web/src/api/metric-names.ts'

test.each([
  ['LLM_JUDGE', 'LLM judge'],
  ['LLM_JUDGE 2', 'LLM judge 2'],
  ['CONTAINS check (turn 3)', 'Contains check (turn 3)'],
  ['MY_LABEL'],
  ['COST of refunds'],
  ['constructor'],
])('the label %s', (label, shown = label) => expect(formatMetricLabel(label)).toBe(shown))

test.each([
  ['The pass rate of NON_EMPTY is 100%.', 'The pass rate of Non empty is 100%.'],
  [
    '15 runs, on the metric “EXACT_MATCH”, as “NON_EMPTY” shows.',
    '15 runs, on the metric “Exact match”, as “NON_EMPTY” shows.',
  ],
  ['CONTAINS failed: it lacks "LLM_JUDGE".', 'Contains failed: it lacks "LLM_JUDGE".'],
  ['ERROR CODE 5, BAD_INPUT. It said: LLM_JUDGE'],
])('the sentence %s', (sentence, shown = sentence) => expect(nameMetricsIn(sentence)).toBe(shown))
