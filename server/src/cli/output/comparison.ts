// A comparison as a person reads it: the differences, what changed, then the first regressed items.
import type { ComparisonReport } from '@broks-forge/sdk/client/operations'
import {
  describePooledJobs,
  formatChangedFields,
  formatMeanScoreChange,
  formatRateChange,
  hasChangedCode,
  pickMetricsToShow,
} from '@broks-forge/sdk/comparison-wording'
import { formatCount } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import { alignRows, formatField, abbreviate } from './layout.ts'
import { toTerminalLine, type Paint } from './terminal.ts'

function formatMetricLine(metric: ComparisonReport['metrics'][number]) {
  const { from, to, difference, interval, test } = formatRateChange(metric)
  return difference ? `${from} to ${to}, ${difference} (${interval}; ${test}) ${metric.verdict}` : metric.verdict
}

const CHANGES = ['regressed', 'improved', 'incomparable', 'flaky', 'unchanged', 'unscored'] as const
const UNPAIRED = ['expectedChanged', 'edited', 'added', 'removed', 'notRun', 'reused'] as const

function toRows(comparison: ComparisonReport): [string, string][] {
  const { baseline, metrics, measures, changedPins, slices, verdict } = comparison
  const counts = [...CHANGES, ...UNPAIRED].flatMap((kind) =>
    comparison[kind] ? `${formatCount(comparison[kind])} ${kind.replace(/[A-Z]/, ' $&').toLowerCase()}` : [],
  )
  const perMetric = pickMetricsToShow(metrics, verdict)
  return [
    ['Baseline', `${baseline.name}, ${baseline.isImported ? `imported from ${baseline.fileName}` : baseline.id}`],
    ...(baseline.pooledJobs.length > 0
      ? [['', describePooledJobs(baseline.pooledJobs.length, baseline.trials)] satisfies [string, string]]
      : []),
    ...changedPins.map(({ pin, before, after, fields }): [string, string] => [
      'Changed',
      `${pin.toLowerCase()}: ${before === after ? formatChangedFields(fields) : `${before ?? 'none'} to ${after ?? 'none'}${hasChangedCode(fields) ? ', with other code' : ''}`}`,
    ]),
    ['Items', counts.join(', ') || 'none compared'],
    ...perMetric.map((metric): [string, string] => [`  ${toTerminalLine(metric.label)}`, formatMetricLine(metric)]),
    ...metrics.flatMap(({ label, meanScore }): [string, string][] => {
      if (!meanScore) return []
      const { from, to, difference, test } = formatMeanScoreChange(meanScore)
      return [['Mean score', `${toTerminalLine(label)}: ${from} to ${to}, ${difference}, ${test}`]]
    }),
    ...measures
      .filter(({ breached, isGated }) => breached && !isGated)
      .map(({ headline }): [string, string] => ['Not gated', headline]),
    ...slices.nodes.map(({ column, value, regressed, compared }): [string, string] => [
      'Gathers in',
      `${column} = ${value}: ${formatCount(regressed)} of ${formatCount(compared)} items regressed`,
    ]),
  ]
}

const formatInput = (input: string | null) => input && abbreviate(input)

export function formatComparisonLines(comparison: ComparisonReport, paint: Paint) {
  const { nodes } = comparison.items
  const formatOutput = (run: (typeof nodes)[number]['baseline']) =>
    abbreviate(run?.error ?? (run && pickShownTexts(run).output) ?? '')
  return [
    '',
    ...alignRows(toRows(comparison), paint),
    ...(comparison.regressed && nodes.length > 0
      ? ['', `Regressed (${nodes.length} of ${formatCount(comparison.regressed)} shown)`]
      : []),
    ...nodes.flatMap(({ baseline, candidate }) =>
      candidate
        ? [
            `  Item ${candidate.sequence}`,
            ...formatField('input', formatInput(pickShownTexts(candidate).input), paint),
            ...formatField('expected', candidate.expected && abbreviate(candidate.expected), paint),
            ...formatField('before', formatOutput(baseline), paint),
            ...formatField('now', formatOutput(candidate), paint),
          ]
        : [],
    ),
  ]
}
