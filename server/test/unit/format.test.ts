import {
  formatBytes,
  formatCount,
  formatDollars,
  formatDuration,
  formatExactPercent,
  formatChange,
  formatExactDollars,
  formatScore,
  formatPercent,
  pluralize,
  formatPoints,
  formatPValue,
  formatSignedPoints,
} from '@broks-forge/sdk/format'
import fc from 'fast-check'
import { expect, test } from 'vitest'

const items = (n: number) => pluralize(n, 'item')

const TABLE: [(n: number) => string, Record<string, number>][] = [
  [formatCount, { '0': 0, '999': 999, '1,000': 1000, '1,234,567': 1_234_567, '-1,200': -1200 }],
  [formatCount, { '0.04': 0.0412, '12.3': 12.34, '100': 99.96, '1,235': 1234.56 }],
  [items, { '0 items': 0, '1 item': 1, '1.5 items': 1.5, '1,234,567 items': 1_234_567 }],
  [
    formatPercent,
    { '0%': 0, '<0.1%': 0.0001, '34.7%': 0.3472, '80%': 0.8, '>99.9%': 0.9999, '100%': 1, '1,250%': 12.5 },
  ],
  [formatExactPercent, { '7%': 0.07, '99.99%': 0.9999, '0.0000001%': 1e-9, '99.99999999%': 0.9999999999 }],
  [formatPoints, { '0 points': 0, '1 point': -0.01004, '0.03 points': 0.00031, '12.5 points': 0.125 }],
  [formatSignedPoints, { '0': 0, '+5': 0.05, '-12.5': -0.125, '-0.002': -0.00002, '+100': 1 }],
  [formatChange, { '0%': -0, '+25%': 0.25, '-3.3%': -1 / 30, '+1,234%': 12.341 }],
  [formatPValue, { 'p < 0.0001': 1e-9, 'p = 0.0001': 0.0001, 'p = 0.0313': 0.03125, 'p = 1': 1 }],
  [formatScore, { '0': 0, '0.5': 0.5, '0.667': 2 / 3, '0.999': 0.99999, '1': 1, '12.3': 12.345, '-0.25': -0.25 }],
  [formatDollars, { $0: 0, '$0.0000002': 2e-7, '$0.005': 0.005, '$0.3333': 1 / 3, '$0.50': 0.5 }],
  [formatDollars, { '$1.00': 0.99999, '$1.13': 1.126, '$1,234.50': 1234.5 }],
  [formatExactDollars, { '$0.01875': 0.01875, '$1.125': 1.125, '$15.00': 15, '$1,000.0001': 1000.0001 }],
  [formatDuration, { '0 ms': 0, '0.04 ms': 0.04, '12.3 ms': 12.34, '999 ms': 999, '1 s': 999.6, '2.48 s': 2480 }],
  [formatDuration, { '59.9 s': 59_940, '1 min 0 s': 59_960, '2 min 0 s': 119_700, '125 min 3 s': 7_503_000 }],
  [formatBytes, { '0 bytes': 0, '1 byte': 1, '999 bytes': 999, '1.23 KB': 1234, '1 MB': 999_999, '2 GB': 2e9 }],
  [formatBytes, { '5,000 TB': 5e15 }],
]

test.each(TABLE.flatMap(([format, cases]) => Object.entries(cases).map(([text, n]) => [format.name, n, text, format])))(
  '%s(%s) is %s',
  (_name, n, text, format) => expect(format(n)).toBe(text),
)

const readBack = (text: string) => Number(text.replace(/[$,%]| .*/g, ''))

/** Spread over every order of magnitude in the range. */
const magnitudes = (min: number, max: number) =>
  fc
    .tuple(fc.integer({ min: 1e6, max: 1e7 - 1 }), fc.integer({ min, max }))
    .map(([digits, power]) => Number(`${digits}e${power - 6}`))

test('a cost is plain digits within half a percent of its value, so never $0.00', () => {
  fc.assert(
    fc.property(magnitudes(-20, 9), (usd) => {
      expect(formatDollars(usd)).toMatch(/^\$\d{1,3}(,\d{3})*\.\d{2,}$/)
      expect(Math.abs(readBack(formatDollars(usd)) / usd - 1)).toBeLessThanOrEqual(0.005)
      expect(readBack(formatExactDollars(usd))).toBe(usd)
    }),
  )
})

test('a rate or a score that is neither none nor all never reads as either', () => {
  fc.assert(
    fc.property(magnitudes(-15, -1), fc.boolean(), (gap, isHigh) => {
      const share = isHigh ? 1 - gap : gap
      expect(formatPercent(share)).toMatch(/^(<0\.1|>99\.9|0\.[1-9]|[1-9]\d?(\.[1-9])?)%$/)
      expect(formatScore(share)).toMatch(/^0\.0*[1-9]\d{0,2}$/)
    }),
  )
})

test('a difference keeps its sign, however small', () => {
  fc.assert(
    fc.property(magnitudes(-15, 1), fc.constantFrom(-1, 1), (size, sign) => {
      expect(Math.sign(readBack(formatSignedPoints(size * sign)))).toBe(sign)
    }),
  )
})

test('a whole number is grouped as Intl groups it', () => {
  fc.assert(fc.property(fc.maxSafeInteger(), (n) => void expect(formatCount(n)).toBe(n.toLocaleString('en-US'))))
})

test('a larger value never reads as a smaller one', () => {
  fc.assert(
    fc.property(magnitudes(-3, 3), fc.double({ min: 1, max: 1.1, noNaN: true }), (n, factor) => {
      for (const format of [formatCount, formatDollars, formatScore])
        expect(readBack(format(n * factor))).toBeGreaterThanOrEqual(readBack(format(n)))
    }),
  )
})

test.each([
  [0.696, 0.7, '0.696'],
  [0.6996, 0.7, '0.6996'],
  [0.699_999_96, 0.7, '0.69999996'],
  [0.7, 0.7, '0.7'],
  [0.7004, 0.7, '0.7004'],
  [0.666_42, 0.6664, '0.66642'],
  [0.999_99, 0.9995, '0.9999'],
  [0.999_99, 1, '0.999'],
  [1 - 0.7, 0.3, '0.3'],
])('a score of %f against a threshold of %f reads %s', (score, threshold, text) => {
  expect(formatScore(score, threshold)).toBe(text)
})
