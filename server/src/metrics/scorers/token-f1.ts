import type { Metric } from '../metric-schema.ts'
import { againstValue, comparable, unscored } from '../scorer.ts'

// Scripts that are written without spaces count a character as a word.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`
const WORD = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}]){1,200}`, 'gu')

const wordsOf = (text: string) => comparable(text, false).match(WORD) ?? []

export function tokenF1(metric: Metric<'TOKEN_F1'>) {
  return againstValue(metric, (output, value) => {
    const wanted = wordsOf(value)
    if (wanted.length === 0) return unscored('The expected value has no word.')
    const unmatched = new Map<string, number>()
    for (const word of wanted) unmatched.set(word, (unmatched.get(word) ?? 0) + 1)
    const words = wordsOf(output)
    let shared = 0
    for (const word of words) {
      const left = unmatched.get(word) ?? 0
      if (left === 0) continue
      unmatched.set(word, left - 1)
      shared++
    }
    const score = (2 * shared) / (words.length + wanted.length)
    const passed = score >= metric.threshold
    return { passed, score, detail: passed ? null : `Word overlap is ${score.toFixed(2)}, under ${metric.threshold}.` }
  })
}
