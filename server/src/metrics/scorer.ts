import { clip } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import type { Lookup, Placeholder } from '@broks-forge/sdk/template'
import type { Answer } from '../agents/replies/answer.ts'
import type { Item } from '../datasets/item.ts'
import { CallFailed, UnreadableReply } from '../platform/send.ts'
import type { ModelClient } from '../providers/model-client.ts'

/** `passed` is null when the metric could not be computed. That is neither a pass nor a wrong answer. */
export interface Result {
  passed: boolean | null
  score: number | null
  detail: string | null
  /** Where the expected value is a list: whether its entries were compared, or the whole of it. */
  list?: 'ANY' | 'WHOLE' | undefined
}

export type Models = Pick<ModelClient, 'generate' | 'embed'>

export interface Sample {
  item: Item
  /** What the agent received. */
  input: Json
  answer: Answer
  /** Null if Forge itself was held up during the call. */
  latencyMs: number | null
  lookUp: Lookup
  /** Calls a scorer's own server, with the job's retries and rate limits. */
  post(endpoint: { url: string; headerNames: string[] }, body: Json): Promise<string>
  /** One of the job's pinned providers, under the same retries and limits. */
  models(providerId: string): Models
}

export type LocalSample = Omit<Sample, 'post' | 'models'>

export interface Scorer {
  /** For a metric that runs the user's pattern or schema: the most work that each character of an output can take. */
  stepsACharacter?: number
  /** The variables that it reads, which are checked against the dataset before the first call. */
  needs?: Placeholder[]
  /** What is wrong with an item, for a metric that can tell before the first call. */
  faultOf?: ((lookUp: Lookup) => string | undefined) | undefined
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

/** The result for an item that lacks a value which its metric needs. Null if it has them all. */
export function missingValue(needs: Placeholder[], { lookUp }: Sample) {
  const missing = needs.find(({ name, optional }) => !optional && lookUp(name) === undefined)
  return missing
    ? unscored(`The item has no ${missing.name === 'expected' ? 'expected value' : `"${missing.name}"`}.`)
    : null
}

/** NFC, not NFKC: the same letter in two encodings is equal, but x² is not x2. */
export function comparable(text: string, caseSensitive: boolean) {
  if (!/[^\n -~]/.test(text)) return caseSensitive ? text : text.toLowerCase()
  // Normalizing sorts each run of combining marks in quadratic time, so long runs are broken up as UAX #15 advises.
  const plain = text.replaceAll('\r\n', '\n').replace(/\p{M}{30}(?=\p{M})/gu, '$&\u034f')
  return (caseSensitive ? plain : plain.toUpperCase().toLowerCase().replaceAll('ς', 'σ')).normalize('NFC')
}
