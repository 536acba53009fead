import fc from 'fast-check'
import { expect, test } from 'vitest'
import { meanLatencyMs, NO_JOBS, pooledInterval } from '../../src/insights/analytics/job-totals.ts'
import { wilsonInterval } from '../../src/statistics/wilson.ts'

const job = fc.record({ passed: fc.nat(1000), failed: fc.integer({ min: 1, max: 1000 }) })

const pool = (jobs) =>
  jobs.reduce(
    (sum, { passed, failed }) => ({
      ...sum,
      passed: sum.passed + passed,
      failed: sum.failed + failed,
      spread: sum.spread + Math.sqrt(passed + failed),
    }),
    NO_JOBS,
  )

test('no job measures nothing', () => {
  expect([pooledInterval(NO_JOBS), meanLatencyMs(NO_JOBS)]).toEqual([null, null])
})

test('a job keeps its own interval, however often it is repeated', () => {
  fc.assert(
    fc.property(job, fc.integer({ min: 1, max: 50 }), ({ passed, failed }, times) => {
      const { low, high } = wilsonInterval(passed / (passed + failed), passed + failed)
      const repeated = pool(Array.from({ length: times }, () => ({ passed, failed })))
      expect(pooledInterval(repeated)).toEqual({ low: expect.closeTo(low, 9), high: expect.closeTo(high, 9) })
    }),
  )
})

test('pooled jobs never claim more items than the largest of them has', () => {
  fc.assert(
    fc.property(fc.array(job, { minLength: 1 }), (jobs) => {
      const tally = pool(jobs)
      const largest = Math.max(...jobs.map(({ passed, failed }) => passed + failed))
      const narrowest = wilsonInterval(tally.passed / (tally.passed + tally.failed), largest)
      expect(pooledInterval(tally).low).toBeLessThanOrEqual(narrowest.low + 1e-9)
      expect(pooledInterval(tally).high).toBeGreaterThanOrEqual(narrowest.high - 1e-9)
    }),
  )
})
