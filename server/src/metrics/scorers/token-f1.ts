import { formatScore } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { compareWithExpected, pickBestScore } from '../expected-values.ts'
import { normalizeForComparison, unscored } from '../scorer.ts'

// Scripts that are written without spaces count a character as a word.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`
const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])`
// A dash between words or numbers is no sign. A date, a time and a fraction are each one word too.
const SIGN = String.raw`(?<!${LETTER}|[)%-])[-−]\p{Sc}?`
const DIGITS = String.raw`\d{4}-\d\d-\d\d|(?:\d{1,3}(?:,\d{3}){1,30}(?!\d)|\d{1,200}|(?<![\p{L}\p{N}.])(?=\.\d))(?:[./:]\d{1,200}){0,9}`
const WORD = new RegExp(String.raw`(${SIGN})?(${DIGITS})(${LETTER}{0,200})|[${UNSPACED}]|${LETTER}{1,200}`, 'gu')

/** `3,000.50` is `3000.5`. */
function plainNumber(digits: string) {
  const plain = digits.replaceAll(',', '').replace(/^\./, '0.')
  return /^\d+\.\d+$/.test(plain) ? plain.replace(/\.?0+$/, '') : plain
}

const splitWords = (text: string) =>
  Array.from(normalizeForComparison(text, false).matchAll(WORD), ([word, sign, digits, suffix]) =>
    digits ? (sign ? '-' : '') + plainNumber(digits) + suffix : word,
  )

function overlap(words: string[], wanted: string[]) {
  const unmatched = new Map<string, number>()
  for (const word of wanted) unmatched.set(word, (unmatched.get(word) ?? 0) + 1)
  let shared = 0
  for (const word of words) {
    const left = unmatched.get(word) ?? 0
    if (left === 0) continue
    unmatched.set(word, left - 1)
    shared++
  }
  return (2 * shared) / (words.length + wanted.length)
}

export function tokenF1(metric: Metric<'TOKEN_F1'>) {
  return compareWithExpected(metric, (output, values) => {
    const words = splitWords(output)
    return pickBestScore(values, (value) => {
      const wanted = splitWords(value)
      if (wanted.length === 0) return unscored('The expected value has no word.')
      const score = overlap(words, wanted)
      const passed = score >= metric.threshold
      return {
        passed,
        score,
        detail: passed ? null : `Word overlap is ${formatScore(score, metric.threshold)}, under ${metric.threshold}.`,
      }
    })
  })
}
