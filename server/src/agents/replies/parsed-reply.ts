// A reply parsed into parts, before one answer is taken from it.
import { getAtPath, getMember, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../platform/network/send.ts'
import type { ModelUsage } from '../../providers/model-client.ts'
import type { StreamEvent } from './stream-events.ts'

export type ToolCall = {
  name: string
  arguments: Json
  /** What the tool gave back. Absent where that is unknown. */
  result?: Json
  /** It was made in one step with the call before it, so neither came first. */
  withPrevious?: true
}

export type ReplyPart =
  /** In a stream, `from` is the event that brought it. */
  | { type: 'text'; text: string; from?: StreamEvent }
  | { type: 'reasoning'; text: string }
  /** Null where a tool was called, but the reply does not say which. */
  | { type: 'tool-call'; call: ToolCall | null; id?: Json | undefined }
  /** With the id or the name of its call, if it has either. */
  | { type: 'tool-result'; id?: Json | undefined; name?: string | null; result: Json | undefined; isApart?: true }
  | { type: 'step-end' }
  /** An image, a sound or a document. */
  | { type: 'file' }
  | { type: 'unknown'; kind: string }
  /** The run ended and said nothing. `state` is an event in which an `output` path might find an answer. */
  | { type: 'no-answer'; state?: StreamEvent }

export interface ParsedReply {
  /** In the order in which the agent gave them. */
  parts: ReplyPart[]
  /** Whether the format lists tool calls, so that no call among the parts means that none was made. */
  showsTools: boolean
  usage: ModelUsage
  finishReason: string | null
}

/** Each reader gives null for a reply in another format, and throws for one of its own that failed or was cut off. */
export interface ReplyFormat {
  name: string
  readDocument?(document: Json): ParsedReply | null
  readStream?(events: StreamEvent[]): ParsedReply | null
}

export const stringOrNull = (value: Json | undefined) => (typeof value === 'string' && value !== '' ? value : null)

export const listOrEmpty = (value: Json | undefined) => (Array.isArray(value) ? value : [])

export const typeField = (value: Json | undefined) => stringOrNull(getMember(value, 'type')) ?? ''

/** The first value found at any of these dotted paths. */
export function firstAt(...paths: string[]) {
  const steps = paths.map((path) => path.split('.'))
  return (value: Json | undefined) => {
    if (value == null) return undefined
    for (const path of steps) {
      const found = getAtPath(value, path)
      if (found != null) return found
    }
    return undefined
  }
}

export const textPart = (text: Json | undefined, from?: StreamEvent): ReplyPart[] =>
  typeof text === 'string' ? [{ type: 'text', text, from }] : []

export const reasoningPart = (text: Json | undefined): ReplyPart[] =>
  typeof text === 'string' ? [{ type: 'reasoning', text }] : []

export const partsOfType = (parts: ReplyPart[], ...types: ReplyPart['type'][]) =>
  parts.filter(({ type }) => types.includes(type))

/** Whether it is something that was said or done, and not a note on a call. */
export const isContent = ({ type }: ReplyPart) => type !== 'tool-result' && type !== 'step-end'

/** Keeps one message apart from the next. */
export const messageBreak = (parts: ReplyPart[]) => (parts.findLast(isContent)?.type === 'text' ? textPart('\n') : [])

export const agentPausedError = (reply: string | undefined) =>
  new UnreadableReply('The agent paused at an interrupt, to wait for a person.', reply)

export const cutOffError = (closing: string, events: StreamEvent[]) =>
  new UnreadableReply(`The stream ended without ${closing}, so the answer may be cut off.`, events.at(-1)?.data)
