import { expect, test } from 'vitest'
import { countLanes, planLanes } from '../../src/evaluations/executor/lanes/lane-plan.ts'

const pins = { agent: { url: 'http://a.test', protocol: 'JSON', headerNames: [] }, profile: { metrics: [] } }

test.for([
  [64, 1000, false, [16, 16, 16, 16]],
  [64, 1000, true, [64]],
  [256, 200, true, [100, 100]],
  [64, 10, true, [10]],
])(
  'concurrency %i, %i runs, one worker %s: any lane tells how many there are',
  ([concurrency, planned, isOne, lanes]) => {
    const job = { concurrency, planned, maxCostUsd: null, gate: {}, pins }
    expect(planLanes(job, isOne)).toEqual(lanes)
    expect(countLanes(job, lanes[0])).toBe(lanes.length)
  },
)
