import { beforeAll, expect, test } from 'vitest'
import { itemsToStop, mean, scenarios, simulate } from '../../bench/simulations.ts'

const MODES = ['whole', 'failFast']

let all
beforeAll(() => {
  // The exact test is slowest on many items with several trials, where chance also has the least to say.
  const repetitionsFor = ({ items, trials }) => (items * trials > 1000 ? 200 : items < 200 ? 1000 : 500)
  all = scenarios([0, 0.05, 0.2]).map((scenario) => simulate(scenario, repetitionsFor(scenario)))
}, 180_000)

test.each(MODES)('%s: equal agents are called REGRESSED in at most 5% of jobs', (mode) => {
  const equal = all.filter(({ drop }) => drop === 0)
  expect(equal).toHaveLength(24)
  expect(equal.filter((row) => row[mode].regressed > 0.05)).toEqual([])
})

test.each(MODES)('%s: the interval holds the true difference 94% of the time, and 90% in every scenario', (mode) => {
  expect(mean(all.map((row) => row[mode].covered))).toBeGreaterThanOrEqual(0.94)
  expect(all.filter((row) => row[mode].covered < 0.9)).toEqual([])
})

test.each([
  [20, 5, 0.2, 0.3],
  [50, 1, 0.2, 0.4],
  [50, 5, 0.2, 0.9],
  [200, 1, 0.2, 0.95],
  [1000, 1, 0.05, 0.6],
  [1000, 5, 0.05, 0.98],
])('%i items with %i trials find a drop of %f in %f of jobs or more', (items, trials, drop, power) => {
  const rows = all.filter((row) => row.items === items && row.trials === trials && row.drop === drop)
  expect(rows).toHaveLength(3)
  expect(rows.filter(({ whole, failFast }) => Math.min(whole.regressed, failFast.regressed) < power)).toEqual([])
})

test('failing fast finds a drop of 21 points in a twentieth of 1,319 items', () => {
  const { median, most } = itemsToStop(1000)
  expect(median).toBeLessThanOrEqual(68)
  expect(most).toBeLessThan(1319 / 3)
})
