import { listPassKRates } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatList, formatPercent } from '@broks-forge/sdk/format'

interface Trials {
  passedEveryTrialRate: number | null
  flakyItems: number
  passHatK: readonly number[] | null
  passAtK: readonly number[] | null
}

/** pass^k and pass@k in words. pass^1 is the pass rate, which the page gives already. */
export function describeTrials({ passedEveryTrialRate, flakyItems, passHatK, passAtK }: Trials) {
  if (passedEveryTrialRate === null) return null
  const once = passAtK ? `, and ${formatPercent(passAtK.at(-1) ?? 0)} in at least one` : ''
  const flaky = `${formatCount(flakyItems)} ${flakyItems === 1 ? 'was' : 'were'} flaky`
  const between = listPassKRates(passHatK ?? [])
    .slice(1, -1)
    .map(({ k, rate }) => `${formatPercent(rate)} for ${k} trials`)
  const inARow = between.length > 0 ? ` The chance of passing every time is ${formatList(between)}.` : ''
  return `${formatPercent(passedEveryTrialRate)} of items passed in every trial${once}; ${flaky}.${inARow}`
}
