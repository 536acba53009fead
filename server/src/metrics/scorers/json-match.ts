import { badInput } from '../../platform/errors.ts'
import { tryParseJson } from '../../platform/json.ts'
import { jsonDifference } from '../json-difference.ts'
import type { Metric } from '../metric-schema.ts'
import { againstValue, unscored, verdict } from '../scorer.ts'

export function jsonMatch(metric: Metric<'JSON_MATCH'>) {
  const scorer = againstValue(metric, (output, value) => {
    const wanted = tryParseJson(value)
    if (wanted === undefined) return unscored('The expected value is not JSON.')
    const actual = tryParseJson(output)
    if (actual === undefined) return verdict(false, 'The output is not JSON.')
    const difference = jsonDifference(actual, wanted, metric.subset)
    return verdict(difference === null, `${difference}.`)
  })
  if (scorer.needs?.length === 0 && tryParseJson(metric.value ?? '') === undefined)
    throw badInput('its value is not JSON')
  return scorer
}
