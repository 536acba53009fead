// What a judge holds an answer against: a column or what was retrieved, and what tools gave back.
import { formatList, pluralize } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { withoutRepeats } from '../../agents/documents.ts'
import type { AnswerDocument } from '../../agents/replies/answer.ts'
import { wasCut } from '../../agents/replies/tool-results.ts'
import { listTurns } from '../../agents/transcript.ts'
import { unscored, type Sample } from '../scorer.ts'
import type { Score } from '../scores.ts'
import type { JUDGE_TASKS } from './prompt.ts'
import { listSeenCalls } from './transcript-text.ts'

export interface Evidence {
  context: Json | undefined
  documents: AnswerDocument[] | undefined
  hasResults: boolean
  /** For a judge of claims or citations: what it used, in words. */
  sources: string[]
  /** Why a claim that it finds no support for may have had some. */
  gap?: string | undefined
}

const OR_COLUMN = "or name a column as the metric's context (`context`)"

/** Gives a score where a judge of claims or citations would have to guess. */
export function findEvidence(
  { type, context: named }: Metric<keyof typeof JUDGE_TASKS>,
  { transcript, lookUp, expectsDocuments }: Sample,
): Evidence | Score {
  const turns = listTurns(transcript)
  const lists = turns.map(({ documents }) => documents)
  const retrieved = lists.some(Boolean) ? withoutRepeats(lists.flatMap((list) => list ?? [])) : undefined
  const results = turns.flatMap(listSeenCalls).filter(({ result }) => result !== undefined)
  const column = lookUp(named ?? 'context') ?? undefined
  const hasResults = results.length > 0
  if (type === 'LLM_JUDGE') return { context: column, documents: retrieved, hasResults, sources: [] }

  // Spans often show a retrieval without its texts, and then the item's context is all there is to go by.
  const spanGap = turns.map(({ fromSpans }) => fromSpans?.documents).find((reading) => reading?.seen)?.gap
  const lacksTexts = turns.some(
    ({ documents, fromSpans }) => fromSpans?.documents && documents?.some(({ text }) => text === null),
  )
  const documents = named || (lacksTexts && column !== undefined) ? undefined : retrieved
  if (!named && !documents && spanGap && column === undefined)
    return unscored(`The run does not show what was retrieved. ${spanGap}`)
  if (!named && !documents && expectsDocuments)
    return unscored(
      `The run does not show what was retrieved. Have the agent send an empty list if there is nothing, ${OR_COLUMN}.`,
    )
  if (documents?.some(({ text }) => text === null))
    return unscored(
      `The run does not show the text of what was retrieved. Give each document a \`text\`, ${OR_COLUMN}.`,
    )
  const context = documents ? undefined : column
  const unknownTurn = documents && (expectsDocuments || spanGap) ? lists.indexOf(null) + 1 : 0
  const gaps = [
    unknownTurn > 0 && `The run does not show what was retrieved in turn ${unknownTurn}`,
    turns.some(({ fromSpans }) => fromSpans?.toolCalls?.seen?.length) && 'Its spans do not show every tool result',
    hasResults && turns.some(({ toolCalls }) => !toolCalls) && "The run does not show every turn's tool results",
    results.some(wasCut) && "The run does not show all of a tool's result, which was too long to keep",
  ]
  const sources = [
    context !== undefined && `the column "${named ?? 'context'}"`,
    documents && pluralize(documents.length, 'retrieved document'),
    hasResults && pluralize(results.length, 'tool result'),
  ]
  return {
    context,
    documents,
    hasResults,
    sources: sources.filter((source) => typeof source === 'string'),
    gap: gaps.find((gap) => gap !== false),
  }
}

/** Support that was found stands whatever else is unknown. A lack of it does not. */
export function citeEvidence(score: Score, { sources, gap }: Evidence): Score {
  if (gap && !score.passed)
    return unscored(`${gap}, which may support the answer. The judge said: ${score.detail ?? ''}`)
  if (sources.length === 0) return score
  return { ...score, detail: `${score.detail ?? ''}\nChecked against ${formatList(sources)}.`.trim() }
}
