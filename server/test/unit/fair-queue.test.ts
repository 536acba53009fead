import { setImmediate as nextTurn } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { FairQueue } from '../../src/platform/concurrency/fair-queue.ts'

test('all work runs, each tenant in its own order, and never more at once than the limits', async () => {
  const tasks = fc.array(fc.record({ tenant: fc.constantFrom('a', 'b', 'c'), turns: fc.nat(3), fails: fc.boolean() }))
  await fc.assert(
    fc.asyncProperty(tasks, async (given) => {
      const queue = new FairQueue({ running: 3, runningPerTenant: 2 })
      const [running, started, peaks] = [new Set(), [], { all: 0, tenant: 0 }]
      const work = async (task) => {
        running.add(task)
        started.push(task)
        peaks.all = Math.max(peaks.all, running.size)
        peaks.tenant = Math.max(peaks.tenant, [...running].filter(({ tenant }) => tenant === task.tenant).length)
        for (let turn = 0; turn < task.turns; turn++) await nextTurn()
        running.delete(task)
        if (task.fails) throw new Error('failed')
      }
      await Promise.allSettled(given.map((task) => queue.run(task.tenant, undefined, () => work(task))))
      expect(peaks.all).toBeLessThanOrEqual(3)
      expect(peaks.tenant).toBeLessThanOrEqual(2)
      for (const name of 'abc') {
        const own = ({ tenant }) => tenant === name
        expect(started.filter(own)).toEqual(given.filter(own))
      }
    }),
  )
})

test('a newcomer goes before the backlogs of others, which then take turns', async () => {
  const queue = new FairQueue({ running: 1, runningPerTenant: 1 })
  const order = []
  await Promise.all([...'aaabbbc'].map((tenant) => queue.run(tenant, undefined, async () => order.push(tenant))))
  expect(order.join('')).toBe('abcabab')
})

test('work that is refused or abandoned takes no turn', async () => {
  const refusal = { message: 'Too many.', waitingPerTenant: 2, afterMs: 5 }
  const queue = new FairQueue({ running: 1, runningPerTenant: 1, refusal })
  const release = await queue.acquire('a')
  const leaving = new AbortController()
  const waiting = Promise.allSettled([queue.acquire('a', leaving.signal), queue.acquire('a'), queue.acquire('a')])
  leaving.abort()
  expect((await waiting).map(({ reason }) => reason.code)).toEqual(['UNAVAILABLE', 'RATE_LIMITED', 'RATE_LIMITED'])
  release()
  release()
  await queue.acquire('b')
  await expect(queue.acquire('c')).rejects.toThrow('Too many.')
})
