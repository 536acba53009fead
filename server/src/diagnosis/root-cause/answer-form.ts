// Whether an answer that failed a match holds the right answer in another form.
import { tryParseJson } from '@broks-forge/sdk/json'
import type { MetricType } from '@broks-forge/sdk/schema/metric'
import { jsonDifference } from '../../metrics/json-difference.ts'

export const FORM_DIFFERENCES = {
  CASE: 'other capitals',
  PUNCTUATION: 'other punctuation or spacing',
  CODE_FENCE: 'a code fence around it',
  EXTRA_WORDS: 'extra words around it',
}

export type FormDifference = keyof typeof FORM_DIFFERENCES

/** A number keeps its sign and its point, so that -5 is not 5, nor 1.5 15. */
const splitWords = (text: string) =>
  text
    .toLowerCase()
    .replace(/(?<=\d),(?=\d{3}\b)/g, '')
    .replace(/(?<![\d.])(\d+)(?:\.0+|(\.\d*[1-9])0+)(?!\d|\.\d)/g, '$1$2')
    .match(/(?<![\p{L}\p{N}])-\d+(?:\.\d+)?|\d+\.\d+|[\p{L}\p{M}\p{N}]+/gu) ?? []

function stripCodeFence(text: string) {
  const [, inside] = text.split('```')
  return inside?.replace(/^[\w-]*\n/, '').trim()
}

const NEGATIONS = ['not', 'no', 'never', 't', 'or', 'than']
/** These turn up in any sentence, so they are an answer only at its start or its end. */
const COMMON_WORD = /^(\p{L}|yes|no|true|false|none|one|it|is|in|on)$/u

function containsAnswer(said: string[], wanted: string[]) {
  const at = said.findIndex((_, start) => wanted.every((word, index) => said[start + index] === word))
  if (at < 0 || NEGATIONS.includes(said[at - 1] ?? '') || said[at + wanted.length] === 'or') return false
  return (
    !COMMON_WORD.test(wanted.join(' ')) ||
    (at === 0 && wanted[0] !== 'a' && wanted[0] !== 'i') ||
    at === said.length - 1
  )
}

function findTextForm(output: string, expected: string): FormDifference | null {
  const [said, wanted] = [splitWords(output), splitWords(expected)]
  if (wanted.length === 0) return null
  const isWanted = (words: string[]) => words.join(' ') === wanted.join(' ')
  if (output.trim().toLowerCase() === expected.trim().toLowerCase()) return 'CASE'
  if (isWanted(splitWords(stripCodeFence(output) ?? ''))) return 'CODE_FENCE'
  // In "C++" and "x < 5" the signs are the answer.
  if (/[+#<>=*/^|&~%]/.test(expected) && !output.includes(expected.trim())) return null
  return isWanted(said) ? 'PUNCTUATION' : containsAnswer(said, wanted) ? 'EXTRA_WORDS' : null
}

function findJsonForm(output: string, expected: string | null, subset: boolean): FormDifference | null {
  if (tryParseJson(output.trim()) !== undefined) return null
  const fenced = stripCodeFence(output)
  const start = output.search(/[[{]/)
  const value = tryParseJson(
    fenced ?? output.slice(start, Math.max(output.lastIndexOf('}'), output.lastIndexOf(']')) + 1),
  )
  if (value === undefined) return null
  const wanted = expected === null ? value : tryParseJson(expected)
  if (wanted === undefined || jsonDifference(value, wanted, subset) !== null) return null
  return fenced === undefined ? 'EXTRA_WORDS' : 'CODE_FENCE'
}

/** Null if the answer is simply wrong, or if this metric's failure says nothing of form. */
export function findFormDifference(
  metric: { type: MetricType; subset?: boolean; negate?: boolean | undefined },
  output: string,
  expected: string | null,
) {
  if (metric.type === 'JSON_VALID') return findJsonForm(output, null, false)
  if (expected === null || metric.negate) return null
  if (metric.type === 'JSON_MATCH') return findJsonForm(output, expected, metric.subset ?? false)
  return metric.type === 'EXACT_MATCH' || metric.type === 'CONTAINS' ? findTextForm(output, expected) : null
}
