import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseDayWindow } from '../../src/insights/analytics/day-window.ts'

const NOW = new Date('2027-03-10T23:30:00Z')

test.each([
  [{}, '2027-02-09', '2027-03-10'],
  [{ days: 1 }, '2027-03-10', '2027-03-10'],
  [{ days: 1, timeZone: 'Asia/Calcutta' }, '2027-03-11', '2027-03-11'],
  [{ from: '2027-03-01' }, '2027-03-01', '2027-03-10'],
  [{ from: '2024-02-28', days: 3 }, '2024-02-28', '2024-03-01'],
  [{ to: '2027-01-01', days: 2 }, '2026-12-31', '2027-01-01'],
  [{ from: '2024-01-01', to: '2024-12-31' }, '2024-01-01', '2024-12-31'],
])('%j runs from %s to %s', (input, from, to) => {
  expect(parseDayWindow(input, NOW)).toMatchObject({ from, to })
})

test.each([
  [{ days: 0 }, 'days must be at least 1'],
  [{ days: 367 }, 'days must be at most 366'],
  [{ from: '2024-01-01', to: '2025-01-01' }, 'at most 366 days'],
  [{ from: '2027-03-11' }, 'must not be after 2027-03-10'],
  [{ from: '2027-02-30' }, 'from must be a date'],
  [{ to: '0001-01-01' }, 'to must be in the years'],
  [{ days: 2, from: '2027-01-01', to: '2027-01-02' }, 'at most two'],
  [{ timeZone: 'Mars/Olympus' }, 'IANA'],
  [{ timeZone: '' }, 'IANA'],
])('%j is refused', (input, message) => {
  expect(() => parseDayWindow(input, NOW)).toThrow(message)
})

test.each([
  ['Europe/Berlin', '2026-03-29', '2026-03-28T23:00Z', 23],
  ['Europe/Berlin', '2026-10-25', '2026-10-24T22:00Z', 25],
  ['America/Sao_Paulo', '2018-11-04', '2018-11-04T03:00Z', 23],
  ['Pacific/Apia', '2011-12-30', '2011-12-30T10:00Z', 0],
])('in %s, %s begins at %s and has %d hours', (timeZone, from, start, hours) => {
  const [begins, ends] = parseDayWindow({ from, days: 1, timeZone }, NOW).edges
  expect([begins, (ends - begins) / 3_600_000]).toEqual([new Date(start), hours])
})

test("in any zone, a day's first and last moments have its date", () => {
  const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone'))
  const moments = fc.date({ min: new Date('2015-01-01'), max: new Date('2035-01-01'), noInvalidDate: true })
  fc.assert(
    fc.property(zones, moments, (timeZone, now) => {
      const { dates, edges } = parseDayWindow({ days: 60, timeZone }, now)
      const { format } = new Intl.DateTimeFormat('sv', { timeZone })
      expect(edges.slice(0, -1).map(format)).toEqual(dates)
      expect(edges.slice(1).map((edge) => format(edge - 1))).toEqual(dates)
      expect(dates.at(-1)).toBe(format(now))
    }),
  )
})
