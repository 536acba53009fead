import type { Answer } from '../agents/answer.ts'
import type { Item } from '../datasets/item.ts'
import type { Json } from '../platform/json.ts'
import { CallFailed, UnreadableReply } from '../platform/send.ts'
import { clip } from '../platform/text.ts'
import type { ModelClient } from '../providers/model-client.ts'
import { fillText, parseTemplate, placeholdersOf, type Lookup, type Placeholder } from '../platform/template.ts'

/** `passed` is null when the metric could not be computed. That is neither a pass nor a wrong answer. */
export interface Result {
  passed: boolean | null
  score: number | null
  detail: string | null
}

export type Models = Pick<ModelClient, 'generate' | 'embed'>

export interface Sample {
  item: Item
  /** What the agent received. */
  input: Json
  answer: Answer
  latencyMs: number
  lookUp: Lookup
  /** Calls a scorer's own server, with the job's retries and rate limits. */
  post(endpoint: { url: string; headerNames: string[] }, body: Json): Promise<string>
  /** One of the job's pinned providers, under the same retries and limits. */
  models(providerId: string): Models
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

/** A judge or scorer that is down leaves the run unscored. It says nothing about the agent. */
export const remotely = (who: string, score: (sample: Sample) => Promise<Result>) => (sample: Sample) =>
  score(sample).catch((error: unknown) => {
    if (error instanceof CallFailed) return unscored(`The ${who} failed. ${error.message}`)
    if (error instanceof UnreadableReply)
      return unscored(`The ${who} failed. ${error.message} ${clip(error.excerpt ?? '', 300)}`.trim())
    throw error
  })

/** A scorer that compares the output with the metric's `value`, which is the expected value by default. */
export function againstValue(
  { value = '{{expected}}' }: { value?: string | undefined },
  compare: (output: string, wanted: string, sample: Sample) => Result | Promise<Result>,
  fill = fillText,
): Scorer {
  const template = parseTemplate(value)
  const needs = placeholdersOf(template)
  return {
    needs,
    score(sample) {
      const { answer, lookUp } = sample
      const missing = needs.find(({ name, optional }) => !optional && lookUp(name) === undefined)
      if (missing)
        return unscored(`The item has no ${missing.name === 'expected' ? 'expected value' : `"${missing.name}"`}.`)
      const wanted = fill(template, lookUp)
      return wanted === '' ? unscored('There is nothing to compare with.') : compare(answer.output, wanted, sample)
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
