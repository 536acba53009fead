// The parts of a comparison that the API's sentences, the CLI, the reports and the web app all show.
import {
  formatCount,
  formatDollars,
  formatDuration,
  formatPercent,
  formatPValue,
  formatSignedPoints,
} from './format.ts'

type Interval = Record<'low' | 'high', number>

interface RateChange extends Record<'baselineRate' | 'candidateRate' | 'delta' | 'pValue', number | null> {
  deltaInterval: Interval | null
}

export const MEASURE_WORDS = {
  LATENCY: { name: 'Latency', show: formatDuration },
  COST: { name: 'Cost', show: formatDollars },
  TOKENS: { name: 'Tokens', show: formatCount },
}

/** Of a difference: in points, unless `format` says otherwise. */
export const formatDeltaInterval = ({ low, high }: Interval, format = formatSignedPoints) =>
  `${format(low)} to ${format(high)}`

/** Each is null where it was not measured. */
export const formatRateChange = ({ baselineRate, candidateRate, delta, deltaInterval, pValue }: RateChange) => ({
  from: baselineRate === null ? null : formatPercent(baselineRate),
  to: candidateRate === null ? null : formatPercent(candidateRate),
  difference: delta === null ? null : `${formatSignedPoints(delta)} points`,
  interval: deltaInterval && formatDeltaInterval(deltaInterval),
  test: pValue === null ? null : formatPValue(pValue),
})

/** A lone metric would repeat the pass rate, unless the pass rates cannot be compared. */
export const pickMetricsToShow = <Metric>(metrics: Metric[], verdict: string) =>
  metrics.length > 1 || verdict === 'NOT_COMPARABLE' ? metrics : []

export const formatChangedFields = (fields: { path: string }[]) => fields.map(({ path }) => path).join(', ')
