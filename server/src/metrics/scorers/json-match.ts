import { badInput } from '@broks-forge/sdk/errors'
import { tryParseJson } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { fillText, parseTemplate, listPlaceholders, escapeJsonString } from '@broks-forge/sdk/template'
import { jsonDifference } from '../json-difference.ts'
import { unscoredIfMissing, unscored, passOrFail, type Scorer } from '../scorer.ts'

/** Unlike the metrics that compare text, it takes a list as one value. */
export function jsonMatch({ value = '{{expected}}', subset }: Metric<'JSON_MATCH'>): Scorer {
  const template = parseTemplate(value)
  const needs = listPlaceholders(template)
  // A value that is JSON as it stands has each of its placeholders inside a string.
  const isJson = tryParseJson(value) !== undefined
  if (needs.length === 0 && !isJson) throw badInput('its value is not JSON')
  return {
    needs,
    score(sample) {
      const { transcript, lookUp } = sample
      const missing = unscoredIfMissing(needs, sample)
      if (missing) return missing
      const wanted = tryParseJson(fillText(template, isJson ? (name) => escapeJsonString(lookUp(name)) : lookUp))
      if (wanted === undefined) return unscored('The expected value is not JSON.')
      const actual = tryParseJson(transcript.output)
      if (actual === undefined) return passOrFail(false, 'The output is not JSON.')
      const difference = jsonDifference(actual, wanted, subset)
      return passOrFail(difference === null, `${difference}.`)
    },
  }
}
