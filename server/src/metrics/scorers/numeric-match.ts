import { truncate } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { compareWithExpected, pickBestScore } from '../expected-values.ts'
import { atMost, negated, toFraction, within, type Fraction } from '../quantities/fraction.ts'
import { extractLastNumber, type Quantity } from '../quantities/last-number.ts'
import { unscored, passOrFail, type Scorer } from '../scorer.ts'

const NONE = 'The output has no number, or none that it stands by.'

const shown = ({ sides }: Quantity) => truncate(sides.at(-1) ?? '', 60)

function judge(found: Quantity | null, wanted: string, accepts: (value: Fraction) => boolean) {
  if (!found) return passOrFail(false, NONE)
  const { value, mayBeNegative } = found
  if (!value) return passOrFail(false, `The last quantity is ${shown(found)}, not ${wanted}.`)
  if (mayBeNegative && accepts(value) !== accepts(negated(value)))
    return unscored(`The brackets of ${shown(found)} may or may not mean that it is negative.`)
  return passOrFail(accepts(value), `The last number is ${shown(found)}, not ${wanted}.`)
}

const endsWith = ({ sides }: Quantity, wanted: string[]) => sides.slice(-wanted.length).join('=') === wanted.join('=')

export function numericMatch(metric: Metric<'NUMERIC_MATCH'>): Scorer {
  const { min, max, tolerance } = metric
  if (min !== undefined || max !== undefined) {
    const range = min === undefined ? `at most ${max}` : max === undefined ? `at least ${min}` : `from ${min} to ${max}`
    const inRange = (value: Fraction) =>
      (min === undefined || atMost(toFraction(min), value)) && (max === undefined || atMost(value, toFraction(max)))
    return { score: ({ transcript }) => judge(extractLastNumber(transcript.output), range, inRange) }
  }
  const slack = toFraction(tolerance)

  function compare(output: string, found: Quantity | null, text: string) {
    if (output.trim() === text.trim()) return passOrFail(true, null)
    const wanted = extractLastNumber(text, { isExpected: true })
    if (!wanted) {
      const isSame = found !== null && endsWith(found, [text.replace(/\\text\{(.*)\}/, '$1').replace(/\s/g, '')])
      return isSame ? passOrFail(true, null) : unscored('The expected value has no number.')
    }
    const { value, sides } = wanted
    if (!value) {
      const why = `The last quantity is ${found && shown(found)}. The expected ${truncate(sides.join('='), 60)} is not one number, so it must be written the same.`
      return passOrFail(found !== null && endsWith(found, sides), found ? why : NONE)
    }
    if (found && !found.value && endsWith(found, sides.slice(-1))) return passOrFail(true, null)
    return judge(found, tolerance ? `${shown(wanted)} ± ${tolerance}` : shown(wanted), (seen) =>
      within(seen, value, slack),
    )
  }
  return compareWithExpected(metric, (output, values) => {
    const found = extractLastNumber(output)
    return pickBestScore(values, (text) => compare(output, found, text))
  })
}
