import fc from 'fast-check'
import { expect, test } from 'vitest'
import { AGENT_KINDS, simulateRounds } from '../../bench/round-simulations.ts'
import { estimateTrialNoise } from '../../src/evaluations/rounds/trial-noise.ts'
import { parseRunNumber, parseRunPosition, toRunNumber } from '../../src/evaluations/runs/numbering.ts'
import { computeInterimAlpha, computeSpentAlpha } from '../../src/statistics/alpha-spending.ts'

const SEED = { seed: 21 }

test.each(AGENT_KINDS)('on 50 items, a %s agent settles its gate', (agent) => {
  const same = simulateRounds({ items: 50, agent, drop: 0 }, 1000)
  expect(same.blocked).toBeLessThanOrEqual(0.03)
  expect(same.trials).toBeLessThanOrEqual(agent.startsWith('steady') ? 1.05 : 2)
  // Of a steady agent's items, the draw may break too few for any test over items.
  expect(simulateRounds({ items: 50, agent, drop: 0.15 }, 500).regressed).toBeGreaterThan(
    agent === 'steady' ? 0.75 : 0.92,
  )
})

test.each([
  [{ baselineTrials: 1 }],
  [{ baselineTrials: 3, maxTrials: 30 }],
  [{ maxTrials: 2 }],
  [{ rules: { margin: 0 } }],
  [{ rules: { strict: true }, items: 200 }],
])('with %j, equal agents are called REGRESSED in at most 2.5% of builds', (settings) => {
  expect(simulateRounds({ items: 30, agent: 'mixed', drop: 0, ...settings }, 400).regressed).toBeLessThanOrEqual(0.025)
})

test('a strict gate seldom passes a drop of its margin, however often it looks', () => {
  const { blocked } = simulateRounds({ items: 200, agent: 'noisy, 85%', drop: 0.05, rules: { strict: true } }, 400)
  expect(blocked).toBeGreaterThanOrEqual(0.95)
})

test('the looks before the last use at most half of the 5%, and each uses some', () => {
  for (let maxTrials = 2; maxTrials <= 100; maxTrials++) {
    const looks = Array.from({ length: maxTrials - 1 }, (_, at) => computeInterimAlpha({ trials: at + 1, maxTrials }))
    const spent = computeSpentAlpha({ trials: maxTrials, maxTrials })
    expect(Math.min(...looks)).toBeGreaterThan(0)
    expect(looks.reduce((sum, alpha) => sum + alpha)).toBeCloseTo(spent, 12)
    expect(spent).toBeLessThanOrEqual(0.025 + 1e-12)
  }
})

test('trial noise counts only what varies within an item', () => {
  const group = (passed, failed, items) => ({ passed, failed, items })
  expect(estimateTrialNoise([group(1, 0, 5), group(0, 1, 5)])).toBeNull()
  expect(estimateTrialNoise([group(2, 0, 5), group(0, 2, 5)])).toEqual({ items: 10, variance: 0, share: 0 })
  const coins = [group(2, 0, 1), group(1, 1, 2), group(0, 2, 1)]
  expect(estimateTrialNoise(coins)).toEqual({ items: 4, variance: 0.25, share: 1 })
})

test("a further round changes no run's number or position", () => {
  const size = fc.integer({ min: 1, max: 12 })
  const keepsPlaces = (items, trials, spare) => {
    const job = { id: '', trials, maxTrials: trials + spare, planned: items * trials }
    const later = { ...job, trials: trials + 1, planned: job.planned + items }
    const numbers = Array.from({ length: job.planned }, (_, position) => {
      const { place, trial } = parseRunPosition(job, position)
      expect(parseRunPosition(later, position)).toEqual({ place, trial })
      const run = { sequence: place + 1, trial }
      expect(parseRunNumber(later, toRunNumber(job, run))).toEqual(run)
      return toRunNumber(job, run)
    })
    expect(new Set(numbers).size).toBe(job.planned)
  }
  fc.assert(fc.property(size, size, size, keepsPlaces), SEED)
})
