import { expect, test } from 'vitest'
import { ceilingChecks } from '../../src/comparisons/gate/floors.ts'

test.for([
  [90, false, 'PASS'],
  [90, true, 'UNDECIDED'],
  [95, true, 'PASS'],
])('with %i of 100 calls timed, and an agent that is code: %s, a latency ceiling is %s', ([timed, ofCode, outcome]) => {
  const summary = { passed: 100, failed: 0, errored: 0, unscored: 0, latencyMs: { p95: 10 }, runsWithLatency: timed }
  expect(ceilingChecks({ ...summary, ofCode }, { maxP95LatencyMs: 20 })).toMatchObject([{ outcome }])
})
