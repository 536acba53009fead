// A pass rate in words, the same in the gate, the CLI and the reports.
import { count, percent } from '@broks-forge/sdk/format'
import type { Interval } from './wilson.ts'

export interface Rate {
  passRate: number | null
  passRateRange: Interval | null
  passRateInterval: Interval | null
  unscored: number
}

export const rangeText = ({ low, high }: Interval) => `between ${percent(low)} and ${percent(high)}`

/** Where runs are unscored, the range that the rate could lie in comes first. */
export function describeRate({ passRate, passRateRange: range, passRateInterval: interval, unscored }: Rate) {
  const open = `${count(unscored)} unscored`
  if (passRate === null || !interval) return unscored > 0 ? `not measured, ${open}` : 'not measured'
  const sure = `95% interval ${percent(interval.low)} to ${percent(interval.high)}`
  return range
    ? `${rangeText(range)}, with ${open}; ${percent(passRate)} of the scored runs (${sure})`
    : `${percent(passRate)} (${sure})`
}
