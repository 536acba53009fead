import type { Metric } from '@broks-forge/sdk/schema/metric'
import { againstValues, bestOf } from '../expected-values.ts'
import { comparable, verdict } from '../scorer.ts'

const DIFFERS = 'Differs from the expected value.'
const DIFFERS_IN_WORDING = `${DIFFERS} If other wording is fine, use the metric LLM_JUDGE.`

/** Four words or more, which an agent will seldom repeat word for word. */
const isSentence = (text: string) => /^\p{L}\S*(\s+\S+){3}/u.test(text.slice(0, 200).trimStart())

export function exactMatch(metric: Metric<'EXACT_MATCH'>) {
  const plain = (text: string) => comparable(text.trim(), metric.caseSensitive)
  return againstValues(metric, (output, values) =>
    bestOf(values, (wanted) =>
      plain(output) === plain(wanted)
        ? verdict(true, null)
        : verdict(false, isSentence(wanted) ? DIFFERS_IN_WORDING : DIFFERS),
    ),
  )
}
