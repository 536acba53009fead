import { clip, listed } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { chosenLetters } from '../choice.ts'
import { againstValues, bestOf } from '../expected-values.ts'
import { unscored, verdict } from '../scorer.ts'

function compare(chosen: string[], value: string) {
  const [wanted, other] = chosenLetters(value)
  if (wanted === undefined || other !== undefined) {
    const why = /^\s*\d+\s*$/.test(value)
      ? ' Some data sets count options from 0 and some from 1, so give the letter.'
      : ''
    return unscored(`The expected value "${clip(value, 60)}" is not the letter of one option.${why}`)
  }
  if (chosen.length === 0) return verdict(false, 'The output chose no letter.')
  if (chosen.length > 1) return verdict(false, `The output does not choose between ${listed(chosen)}.`)
  return verdict(chosen[0] === wanted, `The output chose ${chosen[0]}, not ${wanted}.`)
}

export const choiceMatch = (metric: Metric<'CHOICE_MATCH'>) =>
  againstValues(metric, (output, values) => {
    const chosen = chosenLetters(output)
    return bestOf(values, (value) => compare(chosen, value))
  })
