// Where two transcripts of one item part ways.
import { isDeepStrictEqual } from 'node:util'
import type { ShownTurn } from '../../evaluations/reads/transcripts.ts'
import { diffWords } from '../../versions/diff.ts'

export const TURN_PARTS = {
  ANSWERED: 'Only one side has an answer in this turn.',
  INPUT: "The user's message.",
  OUTPUT: 'The reply.',
  TOOL_CALLS: 'The tools that were called, their order or their arguments.',
  DOCUMENTS: 'The ids of the documents, or their order.',
  EXTRACTED: 'The extracted values.',
  RESULTS: "Which of the turn's checks passed.",
}

export type TurnPart = keyof typeof TURN_PARTS

/** Each gives null where the part is unknown, which is then no difference. */
const PART_READERS: [TurnPart, (turn: ShownTurn) => unknown][] = [
  ['INPUT', ({ input }) => input],
  ['OUTPUT', ({ output }) => output],
  ['TOOL_CALLS', ({ toolCalls }) => toolCalls?.map((call) => [call.name, call.arguments])],
  ['DOCUMENTS', ({ documents }) => documents?.map(({ id, text }) => id ?? text)],
  ['EXTRACTED', ({ extracted }) => extracted],
  ['RESULTS', ({ results }) => Object.fromEntries(results.map(({ metric, passed }) => [metric, passed]))],
]

export interface TurnChange {
  number: number
  parts: TurnPart[]
  before: ShownTurn | undefined
  after: ShownTurn | undefined
}

function listChangedParts(before: ShownTurn | undefined, after: ShownTurn | undefined): TurnPart[] {
  if (!before || !after) return ['ANSWERED']
  return PART_READERS.flatMap(([part, read]) => {
    const [was, is] = [read(before), read(after)]
    return was == null || is == null || isDeepStrictEqual(was, is) ? [] : part
  })
}

export const listTurnChanges = (was: ShownTurn[], is: ShownTurn[]): TurnChange[] =>
  Array.from({ length: Math.max(was.length, is.length) }, (_, index) => {
    const [before, after] = [was[index], is[index]]
    return { number: index + 1, parts: listChangedParts(before, after), before, after }
  }).filter(({ parts }) => parts.length > 0)

/** Both are low, since a conversation may have a hundred turns. */
const [MAX_DIFFED_LENGTH, MAX_EDITS] = [4000, 60]

/** Null where the replies are long, or have so little in common that marking their words would tell nothing. */
export function diffReplies({ before, after }: TurnChange) {
  if (!before || !after || Math.max(before.output.length, after.output.length) > MAX_DIFFED_LENGTH) return null
  const words = diffWords(before.output, after.output, MAX_EDITS)
  return words.some(({ kind, text }) => kind === 'SAME' && text.trim()) ? words : null
}
