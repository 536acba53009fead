// The parts of a comparison that the API's sentences, the CLI, the reports and the web app all show.
import {
  formatCount,
  formatDollars,
  formatDuration,
  formatPercent,
  formatPValue,
  formatScore,
  formatSignedPoints,
  pluralize,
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

/** What a leaderboard can be ranked by. */
export const RANKINGS = {
  PASS_RATE: { name: 'Pass rate', show: formatPercent },
  SCORE: { name: 'Score', show: formatScore },
  ...MEASURE_WORDS,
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

interface MeanScoreChange extends Record<'baselineMean' | 'candidateMean' | 'delta' | 'pValue', number> {
  deltaInterval: Interval
}

const formatScoreDelta = (delta: number) => `${delta > 0 ? '+' : delta < 0 ? '-' : ''}${formatScore(Math.abs(delta))}`

export const formatMeanScoreChange = ({
  baselineMean,
  candidateMean,
  delta,
  deltaInterval,
  pValue,
}: MeanScoreChange) => ({
  from: formatScore(baselineMean),
  to: formatScore(candidateMean),
  difference: `${formatScoreDelta(delta)} (${formatDeltaInterval(deltaInterval, formatScoreDelta)})`,
  test: formatPValue(pValue),
})

/** A lone metric would repeat the pass rate, unless the pass rates cannot be compared. */
export const pickMetricsToShow = <Metric>(metrics: Metric[], verdict: string) =>
  metrics.length > 1 || verdict === 'NOT_COMPARABLE' ? metrics : []

/** A hash stands for code, so another hash is a change of code. */
export const nameField = (path: string) => path.replace(/^codeHash$/, 'code').replace(/\.codeHash$/, ' code')

export const formatChangedFields = (fields: { path: string }[]) => fields.map(({ path }) => nameField(path)).join(', ')

export const hasChangedCode = (fields: { path: string }[]) => fields.some(({ path }) => nameField(path) !== path)

/** Of many trials it gives the powers of two, and the last. */
export const listPassKRates = (passHatK: readonly number[]) =>
  passHatK
    .map((rate, index) => ({ k: index + 1, rate }))
    .filter(({ k }) => passHatK.length <= 5 || k === passHatK.length || Number.isInteger(Math.log2(k)))

/** Such as "pass^1 42%, pass^2 27.3%; pass@2 56.7%". */
export function describePassK({ passHatK, passAtK }: Record<'passHatK' | 'passAtK', readonly number[] | null>) {
  if (!passHatK || !passAtK) return null
  const rates = listPassKRates(passHatK).map(({ k, rate }) => `pass^${k} ${formatPercent(rate)}`)
  return `${rates.join(', ')}; pass@${passAtK.length} ${formatPercent(passAtK.at(-1) ?? 0)}.`
}

export const describePooledJobs = (jobs: number, trials: number) =>
  `with ${pluralize(jobs, 'more job')} of the same build, for ${pluralize(trials, 'trial')} of each item`
