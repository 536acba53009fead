import { clip } from '../../platform/text.ts'
import { atMost, decimalOf, parseDecimal, within, type Decimal } from '../decimal.ts'
import { lastNumber } from '../last-number.ts'
import type { Metric } from '../metric-schema.ts'
import { againstValue, unscored, verdict, type Scorer } from '../scorer.ts'

function judge(output: string, wanted: string, accepts: (number: Decimal) => boolean) {
  const found = lastNumber(output)
  if (found === null) return verdict(false, 'The output has no number.')
  const number = parseDecimal(found)
  return verdict(number !== null && accepts(number), `The last number is ${clip(found, 60)}, not ${wanted}.`)
}

export function numericMatch(metric: Metric<'NUMERIC_MATCH'>): Scorer {
  const { min, max, tolerance } = metric
  if (min !== undefined || max !== undefined) {
    const range = min === undefined ? `at most ${max}` : max === undefined ? `at least ${min}` : `from ${min} to ${max}`
    const inRange = (number: Decimal) =>
      (min === undefined || atMost(decimalOf(min), number)) && (max === undefined || atMost(number, decimalOf(max)))
    return { score: ({ answer }) => judge(answer.output, range, inRange) }
  }
  const slack = decimalOf(tolerance)
  return againstValue(metric, (output, value) => {
    const written = lastNumber(value) ?? ''
    const wanted = parseDecimal(written)
    if (!wanted) return unscored('The expected value has no number.')
    return judge(output, tolerance ? `${written} ± ${tolerance}` : written, (number) => within(number, wanted, slack))
  })
}
