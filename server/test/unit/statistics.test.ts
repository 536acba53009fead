// The reference values are SciPy's, or come from enumerating every case.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { negateDifferences, sumDifferences } from '../../src/statistics/differences.ts'
import { fisherExactTest } from '../../src/statistics/fisher-exact.ts'
import { meanInterval, pairedMeanTest, unpairedMeanTest } from '../../src/statistics/means.ts'
import { pairedInterval, signFlipTest } from '../../src/statistics/paired-test.ts'
import { sequentialInterval, sequentialPValue, createDropDetector } from '../../src/statistics/sequential-test.ts'
import { wilsonInterval } from '../../src/statistics/wilson.ts'

const oneTrial = (worse, better, items = worse + better) => [
  { value: -1, count: worse },
  { value: 1, count: better },
  { value: 0, count: items - worse - better },
]

const near = (low, high) => ({ low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) })

const anyDifferences = fc.array(
  fc.record({
    value: fc.integer({ min: -5, max: 5 }).map((fifths) => fifths / 5),
    count: fc.integer({ min: 1, max: 30 }),
  }),
  { minLength: 1, maxLength: 6 },
)

test.each([
  [458, 1319, 0.322, 0.3733],
  [8, 10, 0.4902, 0.9433],
  [0, 20, 0, 0.1611],
  [20, 20, 0.8389, 1],
])("Wilson's interval for %i of %i", (passed, n, low, high) => {
  expect(wilsonInterval(passed / n, n)).toEqual(near(low, high))
})

describe('the sign-flip test', () => {
  test.each([
    [0, 0, 1],
    [10, 10, 1],
    [5, 0, 0.0625],
    [6, 0, 0.03125],
    [1, 8, 0.0390625],
    [209, 152, 0.003150656880360618],
    [360, 76, 2.8913946350346335e-45],
    [5200, 5000, 0.04878796312682234],
    [501_000, 499_000, 0.0456082998653896],
  ])("is McNemar's exact test on %i worse and %i better", (worse, better, pValue) => {
    expect(signFlipTest(oneTrial(worse, better, 2_000_000)) / pValue).toBeCloseTo(1, 6)
  })

  test('equals the share of all sign patterns that are as extreme, for any numbers of trials', () => {
    const job = (trials) =>
      fc.record({ trials: fc.constant(trials), passed: fc.array(fc.nat(trials), { minLength: 10 }) })
    const anyJob = fc.constantFrom(1, 2, 3, 5, 17, 23, 100).chain(job)
    fc.assert(
      fc.property(anyJob, anyJob, fc.integer({ min: 1, max: 10 }), (before, after, items) => {
        const whole = after.passed.slice(0, items).map((is, i) => is * before.trials - before.passed[i] * after.trials)
        const sums = whole.reduce((all, size) => all.flatMap((sum) => [sum + size, sum - size]), [0])
        const extreme = sums.filter((sum) => Math.abs(sum) >= Math.abs(sums[0])).length
        const differences = whole.map((size) => ({ value: size / (before.trials * after.trials), count: 1 }))
        expect(signFlipTest(differences)).toBeCloseTo(extreme / sums.length, 9)
      }),
    )
  })

  test.each([
    [{ 1: 30, '-1': 40, 2: 10, '-2': 18, '-5': 3 }, 0.011608876496045748, 9],
    [{ 1: 700, '-1': 740, 2: 500, '-2': 560, 3: 300, '-3': 320 }, 0.039019362857734385, 3],
  ])('on the fifths %j, where the larger is approximated', (counts, pValue, digits) => {
    const differences = Object.entries(counts).map(([fifths, count]) => ({ value: Number(fifths) / 5, count }))
    expect(signFlipTest(differences)).toBeCloseTo(pValue, digits)
  })
})

describe('the interval of a difference', () => {
  const intervalOf = (differences) => pairedInterval(differences, signFlipTest(differences))

  test.each([
    [209, 152, 1319, -0.07132, -0.01498],
    [0, 0, 20, -0.12599, 0.12599],
    [8, 1, 20, -0.58205, -0.05431],
    [5, 0, 20, -0.443, 0],
  ])('for %i worse and %i better of %i', (worse, better, items, low, high) => {
    expect(intervalOf(oneTrial(worse, better, items))).toEqual(near(low, high))
  })

  test('holds the difference seen, never contradicts the test, and mirrors when the jobs swap', () => {
    fc.assert(
      fc.property(anyDifferences, (differences) => {
        const [{ low, high }, { n, sum }] = [intervalOf(differences), sumDifferences(differences)]
        expect([-1, low, sum / n + 1e-12].toSorted((a, b) => a - b)).toEqual([-1, low, sum / n + 1e-12])
        expect([sum / n - 1e-12, high, 1].toSorted((a, b) => a - b)).toEqual([sum / n - 1e-12, high, 1])
        expect(signFlipTest(differences) < 0.05 ? low * high >= 0 : low * high <= 0).toBe(true)
        expect(intervalOf(negateDifferences(differences))).toEqual(near(-high, -low))
      }),
    )
  })
})

describe('the sequential test', () => {
  test('stops equal agents under 1% of the time, over every path of 400 changed items', () => {
    let [alive, stopped] = [[1], 0]
    for (let items = 1; items <= 400; items++) {
      alive = Array.from({ length: items + 1 }, (_, worse) => {
        const chance = ((alive[worse] ?? 0) + (alive[worse - 1] ?? 0)) / 2
        if (sequentialPValue(oneTrial(worse, items - worse)) > 0.01) return chance
        stopped += chance
        return 0
      })
    }
    expect(stopped).toBeGreaterThan(0.005)
    expect(stopped).toBeLessThanOrEqual(0.01)
  })

  test.each([
    ['items that all broke', [-1], 10],
    ['unchanged items between them', [0, -1], 20],
    ['gains', [1], 0],
    ['as many gains as drops', [-1, 1], 0],
  ])('on %s', (_name, pattern, stopsAfter) => {
    const values = Array.from({ length: 2000 }, (_, i) => pattern[i % pattern.length])
    expect(values.findIndex(createDropDetector()) + 1).toBe(stopsAfter)
  })

  test('has an interval that holds the difference seen, and lies under zero at a stop', () => {
    fc.assert(
      fc.property(anyDifferences, (differences) => {
        const [{ low, high }, { n, sum }] = [sequentialInterval(differences), sumDifferences(differences)]
        expect(low).toBeLessThanOrEqual(sum / n + 1e-9)
        expect(high).toBeGreaterThanOrEqual(sum / n - 1e-9)
        expect(sequentialPValue(differences) > 0.01 || high < 0).toBe(true)
      }),
    )
  })
})

test.each([
  [8, 10, 12, 100, 1.1058646899508914e-7],
  [3, 5, 3, 40, 0.0010121457489878545],
  [40, 200, 100, 1000, 8.853525964860993e-7],
  [1200, 10_000, 10_000, 100_000, 3.851090187707458e-12],
  [10_300, 100_000, 100_000, 1_000_000, 0.0004565748703043069],
  [1, 10, 10, 100, 1],
])("Fisher's test of %i in %i against %i in %i", (hits, of, allHits, all, pValue) => {
  expect(fisherExactTest({ hits, of }, { hits: allHits, of: all }) / pValue).toBeCloseTo(1, 5)
})

describe('means', () => {
  const sums = (values) => ({
    ...sumDifferences(values.map((value) => ({ value, count: 1 }))),
    changed: values.filter(Boolean).length,
  })

  test("are tested as Student's and Welch's tests do", () => {
    const differences = sums([12, -3, 8, 15, 4, 9, -1, 7, 11, 6])
    expect(pairedMeanTest(differences)).toBeCloseTo(0.00402346627, 9)
    expect(meanInterval(differences)).toEqual(near(2.78436, 10.81564))
    const [a, b] = [sums([10, 12, 9, 14, 11, 13, 10, 12, 15, 13]), sums([15, 11, 19, 14, 18, 12, 20, 16, 13])]
    expect(unpairedMeanTest(a, b)).toBeCloseTo(0.01441753107, 9)
  })

  test.each([
    [[9], 1],
    [[0, 0, 0], 1],
    [[9, 9, 9], 0.25],
    [[9, 9, 9, 9, 9, 9], 0.03125],
  ])('of the equal differences %j claim no more than their signs could', (values, pValue) => {
    expect(pairedMeanTest(sums(values))).toBe(pValue)
  })
})
