// What Forge takes from an agent's reply, whatever its protocol or format.
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { JsonObject } from '@broks-forge/sdk/json'
import { isTooDeep, MAX_DEPTH } from '../../datasets/limits.ts'
import { UnreadableReply } from '../../platform/network/send.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { isUnfinishedReason, TRUNCATING_REASONS, unfinishedReplyError } from '../../providers/backends/finish-reason.ts'
import type { ReplyPart, ParsedReply, ToolCall } from './parsed-reply.ts'
import { splitReasoning } from './reasoning-tags.ts'
import { UNSEEN_CALL } from './tool-calls.ts'
import { collectCalls, limitResults } from './tool-results.ts'
import type { Usage } from './usage.ts'

/** Spans may give a document no id. */
export type AnswerDocument = { id: string | null; text: string | null }

export interface Answer extends Usage {
  output: string
  reasoning: string | null
  /** Where reasoning was taken out of the text: the text as it came, and the reasoning that came apart. It is not stored. */
  raw?: { text: string; reasoning: string | null }
  /** Null is unknown: the reply does not show whether a tool was called. */
  toolCalls: ToolCall[] | null
  /** What it retrieved, the best first. */
  documents: AnswerDocument[] | null
  /** The values that the agent's settings name. */
  extracted: JsonObject | null
  finishReason: string | null
  firstTokenMs: number | null
  /** The name of the format that it was read in. */
  format?: string
}

const STOPPED_TO_CALL = /^(tool[_-](calls?|use)|function_call)$/i

/** Takes over `usage`. This runs once a call, and spreading the parts into one literal takes ten times as long. */
export function textAnswer(text: string, usage: Usage, rest: Partial<Answer>): Answer {
  const { finishReason = null } = rest
  if (finishReason !== null && isUnfinishedReason(finishReason)) throw unfinishedReplyError(finishReason, text)
  if (rest.toolCalls?.some((call) => isTooDeep(call.arguments)))
    throw new UnreadableReply(`A tool call's arguments are nested over ${MAX_DEPTH} deep.`)
  const { output, reasoning, isOpen } = splitReasoning(text)
  if (isOpen && !TRUNCATING_REASONS.includes(finishReason ?? ''))
    throw new UnreadableReply('The reply stops in the middle of its reasoning, with no answer.', text)
  const raw = reasoning === null ? null : { raw: { text, reasoning: rest.reasoning ?? null } }
  return Object.assign(usage, { finishReason, firstTokenMs: null, documents: null, extracted: null }, rest, {
    ...raw,
    output,
    toolCalls:
      !rest.toolCalls?.length && STOPPED_TO_CALL.test(finishReason ?? '')
        ? null
        : rest.toolCalls
          ? limitResults(rest.toolCalls)
          : null,
    reasoning:
      reasoning && rest.reasoning ? `${rest.reasoning}\n\n${reasoning}` : (reasoning ?? rest.reasoning ?? null),
  })
}

/** The calls that a reply shows. Null if it may have made one that it does not show. */
export function visibleToolCalls({ parts, showsTools }: Pick<ParsedReply, 'parts' | 'showsTools'>) {
  const calls = collectCalls(parts)
  const mayHideOne = !showsTools || parts.some(({ type }) => type === 'tool-call' || type === 'unknown')
  return (calls.length === 0 && mayHideOne) || parts.includes(UNSEEN_CALL) ? null : calls
}

/** Why no answer can be taken from these parts, if that is so. */
export function whyUnreadable(parts: ReplyPart[]) {
  const unknown = new Set(parts.flatMap((part) => (part.type === 'unknown' ? part.kind : [])))
  if (unknown.size > 0) return `The reply has a part that Forge cannot read: ${formatQuotedList([...unknown])}.`
  const hasFile = parts.some(({ type }) => type === 'file')
  return hasFile && finalText(parts).trim() === '' ? 'The reply has a file, and no text.' : null
}

/** `text` and `toolCalls` are given where they were found elsewhere than in the parts. */
export function toAnswer(
  reading: ParsedReply & { format?: string },
  text = finalText(reading.parts),
  toolCalls = visibleToolCalls(reading),
): Answer {
  const { parts, usage, finishReason, format } = reading
  return textAnswer(text, usage, {
    format,
    finishReason,
    toolCalls,
    reasoning: parts.map((part) => (part.type === 'reasoning' ? part.text : '')).join('') || null,
    firstTokenMs: parts.flatMap((part) => (part.type === 'text' && part.text && part.from) || [])[0]?.atMs ?? null,
  })
}
