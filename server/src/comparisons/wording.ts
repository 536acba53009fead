// How comparisons are put into words, the same in the gate, the reports and the pages.
import {
  count,
  dollars,
  duration,
  exactPercent,
  formatChange,
  percent,
  plural,
  points,
  pValueText,
  signedPoints,
} from '@broks-forge/sdk/format'
import type { Measure } from '../evaluations/pairing.ts'
import type { AmountChange } from './amounts.ts'
import type { Effect } from '../evaluations/verdict.ts'

export const MEASURE_WORDS: Record<Measure, { name: string; show(amount: number): string }> = {
  LATENCY: { name: 'Latency', show: duration },
  COST: { name: 'Cost', show: dollars },
  TOKENS: { name: 'Tokens', show: count },
}

export function describeEffect({ delta, deltaInterval, pValue, baselineRate, candidateRate, items, counts }: Effect) {
  if (delta === null || !deltaInterval || pValue === null || baselineRate === null || candidateRate === null) return ''
  const moved =
    delta === 0
      ? `stayed at ${percent(candidateRate)}`
      : `${delta < 0 ? 'fell' : 'rose'} by ${points(delta)}, from ${percent(baselineRate)} to ${percent(candidateRate)}`
  const sure = `95% interval ${signedPoints(deltaInterval.low)} to ${signedPoints(deltaInterval.high)}; ${pValueText(pValue)}`
  const flaky = counts.FLAKY > 0 ? `, beside ${count(counts.FLAKY)} flaky in both jobs` : ''
  return `The pass rate ${moved} (${sure}). Of ${plural(items, 'item')}, ${count(counts.REGRESSED)} got worse and ${count(counts.IMPROVED)} better${flaky}.`
}

export function describeAmount({
  measure,
  baselineMean,
  candidateMean,
  change,
  pValue,
  tolerance,
  exceeded,
  breached,
}: AmountChange) {
  const { name, show } = MEASURE_WORDS[measure]
  if (baselineMean === null || candidateMean === null || pValue === null)
    return `${name}: not reported for any item by both jobs.`
  const share = change === null ? '' : `${formatChange(change)}; `
  const allowed = `the tolerance of ${exactPercent(tolerance)}`
  const within = candidateMean < baselineMean ? 'which is no worse' : `within ${allowed}`
  const standing = breached ? `beyond ${allowed}` : exceeded ? 'which could be noise' : within
  return `${name} went from ${show(baselineMean)} to ${show(candidateMean)} an item (${share}${pValueText(pValue)}), ${standing}.`
}
