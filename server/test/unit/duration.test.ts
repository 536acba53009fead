import { expect, test } from 'vitest'
import { addStoppedTime, computeDurationMs } from '../../src/evaluations/jobs/duration.ts'

const job = (startedAt, completedAt, resumes = 0, stoppedMs = null) => ({
  startedAt: startedAt && new Date(startedAt),
  completedAt: completedAt && new Date(completedAt),
  resumes,
  stoppedMs,
})

test.each([
  ['never stopped', job(100, 400), 300, 600],
  ['resumed once', job(100, 400, 1, 50), 250, 650],
  ['resumed before stops were timed', job(100, 400, 1), null, null],
  ['cancelled before it began', job(null, 400), null, 0],
])('the duration of a job that was %s, and its stopped time after another resume', (_name, row, duration, stopped) => {
  expect([computeDurationMs(row), addStoppedTime(row, new Date(1000))]).toEqual([duration, stopped])
})
