import { DIFFERS } from '@broks-forge/sdk/score-wording'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { compareWithExpected, pickBestScore } from '../expected-values.ts'
import { passOrFail, toComparable } from '../scorer.ts'

const DIFFERS_IN_WORDING = `${DIFFERS} If other wording is fine, use the metric LLM judge (\`LLM_JUDGE\`).`

/** Four words or more, which an agent will seldom repeat word for word. */
const isSentence = (text: string) => /^\p{L}\S*(\s+\S+){3}/u.test(text.slice(0, 200).trimStart())

export function exactMatch(metric: Metric<'EXACT_MATCH'>) {
  const plain = (text: string) => toComparable(metric.verbatim ? text : text.trim(), metric)
  return compareWithExpected(metric, (output, values) => {
    if (metric.negate) return passOrFail(!values.map(plain).includes(plain(output)), 'Equals a value that it must not.')
    return pickBestScore(values, (wanted) =>
      plain(output) === plain(wanted)
        ? passOrFail(true, null)
        : passOrFail(false, isSentence(wanted) ? DIFFERS_IN_WORDING : DIFFERS),
    )
  })
}
