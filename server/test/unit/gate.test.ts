import fc from 'fast-check'
import { expect, test } from 'vitest'
import { judgeGate } from '../../src/comparisons/gate/gate.ts'
import { passRate } from '../../src/evaluations/summaries/rates.ts'
import { judgedJob } from '../support/judged-job.ts'
import { tally } from '../support/tallies.ts'

const job = (passed, failed, errored, unscored, status = 'COMPLETED') => ({
  passed,
  failed,
  errored,
  unscored,
  status,
})

const latencyWith = (p95) => ({ ...judgedJob(1).summary.latencyMs, p95 })

function judge({ status, stoppedAfter = null, ...counts }, gate) {
  const summary = { ...judgedJob(0).summary, metrics: [], latencyMs: null, ...counts }
  return judgeGate({ status, stoppedAfter, stopReason: null, gate, summary })
}

test.each([
  [job(10, 0, 0, 0), undefined, 'PASS'],
  [job(9, 0, 1, 0), undefined, 'FAIL'],
  [job(9, 0, 0, 1), undefined, 'UNDECIDED'],
  [job(8, 1, 0, 1), undefined, 'FAIL'],
  [job(9, 1, 0, 0), 0.9, 'PASS'],
  [job(57, 43, 0, 0), 0.57, 'PASS'],
  [job(1, 0, 99, 0), 0.02, 'FAIL'],
  [job(5, 0, 0, 5), 0.9, 'UNDECIDED'],
  [job(9, 0, 0, 1), 0.9, 'PASS'],
  [job(1, 5, 0, 4), 0.9, 'FAIL'],
  [job(0, 0, 0, 4), 0, 'UNDECIDED'],
  [job(10, 0, 0, 0, 'RUNNING'), 0, 'UNDECIDED'],
  [job(10, 0, 0, 0, 'CANCELLED'), 0, 'UNDECIDED'],
  [job(0, 0, 10, 0, 'FAILED'), 0.5, 'UNDECIDED'],
])('%j with the floor %s is %s', (counts, minPassRate, outcome) => {
  expect(judge(counts, { minPassRate }).outcome).toBe(outcome)
})

test('a decided gate stays so however its unscored runs would have turned out', () => {
  const count = fc.nat(30)
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 30 }),
      count,
      count,
      count,
      fc.nat(100),
      (passed, failed, turnGood, turnBad, floor) => {
        const rules = { minPassRate: floor / 100 }
        const { outcome } = judge(job(passed, failed, 0, turnGood + turnBad), rules)
        expect([judge(job(passed + turnGood, failed + turnBad, 0, 0), rules).outcome, 'UNDECIDED']).toContain(outcome)
      },
    ),
  )
})

test('an error counts against the pass rate, and an unscored run counts neither way', () => {
  expect([job(1, 0, 99, 0), job(1, 1, 0, 98), job(0, 0, 0, 3)].map(passRate)).toEqual([0.01, 0.5, null])
})

const good = job(18, 2, 0, 0)
const same = { ...good, paired: tally({ 'P>P': 18, 'F>F': 2 }) }
const unsure = { ...good, paired: tally({ 'P>P': 18, 'P>F': 2 }) }
const stopped = { ...job(0, 10, 0, 0), stoppedAfter: 10, paired: tally({ 'P>F': 10 }) }
const slow = { ...good, latencyMs: latencyWith(200.3) }
const regraded = { ...good, paired: tally({ 'P>P': 20 }, { mismatch: 'METRICS' }) }
const active = { baseline: 'active' }
const allowed = { ...active, allowMissingBaseline: true }

test.each([
  ['a baseline stands in for the floor', same, active, ['PASS'], /No change/],
  [
    'unscored items stand beside the rates',
    { ...job(199, 0, 0, 1), paired: tally({ 'P>P': 199, 'P>U': 1 }) },
    active,
    ['PASS'],
    /Unscored in one job or both: 1 item\.$/,
  ],
  ['a floor holds beside a baseline', same, { ...active, minPassRate: 0.95 }, ['FAIL', 'PASS'], /under the floor/],
  ['broken beats undecided', unsure, { ...active, minPassRate: 0.95 }, ['FAIL', 'UNDECIDED'], /under the floor/],
  ['no baseline', good, active, ['UNDECIDED'], /forge promote.*--allow-missing-baseline/],
  ['no baseline, over the floor', good, { ...active, minPassRate: 0.9 }, ['UNDECIDED', 'PASS'], /no baseline/],
  ['no baseline, under the floor', good, { ...active, minPassRate: 0.95 }, ['FAIL', 'UNDECIDED'], /under the floor/],
  ['no baseline, allowed', good, { ...allowed, minPassRate: 0.9 }, ['PASS', 'PASS'], /meets the floor/],
  ['no baseline, allowed, and no floor', good, allowed, ['FAIL', 'PASS'], /every one must/],
  ['no file, allowed', good, { allowMissingBaseline: true, minPassRate: 0.9 }, ['PASS', 'PASS'], /meets the floor/],
  ['a rate that rounds to the floor', job(1187, 132, 0, 0), { minPassRate: 0.9 }, ['FAIL'], /90% .*just under/],
  ['a p95 that rounds to the ceiling', slow, { minPassRate: 0, maxP95LatencyMs: 200 }, ['FAIL', 'PASS'], /just over/],
  ['a file of other metrics', regraded, { baseline: 'baseline:1' }, ['UNDECIDED'], /Export a new baseline file/],
  [
    'maxRegressed alone',
    good,
    { minPassRate: 0, maxRegressed: 0 },
    ['UNDECIDED', 'PASS'],
    /maxRegressed`\) needs a base/,
  ],
  [
    'a tolerance alone',
    good,
    { minPassRate: 0, costTolerance: 0 },
    ['UNDECIDED', 'PASS'],
    /costTolerance`\) needs a base/,
  ],
  ['maxRegressed and no floor', good, { maxRegressed: 0 }, ['UNDECIDED'], /maxRegressed`\) needs a base/],
  ['a tolerance and no floor', good, { latencyTolerance: 0 }, ['UNDECIDED'], /latencyTolerance`\) needs a base/],
  ['maxRegressed, allowed', good, { maxRegressed: 0, allowMissingBaseline: true }, ['FAIL', 'PASS'], /every one must/],
  ['an early stop judges no floor', stopped, { ...active, minPassRate: 0, maxRegressed: 99 }, ['FAIL'], /to stop/],
])('%s', (_name, counts, rules, outcomes, reason) => {
  const { outcome, checks, reasons } = judge(counts, rules)
  expect([outcome, checks.map((check) => check.outcome)]).toEqual([outcomes[0], outcomes])
  expect(reasons[0]).toMatch(reason)
})

const tone = { metrics: [{ ...judgedJob(19, 0, 0, 1).summary.metrics[0], label: 'tone' }] }
const safety = { sliceFloors: [{ where: { topic: 'safety' }, minPassRate: 0.5 }] }
const ofFour = (passed, failed, notRun) => ({
  sliceFloors: [{ passed, failed, errored: 0, unscored: 0, items: 4, scoredItems: 4 - notRun, notRun }],
})
const marks = (failed, unscored) => ({ mustPass: { marked: 4, failed, unscored, examples: [7].slice(0, failed) } })

test.each([
  [tone, { metricFloors: [{ metric: 'tone', minPassRate: 0.95 }] }, 'PASS'],
  [tone, { metricFloors: [{ metric: 'tone', minPassRate: 1 }] }, 'UNDECIDED'],
  [ofFour(2, 2, 0), safety, 'PASS'],
  [ofFour(3, 0, 1), safety, 'UNDECIDED'],
  [ofFour(0, 0, 4), safety, 'UNDECIDED'],
  [ofFour(0, 3, 1), safety, 'FAIL'],
  // With two trials.
  [ofFour(0, 4, 2), safety, 'UNDECIDED'],
  [marks(0, 0), { mustPass: 'critical' }, 'PASS'],
  [marks(0, 1), { mustPass: 'critical' }, 'UNDECIDED'],
  [marks(1, 1), { mustPass: 'critical' }, 'FAIL'],
  [{ latencyMs: latencyWith(200) }, { maxP95LatencyMs: 200 }, 'PASS'],
  [{ latencyMs: latencyWith(201) }, { maxP95LatencyMs: 200 }, 'FAIL'],
  [{}, { maxMeanCostUsd: 1 }, 'UNDECIDED'],
  [{ costUsd: 0.1 + 0.2, runsWithCost: 20 }, { maxMeanCostUsd: 0.015 }, 'PASS'],
  [{ costUsd: 1, runsWithCost: 19 }, { maxMeanCostUsd: 1 }, 'UNDECIDED'],
  [{ costUsd: 99, runsWithCost: 19 }, { maxMeanCostUsd: 1 }, 'FAIL'],
  [{ inputTokens: 200, outputTokens: 20, runsWithTokens: 20 }, { maxMeanTokens: 10 }, 'FAIL'],
  [{ inputTokens: 200, runsWithTokens: 20 }, { maxMeanTokens: 99 }, 'UNDECIDED'],
])('%j under %j is %s', (summary, rules, outcome) => {
  expect(judge({ ...good, ...summary }, { minPassRate: 0, ...rules }).outcome).toBe(outcome)
})
