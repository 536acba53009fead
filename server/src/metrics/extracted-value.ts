// `of`: a metric reads a value that the agent's `extract` names, in place of the output.
import { truncate } from '@broks-forge/sdk/format'
import { jsonToText, stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { findExtractedValue } from '../agents/extraction.ts'
import { unscored, type Scorer } from './scorer.ts'
import { scoreSource, type Score } from './scores.ts'

export const findValueName = (metric: Metric) => ('of' in metric ? metric.of : undefined)

/** The word "null" and the brackets of an empty list are not something that the agent said. */
function toOutput({ type }: Metric, value: Json) {
  if (type === 'JSON_MATCH' && typeof value === 'string' && tryParseJson(value) === undefined)
    return stringifyJson(value)
  if (value === null) return type === 'JSON_MATCH' || type === 'JSON_VALID' ? 'null' : ''
  const text = jsonToText(value)
  return type === 'NON_EMPTY' && typeof value === 'object' && text.length === 2 && !/\d/.test(text) ? '' : text
}

export function withExtractedValue(metric: Metric, scorer: Scorer): Scorer {
  const name = findValueName(metric)
  if (name === undefined) return scorer
  return {
    ...scorer,
    ...(name === 'documents' && { observes: ['documents', ...(scorer.observes ?? [])] }),
    score(sample) {
      const { transcript } = sample
      const value = findExtractedValue(transcript, name)
      if (value === undefined)
        return unscored(
          `The run has no value named "${name}". It must be among the agent's extracted values (\`extract\`) when the agent answers.`,
        )
      const output = toOutput(metric, value)
      const score = scorer.score({ ...sample, transcript: { ...transcript, output }, reply: transcript.output })
      if (scoreSource(metric) !== 'RULE' || (score as Score).passed !== false) return score
      const why = (score as Score).detail?.replace(/^The output\b/, 'It') ?? ''
      return { ...(score as Score), detail: `"${name}" is ${truncate(stringifyJson(value), 300)}. ${why}`.trim() }
    },
  }
}
