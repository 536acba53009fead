// A comparison's sentences, which the API gives to the CLI, the reports and the pages.
import { formatRateChange, MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import {
  formatCount,
  formatExactPercent,
  formatChange,
  pluralize,
  formatPoints,
  formatPValue,
} from '@broks-forge/sdk/format'
import type { Effect } from '../evaluations/pairing/verdict.ts'
import type { AmountChange } from './amounts.ts'

export const joinSentences = (...sentences: (string | false | undefined)[]) => sentences.filter(Boolean).join(' ')

export function describeEffect(effect: Effect) {
  const { delta, items, counts } = effect
  const { from, to, interval, test } = formatRateChange(effect)
  if (delta === null) return ''
  const moved =
    delta === 0 ? `stayed at ${to}` : `${delta < 0 ? 'fell' : 'rose'} by ${formatPoints(delta)}, from ${from} to ${to}`
  const flaky = counts.FLAKY > 0 ? `, beside ${formatCount(counts.FLAKY)} flaky` : ''
  return `The pass rate ${moved} (95% interval ${interval}; ${test}). Of ${pluralize(items, 'item')}, ${formatCount(counts.REGRESSED)} got worse and ${formatCount(counts.IMPROVED)} better${flaky}.`
}

export function describeAmount(amount: AmountChange) {
  const { measure, baselineMean, candidateMean, change, pValue, tolerance, exceeded, breached } = amount
  const { name, show } = MEASURE_WORDS[measure]
  if (baselineMean === null || candidateMean === null || pValue === null)
    return `${name}: not reported for any item by both jobs.`
  const share = change === null ? '' : `${formatChange(change)}; `
  const allowed = `the tolerance of ${formatExactPercent(tolerance)}`
  const within = candidateMean < baselineMean ? 'which is no worse' : `within ${allowed}`
  const standing = breached ? `beyond ${allowed}` : exceeded ? 'which could be noise' : within
  return `${name} went from ${show(baselineMean)} to ${show(candidateMean)} an item (${share}${formatPValue(pValue)}), ${standing}.`
}
