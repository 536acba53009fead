import fc from 'fast-check'
import { expect, test } from 'vitest'
import { judgeGate } from '../../src/evaluations/gate.ts'
import { passRate } from '../../src/evaluations/rates.ts'
import { wilson } from '../../src/statistics/wilson.ts'

const job = (passed, failed, errored, unscored, status = 'COMPLETED') => ({
  passed,
  failed,
  errored,
  unscored,
  status,
  stopReason: null,
})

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
  expect(judgeGate(counts, { minPassRate }).outcome).toBe(outcome)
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
        const { outcome } = judgeGate(job(passed, failed, 0, turnGood + turnBad), rules)
        expect([judgeGate(job(passed + turnGood, failed + turnBad, 0, 0), rules).outcome, 'UNDECIDED']).toContain(
          outcome,
        )
      },
    ),
  )
})

test('an error counts against the pass rate, and an unscored run counts neither way', () => {
  expect([job(1, 0, 99, 0), job(1, 1, 0, 98), job(0, 0, 0, 3)].map(passRate)).toEqual([0.01, 0.5, null])
})

test.each([
  [458, 1319, 0.322, 0.3733],
  [8, 10, 0.4902, 0.9433],
  [0, 20, 0, 0.1611],
  [20, 20, 0.8389, 1],
])("Wilson's interval for %i of %i", (passed, n, low, high) => {
  expect(wilson(passed / n, n)).toEqual({ low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) })
})
