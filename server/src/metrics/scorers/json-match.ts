import { badInput } from '../../platform/errors.ts'
import { textOf, tryParseJson } from '../../platform/json.ts'
import { fillText } from '../../platform/template.ts'
import { jsonDifference } from '../json-difference.ts'
import type { Metric } from '../metric-schema.ts'
import { againstValue, unscored, verdict } from '../scorer.ts'

const fillInsideQuotes: typeof fillText = (template, lookUp) =>
  fillText(template, (name) => JSON.stringify(textOf(lookUp(name) ?? '')).slice(1, -1))

export function jsonMatch(metric: Metric<'JSON_MATCH'>) {
  function compare(output: string, value: string) {
    const wanted = tryParseJson(value)
    if (wanted === undefined) return unscored('The expected value is not JSON.')
    const actual = tryParseJson(output)
    if (actual === undefined) return verdict(false, 'The output is not JSON.')
    const difference = jsonDifference(actual, wanted, metric.subset)
    return verdict(difference === null, `${difference}.`)
  }
  // A value that is JSON as it stands has each of its placeholders inside a string.
  const isJson = tryParseJson(metric.value ?? '') !== undefined
  const scorer = againstValue(metric, compare, isJson ? fillInsideQuotes : fillText)
  if (scorer.needs?.length === 0 && !isJson) throw badInput('its value is not JSON')
  return scorer
}
