import { expect, onTestFinished, test, vi } from 'vitest'
import { LARGE_JOB_RUNS, cacheWhileLarge } from '../../src/evaluations/progress/live-counts.ts'

const jobOf = (passed, status = 'RUNNING', id = 'a') => ({ id, status, passed, failed: 0, errored: 0, unscored: 0 })

test('only a large job that is under way shares a count, for a second each 100,000 runs', async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  let counts = 0
  const count = cacheWhileLarge(async () => ++counts)
  expect([await count(null, jobOf(LARGE_JOB_RUNS - 1)), await count(null, jobOf(LARGE_JOB_RUNS - 1))]).toEqual([1, 2])
  expect(await Promise.all([count(null, jobOf(100_000)), count(null, jobOf(100_001))])).toEqual([3, 3])
  expect(await count(null, jobOf(100_000, 'RUNNING', 'b'))).toBe(4)
  expect(await count(null, jobOf(100_002, 'COMPLETED'))).toBe(5)
  vi.advanceTimersByTime(999)
  expect(await count(null, jobOf(100_002))).toBe(3)
  vi.advanceTimersByTime(1)
  expect(await count(null, jobOf(100_002))).toBe(6)
})

test('a count that failed is not shared', async () => {
  const count = cacheWhileLarge(vi.fn().mockRejectedValueOnce(new Error('down')).mockResolvedValue(7))
  await expect(count(null, jobOf(LARGE_JOB_RUNS))).rejects.toThrow('down')
  expect(await count(null, jobOf(LARGE_JOB_RUNS))).toBe(7)
})
