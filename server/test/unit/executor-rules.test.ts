import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Prisma } from '../../generated/prisma/client.ts'
import { Budget } from '../../src/evaluations/executor/budget.ts'
import { Allocation, JobMemory, MemoryPool } from '../../src/evaluations/executor/lanes/reply-memory.ts'
import { OutageDetector } from '../../src/evaluations/executor/calls/outage-detector.ts'
import { neverRefused, RateLimitDetector } from '../../src/evaluations/executor/calls/rate-limit-detector.ts'
import { crashingAgent, simulateJob } from '../support/simulated-job.ts'

describe('an outage', () => {
  function failing(runs, sign, outage = new OutageDetector(true)) {
    for (let call = 1; call <= runs; call++) outage.failed({ call, run: {}, isFirst: true, sign, message: sign }, 0)
    return outage
  }

  test.each([
    ['FAILED', 2, 0],
    ['FAILED', 10, 16_000],
    ['FAILED', 500, 30_000],
    ['UNAVAILABLE', 1, 0],
    ['UNAVAILABLE', 2, 15_000],
    ['UNAVAILABLE', 16, 210_000],
    ['UNDELIVERED', 1, Infinity],
  ])('that shows as %s in %i runs is waited out for %i ms once nothing new is left', (sign, runs, waitMs) => {
    const outage = failing(runs, sign)
    expect([outage.isOverdue(Math.min(waitMs - 1, 1e12)), outage.isOverdue(waitMs)]).toEqual([false, true])
  })

  test.each([
    { bad: 45, downMs: 3000, jitterMs: 20, retries: 2 },
    { bad: 59, downMs: 3000, jitterMs: 20, retries: 3 },
    { bad: 20, downMs: 600, jitterMs: 300, retries: 3 },
    { bad: 57, downMs: 600, jitterMs: 300, retries: 3 },
  ])('that item $bad causes costs no other, in whatever order calls arrive', async ({ bad, downMs, ...job }) => {
    for (let seed = 1; seed <= 60; seed++)
      expect(await simulateJob({ ...job, seed, items: 60, answer: crashingAgent(bad, downMs) }), `${seed}`).toEqual([
        bad,
      ])
  })

  test('is never seen in a target that has not answered', () => {
    expect(failing(50, 'UNDELIVERED', new OutageDetector(false)).holds(50, true, 0)).toBe(false)
  })

  test('pauses nothing while more calls may yet succeed than have failed', () => {
    const outage = failing(6, 'FAILED')
    outage.newCalls = 58
    expect([outage.holds(6, true, 0), outage.isPaused]).toEqual([true, false])
  })

  test('does not end by an answer to a call from before it', () => {
    const outage = new OutageDetector(true)
    outage.failed({ call: 9, run: {}, isFirst: true, sign: 'UNDELIVERED', message: 'refused' }, 0)
    outage.holds(9, false, 0)
    outage.succeeded(8)
    expect(outage.failure).toBe('refused')
    outage.succeeded(10)
    expect([outage.failure, outage.recoveries, outage.holds(9, true, 0)]).toEqual([null, 1, false])
  })
})

describe('a call is refused alone', () => {
  /** A letter is a refusal of that call, its capital that call getting through, and a dot another's success. */
  function isAloneAfter(events, stepMs = 100) {
    const outage = new OutageDetector(true)
    const refusals = new RateLimitDetector(outage)
    const calls = { a: neverRefused(), b: neverRefused() }
    for (const [index, event] of [...events].entries()) {
      const [call, now] = [index + 1, index * stepMs]
      if (calls[event]) refusals.add(calls[event], call, false, now)
      else outage.succeeded(call)
      if (event === 'B') refusals.end(calls.b, true, now)
    }
    return calls.a.isAlone
  }

  test.each([
    ['a...a', true],
    ['a.a', false],
    ['...aaaaaa', false],
    ['ab...a', false],
    ['abab...a', true],
    ['abab...Ba', false],
    ['a...abBa', false],
  ])('after %s: %s', (events, isAlone) => expect(isAloneAfter(events)).toBe(isAlone))

  test('on little evidence only once any limit by the minute has reset', () => {
    expect([isAloneAfter('a.aaa', 20_000), isAloneAfter('.aaaa', 30_000), isAloneAfter('aaaa', 30_000)]).toEqual([
      true,
      true,
      false,
    ])
  })
})

/** What a job spends whose calls cost these, in turn. A call takes as long as it costs. */
function spentOn(costs, limitUsd, concurrency) {
  const budget = new Budget({ spentUsd: new Prisma.Decimal(0), costCoverage: null, resumes: 0 }, limitUsd)
  const running = []
  let [calls, now, spentUsd] = [0, 0, 0]
  while (!budget.stop) {
    while (running.length < concurrency && budget.allows(running.length)) {
      const costUsd = costs[calls++ % costs.length]
      spentUsd += costUsd
      running.push({ costUsd, endsAt: now + costUsd, finish: budget.begin() })
    }
    const { costUsd, endsAt, finish } = running.sort((a, b) => a.endsAt - b.endsAt).shift()
    now = endsAt
    budget.pay('the agent', costUsd)
    finish(costUsd)
  }
  return spentUsd
}

test('a budget that calls of one cost add up to is not passed', () => {
  fc.assert(
    fc.property(fc.integer({ min: 4, max: 300 }), fc.integer({ min: 1, max: 256 }), (affordable, concurrency) => {
      expect(spentOn([1 / 8], affordable / 8, concurrency)).toBe(affordable / 8)
    }),
  )
})

test.each([
  ['cheap and dear by turns', [0.001, 0.1]],
  ['the first four free', [0, 0, 0, 0, ...Array(100).fill(0.1)]],
  ['one in ten cheap', [0.001, ...Array(9).fill(0.1)]],
  ['one in ten dear', [...Array(9).fill(0.001), 0.1]],
])('a budget is passed by little with %s', (_name, costs) => {
  expect(spentOn(costs, 1, 64)).toBeLessThan(1.5)
})

test("replies never hold more than the pool and each job's oldest two, and all are read in the end", () => {
  const replies = fc.array(fc.tuple(fc.nat(2), fc.integer({ min: 1, max: 10_000_000 })), { maxLength: 60 })
  fc.assert(
    fc.property(replies, (sizes) => {
      const pool = new MemoryPool()
      const jobs = [0, 1, 2].map(() => new JobMemory(pool))
      const read = []
      for (const [job, bytes] of sizes) {
        const allocation = new Allocation(jobs[job])
        if (allocation.reserve(bytes)) read.push(allocation)
        else allocation.reserveLater(bytes, () => read.push(allocation))
      }
      for (const allocation of read) {
        expect(pool.bytes).toBeLessThanOrEqual(32e6 + 7 * 10e6)
        allocation.release()
      }
      expect([read.length, pool.bytes, pool.waiting.size]).toEqual([sizes.length, 0, 0])
    }),
  )
})
