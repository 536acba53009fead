// A pass rate in words, the same in the gate, the CLI and the reports.
import { formatCount, formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { Interval } from './wilson.ts'

export interface Rate {
  passRate: number | null
  passRateRange: Interval | null
  passRateInterval: Interval | null
  unscored: number
  /** Of a metric: the runs that it does not apply to. */
  notApplicable?: number | undefined
}

export const rangeText = ({ low, high }: Interval) => `between ${formatPercent(low)} and ${formatPercent(high)}`

/** Where runs are unscored, the range that the rate could lie in comes first. */
function describeMeasuredRate({ passRate, passRateRange: range, passRateInterval: interval, unscored }: Rate) {
  const open = `${formatCount(unscored)} unscored`
  if (passRate === null || !interval) return unscored > 0 ? `not measured, ${open}` : 'not measured'
  const sure = `95% interval ${formatPercent(interval.low)} to ${formatPercent(interval.high)}`
  return range
    ? `${rangeText(range)}, with ${open}; ${formatPercent(passRate)} of the scored runs (${sure})`
    : `${formatPercent(passRate)} (${sure})`
}

export const describeRate = (rate: Rate) =>
  describeMeasuredRate(rate) + (rate.notApplicable ? `; not applicable to ${pluralize(rate.notApplicable, 'run')}` : '')
