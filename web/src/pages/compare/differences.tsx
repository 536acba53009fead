// Each difference as a point with its interval, on an axis where zero is no change.
import {
  formatDeltaInterval,
  formatRateChange,
  MEASURE_WORDS,
  pickMetricsToShow,
} from '@broks-forge/sdk/comparison-wording'
import { formatPValue, formatSignedPoints, formatPercent } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { VERDICT_LABELS } from '../../ui/jobs/verdicts.ts'
import { Card } from '../../ui/layout/page.tsx'
import { StatusLabel, TONES, type StatusDisplay } from '../../ui/display/status.tsx'
import { Dash } from '../../ui/display/text.tsx'
import type { ComparisonData } from './comparison.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'

interface Row {
  name: string
  isMain?: boolean
  from: string | null
  to: string | null
  value: number | null
  interval: { low: number; high: number } | null
  pValue: number | null
  /** Where a change starts to matter. */
  limit: number
  state: StatusDisplay
}

/** In a narrow card a row takes three lines: its name and verdict, its figures, and its plot. */
const GRID =
  'grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-3 @3xl:grid-cols-[minmax(8rem,1.3fr)_9rem_minmax(8rem,2fr)_9.5rem_9.75rem]'
const NARROW = {
  figures: '@max-3xl:order-1 @3xl:text-right',
  change: '@max-3xl:order-1 @max-3xl:text-right',
  plot: '@max-3xl:order-2 @max-3xl:col-span-full',
  verdict: '@max-3xl:text-right',
}
const AXIS_EXTENTS = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10]

/** Half the axis: a round number that holds every interval. What lies beyond the widest is drawn at the edge. */
function computeAxisExtent(rows: Row[]) {
  const ends = rows.flatMap(({ value, interval, limit }) => [value, interval?.low, interval?.high, limit * 1.2])
  const widest = Math.max(...ends.map((end) => Math.abs(end ?? 0)))
  return AXIS_EXTENTS.find((reach) => reach >= widest) ?? 10
}

function Plot({ value, interval, limit, state, reach }: Row & { reach: number }) {
  const at = (x: number) => 50 + 50 * Math.max(-1, Math.min(1, x / reach))
  const fill = state.tone === 'same' || state.tone === 'unknown' ? 'bg-muted' : TONES[state.tone].fill
  const beyond = limit < 0 ? { left: 0, width: `${at(limit)}%` } : { right: 0, width: `${100 - at(limit)}%` }
  return (
    <div aria-hidden className="relative h-5 @3xl:h-8">
      <div
        className={clsx('absolute inset-y-0 border-dashed border-edge bg-ink/4', limit < 0 ? 'border-r' : 'border-l')}
        style={beyond}
      />
      <div className="absolute inset-y-0 left-1/2 w-px bg-muted/70" />
      {interval && (
        <div
          className={clsx('absolute top-1/2 h-1 min-w-0.5 -translate-y-1/2 rounded-full opacity-60', fill)}
          style={{ left: `${at(interval.low)}%`, width: `${at(interval.high) - at(interval.low)}%` }}
        />
      )}
      {value !== null && (
        <div
          className={clsx('absolute top-1/2 size-2.5 -translate-1/2 rounded-full ring-2 ring-raised', fill)}
          style={{ left: `${at(value)}%` }}
        />
      )}
    </div>
  )
}

function Group({ label, rows, unit }: { label: string; rows: Row[]; unit: '' | '%' }) {
  const reach = computeAxisExtent(rows)
  return (
    <div role="table" aria-label={label} className="tabular-nums">
      <div role="row" className={clsx(GRID, 'min-h-6 border-b text-xs text-muted')}>
        <span role="columnheader" className="@max-3xl:font-semibold">
          {label}
        </span>
        <span role="columnheader" className={NARROW.figures}>
          Baseline → candidate
        </span>
        <span
          role="columnheader"
          className={clsx('grid grid-cols-3 *:nth-2:text-center *:last:text-right', NARROW.plot)}
        >
          <span>
            {formatSignedPoints(-reach)}
            {unit}
          </span>{' '}
          <span>0</span>{' '}
          <span>
            {formatSignedPoints(reach)}
            {unit}
          </span>
        </span>
        <span role="columnheader" className={NARROW.change}>
          {unit ? 'Change' : 'Points'}, 95% interval
        </span>
        <span role="columnheader" className={NARROW.verdict}>
          Verdict
        </span>
      </div>
      {rows.map((row) => (
        <div key={row.name + row.isMain} role="row" className={clsx(GRID, '@max-3xl:pt-2')}>
          <span role="rowheader" className={clsx('wrap-anywhere', row.isMain && 'font-semibold')}>
            {formatMetricLabel(row.name)}
          </span>
          <span role="cell" className={clsx('@3xl:whitespace-nowrap', NARROW.figures)}>
            {row.from === null ? (
              <Dash />
            ) : (
              <>
                <span className="text-muted">{row.from} →</span> {row.to}
              </>
            )}
          </span>
          <div role="cell" className={NARROW.plot}>
            <Plot {...row} reach={reach} />
          </div>
          <span
            role="cell"
            className={clsx('whitespace-nowrap', NARROW.change)}
            title={row.pValue === null ? undefined : formatPValue(row.pValue)}
          >
            {row.value === null ? (
              <Dash />
            ) : (
              <span className="font-semibold">
                {formatSignedPoints(row.value)}
                {unit}
              </span>
            )}
            {row.interval && <span className="ml-2 text-xs text-muted">{formatDeltaInterval(row.interval)}</span>}
          </span>
          <span role="cell" className={NARROW.verdict}>
            <StatusLabel {...row.state} />
          </span>
        </div>
      ))}
    </div>
  )
}

type Effect = Pick<ComparisonData, 'verdict' | 'baselineRate' | 'candidateRate' | 'delta' | 'deltaInterval' | 'pValue'>

export function DifferencesChart({ comparison }: { comparison: ComparisonData }) {
  const { metrics, measures, margin, verdict } = comparison
  const rate = (name: string, effect: Effect): Row => ({
    ...formatRateChange(effect),
    name,
    value: effect.delta,
    interval: effect.deltaInterval,
    pValue: effect.pValue,
    limit: -margin,
    state: VERDICT_LABELS[effect.verdict],
  })
  const rates = [
    { ...rate('All metrics', comparison), isMain: true },
    ...pickMetricsToShow(metrics, verdict).map((metric) => rate(metric.label, metric)),
  ]
  const scores = metrics.flatMap(({ label, meanScore }): Row | [] => {
    if (!meanScore) return []
    const { delta, deltaInterval, pValue } = meanScore
    const state: StatusDisplay =
      pValue >= 0.05
        ? { tone: 'same', word: 'No change detected' }
        : delta < 0
          ? { tone: 'bad', word: 'Lower' }
          : { tone: 'good', word: 'Higher' }
    return {
      from: formatPercent(meanScore.baselineMean),
      to: formatPercent(meanScore.candidateMean),
      name: label,
      value: delta,
      interval: deltaInterval,
      pValue,
      limit: -margin,
      state,
    }
  })
  const amounts = measures.flatMap(
    ({ measure, baselineMean, candidateMean, change, changeInterval, pValue, tolerance, ...standing }): Row | [] => {
      if (baselineMean === null || candidateMean === null) return []
      const { name, show } = MEASURE_WORDS[measure]
      const state: StatusDisplay = standing.breached
        ? { tone: 'bad', word: 'Beyond tolerance' }
        : standing.exceeded && standing.isGated
          ? { tone: 'warn', word: 'Over, may be noise' }
          : { tone: 'same', word: 'No breach' }
      return {
        name,
        from: show(baselineMean),
        to: show(candidateMean),
        value: change,
        interval: changeInterval,
        pValue,
        limit: tolerance,
        state,
      }
    },
  )
  const missing = measures
    .filter(({ baselineMean }) => baselineMean === null)
    .map(({ measure }) => measure.toLowerCase())
  return (
    <Card
      title="Differences"
      className="@container"
      aside={`Shaded: past the margin or tolerance.${missing.length > 0 ? ` Not reported by both jobs: ${missing.join(', ')}.` : ''}`}
    >
      <Group label="Pass rate" rows={rates} unit="" />
      {scores.length > 0 && <Group label="Mean score" rows={scores} unit="" />}
      {amounts.length > 0 && <Group label="Mean of an item" rows={amounts} unit="%" />}
    </Card>
  )
}
