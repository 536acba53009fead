// A comparison's sentences, which the API gives to the CLI, the reports and the pages.
import { formatRateChange, MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { count, exactPercent, formatChange, plural, points, pValueText } from '@broks-forge/sdk/format'
import type { AmountChange } from './amounts.ts'
import type { Effect } from '../evaluations/verdict.ts'

export function describeEffect(effect: Effect) {
  const { delta, items, counts } = effect
  const { from, to, interval, test } = formatRateChange(effect)
  if (delta === null) return ''
  const moved =
    delta === 0 ? `stayed at ${to}` : `${delta < 0 ? 'fell' : 'rose'} by ${points(delta)}, from ${from} to ${to}`
  const flaky = counts.FLAKY > 0 ? `, beside ${count(counts.FLAKY)} flaky in both jobs` : ''
  return `The pass rate ${moved} (95% interval ${interval}; ${test}). Of ${plural(items, 'item')}, ${count(counts.REGRESSED)} got worse and ${count(counts.IMPROVED)} better${flaky}.`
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
