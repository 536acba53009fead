import { ForgeError } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import { parseTemplate, type Lookup, type Placeholder } from '@broks-forge/sdk/template'
import type { Observable, Transcript, Turn } from '../agents/transcript.ts'
import type { Item } from '../datasets/items/item.ts'
import { CallFailed, UnreadableReply } from '../platform/network/send.ts'
import type { CodeVerdict } from '../platform/network/runner-protocol.ts'
import type { ModelClient } from '../providers/model-client.ts'
import type { Score } from './scores.ts'

export type Models = Pick<ModelClient, 'generate' | 'embed'>

export interface Sample {
  item: Item
  transcript: Transcript
  lookUp: Lookup
  /** For a turn's check, whose transcript is that turn alone: the turns before it. */
  earlierTurns?: Turn[] | undefined
  /** The item's expected value is then of a later reply. */
  hasLaterTurns?: boolean | undefined
  /** The agent says what it retrieves, so a transcript without documents lacks something. */
  expectsDocuments?: boolean | undefined
  /** What the agent said, where a metric's `of` has put a value in the place of the transcript's output. */
  reply?: string | undefined
  /** Calls a scorer's own server, and gives its reply's text. */
  post(endpoint: { url: string; headerNames: string[] }, body: Json): Promise<string>
  models(providerId: string): Models
  /** Has the runner call the CODE metric with this label on `sample`, without any secret that is in it. */
  callCode(label: string, sample: LocalSample): Promise<CodeVerdict>
  /** Lets other runs go on during a wait that puts no load on the agent or a judge. */
  lendSlot<Result>(waiting: Promise<Result>): Promise<Result>
}

export type LocalSample = Omit<Sample, 'post' | 'models' | 'callCode' | 'lendSlot'>

export interface Scorer {
  /** For a metric that runs the user's pattern or schema: the most work that each character of an output can take. */
  stepsPerCharacter?: number
  /** The variables that it reads, which are checked against the dataset before the first call. */
  needs?: Placeholder[]
  /** The lists that it reads. A run whose reply does not show one waits for its spans. */
  observes?: Observable[]
  /** The lists that it can do without. A run waits for them only if spans can come. */
  mayObserve?: Observable[]
  /** What is wrong with an item, for a metric that can tell before the first call. */
  validateItem?: ((lookUp: Lookup) => string | undefined) | undefined
  score(sample: Sample): Score | Promise<Score>
}

export const listObserved = (scorers: Scorer[]) => ({
  needed: [...new Set(scorers.flatMap(({ observes = [] }) => observes))],
  all: [...new Set(scorers.flatMap(({ observes = [], mayObserve = [] }) => [...observes, ...mayObserve]))],
})

export type Observed = ReturnType<typeof listObserved>

export const passOrFail = (passed: boolean, whyNot: string | null): Score => ({
  passed,
  score: Number(passed),
  detail: passed ? null : whyNot,
})

/** For a metric with `negate`. What is unscored stays so. */
export const negateIf = (negate: boolean | undefined, result: Score): Score =>
  negate && result.passed !== null ? { ...result, passed: !result.passed, score: 1 - (result.score ?? 0) } : result

export const unscored = (detail: string): Score => ({ passed: null, score: null, detail })

/** A judge or scorer that is down leaves the run unscored. It says nothing about the agent. */
export const unscoredOnFailure = (who: string, score: (sample: Sample) => Promise<Score>) => (sample: Sample) =>
  score(sample).catch((error: unknown) => {
    const isUnsendable = error instanceof ForgeError && error.code === 'BAD_INPUT'
    if (error instanceof CallFailed || isUnsendable) return unscored(`The ${who} failed. ${error.message}`)
    if (error instanceof UnreadableReply)
      return unscored(`The ${who} failed. ${error.message} ${truncate(error.excerpt ?? '', 300)}`.trim())
    throw error
  })

/** The score for an item that lacks a value which its metric needs. Null if it has them all. */
export function unscoredIfMissing(needs: Placeholder[], { lookUp }: Sample) {
  const missing = needs.find(({ name, optional }) => !optional && lookUp(name) === undefined)
  return missing
    ? unscored(`The item has no ${missing.name === 'expected' ? 'expected value' : `"${missing.name}"`}.`)
    : null
}

/** A column is named plainly, or as a template names it: `{{tools?}}` and `tools?` may be blank. */
export function toColumnPlaceholder(column: string): Placeholder {
  const [only, more] = parseTemplate(column.startsWith('{{') ? column : `{{${column}}}`)
  const isPlain = typeof only !== 'object' || more !== undefined || !/[?}]$/.test(column)
  return isPlain ? { name: column, optional: false } : only
}

/** How a metric that compares texts sees each of them. */
export function toComparable(text: string, options: { caseSensitive: boolean; verbatim?: true | undefined }) {
  if (!options.verbatim) return normalizeForComparison(text, options.caseSensitive)
  return options.caseSensitive ? text : text.toLowerCase()
}

/** NFC, not NFKC: the same letter in two encodings is equal, but x² is not x2. */
export function normalizeForComparison(text: string, caseSensitive: boolean) {
  if (!/[^\n -~]/.test(text)) return caseSensitive ? text : text.toLowerCase()
  // Normalizing sorts each run of combining marks in quadratic time, so long runs are broken up as UAX #15 advises.
  const plain = text.replaceAll('\r\n', '\n').replace(/\p{M}{30}(?=\p{M})/gu, '$&\u034f')
  return (caseSensitive ? plain : plain.toUpperCase().toLowerCase().replaceAll('ς', 'σ')).normalize('NFC')
}
