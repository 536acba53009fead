import type { Answer } from '../agents/answer.ts'
import type { Item } from '../datasets/item.ts'
import type { Json } from '../platform/json.ts'
import { fillText, parseTemplate, placeholdersOf, type Lookup, type Placeholder } from '../platform/template.ts'

/** `passed` is null when the metric could not be computed. That is neither a pass nor a wrong answer. */
export interface Result {
  passed: boolean | null
  score: number | null
  detail: string | null
}

export interface Sample {
  item: Item
  /** What the agent received. */
  input: Json
  answer: Answer
  latencyMs: number
  lookUp: Lookup
  /** Calls a scorer's own server, with the job's retries and rate limits. */
  post(endpoint: { url: string; headerNames: string[] }, body: Json): Promise<{ text: string } | { error: string }>
}

export interface Scorer {
  /** The variables that it reads, which are checked against the dataset before the first call. */
  needs?: Placeholder[]
  score(sample: Sample): Result | Promise<Result>
}

export const verdict = (passed: boolean, whyNot: string | null): Result => ({
  passed,
  score: Number(passed),
  detail: passed ? null : whyNot,
})

export const unscored = (detail: string): Result => ({ passed: null, score: null, detail })

/** A scorer that compares the output with the metric's `value`, which is the expected value by default. */
export function againstValue(
  { value = '{{expected}}' }: { value?: string | undefined },
  compare: (output: string, wanted: string) => Result,
): Scorer {
  const template = parseTemplate(value)
  const needs = placeholdersOf(template)
  return {
    needs,
    score({ answer, lookUp }) {
      const missing = needs.find(({ name, optional }) => !optional && lookUp(name) === undefined)
      if (missing)
        return unscored(`The item has no ${missing.name === 'expected' ? 'expected value' : `"${missing.name}"`}.`)
      const wanted = fillText(template, lookUp)
      return wanted === '' ? unscored('There is nothing to compare with.') : compare(answer.output, wanted)
    },
  }
}

/** NFC, not NFKC: the same letter in two encodings is equal, but x² is not x2. */
export function comparable(text: string, caseSensitive: boolean) {
  if (!/[^\n -~]/.test(text)) return caseSensitive ? text : text.toLowerCase()
  // Normalizing sorts each run of combining marks in quadratic time, so long runs are broken up as UAX #15 advises.
  const plain = text.replaceAll('\r\n', '\n').replace(/\p{M}{30}(?=\p{M})/gu, '$&\u034f')
  return (caseSensitive ? plain : plain.toUpperCase().toLowerCase().replaceAll('ς', 'σ')).normalize('NFC')
}
