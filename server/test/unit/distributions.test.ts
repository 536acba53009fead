// The reference values are SciPy's, or come from exact sums.
import { expect, test } from 'vitest'
import { fairBinomialCdf, normalCdf, studentQuantile, studentTwoTails } from '../../src/statistics/distributions.ts'
import { fisherExactTest } from '../../src/statistics/fisher-exact.ts'

test.each([
  [normalCdf, [1.5], 0.933192798731],
  [normalCdf, [-1.96], 0.0249978951482],
  [normalCdf, [-8], 6.22096057427e-16],
  [normalCdf, [-27], 7.38948100688e-161],
  [normalCdf, [-37], 5.72557122252e-300],
  [fairBinomialCdf, [0, 6], 0.015625],
  [fairBinomialCdf, [6, 6], 1.0],
  [fairBinomialCdf, [19, 171], 2.96431421727e-27],
  [fairBinomialCdf, [11, 1078], 1.69659080497e-299],
  [fairBinomialCdf, [18879, 38884], 5.7988873057e-9],
  [fairBinomialCdf, [499000, 1000000], 0.0228041499327],
  [fairBinomialCdf, [424240, 878670], 6.58205179825e-228],
  [studentTwoTails, [1e-5, 1000000], 0.999992021156],
  [studentTwoTails, [-0.5, 3], 0.651447964848],
  [studentTwoTails, [2.3, 7.4], 0.0530291422529],
  [studentTwoTails, [1000, 1], 0.000636619560161],
  [studentTwoTails, [11.4, 21045.5], 5.12163046087e-30],
  [studentTwoTails, [1.96, 1000000], 0.0499960675853],
  [studentTwoTails, [-37, 1603.8], 3.51355017469e-217],
  [studentQuantile, [0.975, 1], 12.7062047362],
  [studentQuantile, [0.975, 11], 2.20098516009],
  [studentQuantile, [0.975, 754], 1.9631152035],
  [studentQuantile, [0.975, 999999], 1.95996635682],
])('%o of %j holds in the far tails and for large counts', (compute, args, expected) => {
  expect(compute(...args) / expected).toBeCloseTo(1, 7)
})

test('a tail too small for a number is zero', () => {
  expect([normalCdf(-1000), normalCdf(1000), fairBinomialCdf(3, 1e6), studentTwoTails(1e4, 1e6)]).toEqual([0, 1, 0, 0])
})

test.each([
  [2, 9, 14, 693264, 1.36314525626e-8],
  [784, 62362, 784, 141571, 4.46932193305e-281],
  [5200, 100000, 50000, 1000000, 0.00119768868085],
  [250600, 500000, 500000, 1000000, 0.0082424112601],
])("Fisher's test of %i in %i against %i in %i", (hits, of, allHits, all, pValue) => {
  expect(fisherExactTest({ hits, of }, { hits: allHits, of: all }) / pValue).toBeCloseTo(1, 7)
})

test.each([
  [3, 3, 3, 6],
  [2, 4, 2, 16],
  [1, 1, 1, 20],
])('a chance of exactly 0.05, as of %i in %i against %i in %i, is not under 0.05', (hits, of, allHits, all) => {
  const pValue = fisherExactTest({ hits, of }, { hits: allHits, of: all })
  expect(pValue).toBeGreaterThanOrEqual(0.05)
  expect(pValue).toBeCloseTo(0.05, 9)
})
