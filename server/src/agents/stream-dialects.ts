// Dify and Flowise mix an answer's pieces with events that repeat it or describe it. These keep what counts, under the
// usual keys. A stream from anything else passes unchanged.
import { dig, member, quickParse, stringifyJson, type Json, type JsonObject } from '../platform/json.ts'
import { stringOr } from './answer.ts'
import type { StreamEvent } from './stream-events.ts'

export interface ParsedEvent extends StreamEvent {
  /** Absent unless the data is a JSON object. */
  event: Json | undefined
}

const kindOf = ({ event }: ParsedEvent) => member(event, 'event')

function adding(parsed: ParsedEvent, members: JsonObject): ParsedEvent {
  const event = { ...(parsed.event as JsonObject), ...members }
  return { ...parsed, event, data: stringifyJson(event) }
}

function flowise(events: ParsedEvent[]) {
  const hasText = ({ event }: ParsedEvent) => typeof member(event, 'data') === 'string'
  if (!events.some((parsed) => kindOf(parsed) === 'token' && hasText(parsed))) return events
  return events.flatMap((parsed) => {
    const data = member(parsed.event, 'data') ?? null
    if (kindOf(parsed) === 'token') return adding(parsed, { token: data })
    if (kindOf(parsed) === 'usedTools') return adding(parsed, { usedTools: data })
    // `start` repeats the first token, and `end` says [DONE].
    return hasText(parsed) && kindOf(parsed) !== 'error' ? [] : parsed
  })
}

/** A thought names its tools as `a;b`, and keys their inputs by those names. */
function toolsOfThought(thought: Json | undefined) {
  const given = member(thought, 'tool_input') ?? null
  const inputs = typeof given === 'string' ? (quickParse(given) ?? given) : given
  const names = stringOr(member(thought, 'tool'))?.split(';') ?? []
  return names.map((name) => ({ name, arguments: member(inputs, name) ?? inputs }))
}

function dify(events: ParsedEvent[]) {
  const replacedAt = events.findLastIndex((parsed) => kindOf(parsed) === 'message_replace')
  const isAgent = events.some((parsed) => kindOf(parsed) === 'agent_message' && member(parsed.event, 'answer'))
  // A thought is sent again each time it grows.
  const thoughts = new Map(
    events.filter((parsed) => kindOf(parsed) === 'agent_thought').map((parsed) => [member(parsed.event, 'id'), parsed]),
  )
  return events.flatMap((parsed, index) => {
    const { event } = parsed
    switch (kindOf(parsed)) {
      case 'message':
        // An agent's closing message repeats its whole answer.
        return isAgent || index < replacedAt ? [] : parsed
      case 'agent_message':
      case 'message_replace':
        return index < replacedAt ? [] : parsed
      case 'agent_thought':
        return thoughts.get(member(event, 'id')) === parsed ? adding(parsed, { tool_calls: toolsOfThought(event) }) : []
      case 'text_chunk':
        return adding(parsed, { token: dig(event, 'data', 'text') ?? null })
      case 'workflow_finished':
        return dig(event, 'data', 'status') === 'failed' ? { ...parsed, name: 'error' } : parsed
      default:
        return parsed
    }
  })
}

/** By its `type` or name, as in `reasoning-delta`, `TOOL_CALL_ARGS` or `response.output_text.done`. */
const PURPOSES = [
  ['error', /^(error|run_error|response\.failed)$/i],
  ['aside', /^(response\.)?(tool|function_call|status$|reasoning.*\.done$)/i],
  ['reasoning', /^(response\.)?(reasoning|thinking)/i],
  ['closing', /^(done|end|final|complete|result)/i],
] as const

/** What an event's text is for. Most events do not say, and theirs is a piece of the answer. */
export function purposeOf({ name, event }: ParsedEvent) {
  if (member(event, 'error')) return 'error'
  const kinds = [name, member(event, 'event'), member(event, 'type')].filter((kind) => typeof kind === 'string')
  const stated = PURPOSES.find(([, pattern]) => kinds.some((kind) => pattern.test(kind)))?.[0]
  return stated ?? (member(event, 'done') === true ? 'closing' : 'answer')
}

/** The events before [DONE], parsed. */
export function answerEvents(events: StreamEvent[]): ParsedEvent[] {
  const end = events.findIndex(({ data }) => data.trim() === '[DONE]')
  const parsed = (end < 0 ? events : events.slice(0, end)).map(({ name, data, atMs }) => ({
    name,
    data,
    atMs,
    event: /^\s*\{/.test(data) ? quickParse(data) : undefined,
  }))
  return parsed.some(kindOf) ? dify(flowise(parsed)) : parsed
}
