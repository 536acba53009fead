import { truncate, formatList } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { extractChoices } from '../extraction/choice.ts'
import { compareWithExpected, pickBestScore } from '../expected-values.ts'
import { unscored, passOrFail } from '../scorer.ts'

function compare(chosen: string[], value: string) {
  const [wanted, other] = extractChoices(value)
  if (wanted === undefined || other !== undefined) {
    const why = /^\s*\d+\s*$/.test(value)
      ? ' Some data sets count options from 0 and some from 1, so give the letter.'
      : ''
    return unscored(`The expected value "${truncate(value, 60)}" is not the letter of one option.${why}`)
  }
  if (chosen.length === 0) return passOrFail(false, 'The output chose no letter.')
  if (chosen.length > 1) return passOrFail(false, `The output does not choose between ${formatList(chosen)}.`)
  return passOrFail(chosen[0] === wanted, `The output chose ${chosen[0]}, not ${wanted}.`)
}

export const choiceMatch = (metric: Metric<'CHOICE_MATCH'>) =>
  compareWithExpected(metric, (output, values) => {
    const chosen = extractChoices(output)
    return pickBestScore(values, (value) => compare(chosen, value))
  })
