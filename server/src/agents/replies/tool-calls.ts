// Tool calls, in the shapes that agents report them and that datasets list them.
import { getMember, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { firstAt, isContent, listOrEmpty, stringOrNull, type ReplyPart, type ToolCall } from './parsed-reply.ts'
import { collectCalls, readCallId } from './tool-results.ts'

export const NAME_KEYS = ['name', 'tool', 'toolName', 'tool_name']
export const ARGUMENT_KEYS = [
  'arguments',
  'args',
  'input',
  'toolInput',
  'tool_input',
  'parameters',
  'params',
  'kwargs',
  'input_parameters',
  'inputParameters',
]

/** OpenAI wraps a call in `function` or `custom`. */
export const unwrapCall = (call: Json | undefined) => getMember(call, 'function') ?? getMember(call, 'custom') ?? call

const NAME = firstAt(...NAME_KEYS)
const ARGUMENTS = firstAt(...ARGUMENT_KEYS)
const RESULT = firstAt(
  'result',
  'output',
  'toolOutput',
  'tool_output',
  'observation',
  'results',
  'outputs',
  'errorText',
)

const parseArguments = (given: Json) => (typeof given === 'string' ? (tryParseJson(given) ?? given) : given)

export const createToolCall = (name: Json | undefined, given: Json | undefined): ToolCall | null =>
  typeof name === 'string' && name !== '' ? { name, arguments: parseArguments(given ?? null) } : null

/** Adds the result that a call's own entry holds, if it does. */
export function withOwnResult(call: ToolCall | null, entry: Json | undefined) {
  const result = RESULT(entry)
  return call && result !== undefined ? { ...call, result } : call
}

export function readToolCall(given: Json | undefined) {
  const call = unwrapCall(given)
  const read = createToolCall(typeof call === 'string' ? call : NAME(call), ARGUMENTS(call) ?? ARGUMENTS(given))
  return withOwnResult(call === given ? read : withOwnResult(read, call), given)
}

/** Takes a list of names or of calls in any of the usual shapes, or a list for each step. Null for anything else. */
export function readToolCalls(list: Json | undefined, results: ReplyPart[] = []): ToolCall[] | null {
  if (list == null) return null
  const parts = callParts(list)
  return parts.every((part) => part.type === 'tool-call' && part.call) ? collectCalls([...parts, ...results]) : null
}

export const callPart = (call: ToolCall | null, id?: Json): ReplyPart => ({ type: 'tool-call', call, id })

/** Marks a call that was made and that the reply does not show, so the list of calls is incomplete. */
export const UNSEEN_CALL = callPart(null)

export const callParts = (list: Json | undefined) =>
  [list ?? []].flat(2).map((call) => callPart(readToolCall(call), readCallId(call)))

/** The calls among `listed` that `parts` do not already show, with what is noted of them. */
export function callsNotShown(parts: ReplyPart[], listed: ReplyPart[]) {
  const shown = new Set(parts.map((part) => part.type === 'tool-call' && part.call?.name))
  return listed.filter((part) => !isContent(part) || (part.type === 'tool-call' && !shown.has(part.call?.name)))
}

/** A call whose name and arguments arrive in pieces. Its part takes its place in the reply at the first of them. */
export class StreamedCall {
  id: Json | undefined
  name = ''
  text = ''
  /** Arguments that came whole. They count where no piece does. */
  whole: Json | undefined
  readonly type = 'tool-call'

  get call() {
    return createToolCall(this.name, this.text || (this.whole ?? {}))
  }
}

/** Gives the call with an id, which it adds to `parts` when it is first asked for. */
export function createCallCollector(parts: ReplyPart[]) {
  const calls = new Map<Json | undefined, StreamedCall>()
  return (id: Json | undefined, name?: Json) => {
    let call = calls.get(id)
    if (!call) {
      calls.set(id, (call = new StreamedCall()))
      call.id = id
      parts.push(call)
    }
    call.name ||= stringOrNull(name) ?? ''
    return call
  }
}

/** Takes the `tool_calls` of each chunk of an OpenAI-style stream, in which the pieces of one call share an `index`. */
export function createIndexedCallCollector(parts: ReplyPart[]) {
  const callWith = createCallCollector(parts)
  const ids = new Map<number, string>()
  return (deltas: Json | undefined) => {
    for (const delta of listOrEmpty(deltas)) {
      const index = Number(getMember(delta, 'index') ?? 0)
      const piece = unwrapCall(delta)
      const name = stringOrNull(getMember(piece, 'name'))
      // Some servers give every call the same index, or none, and only a new id tells them apart.
      const id = stringOrNull(getMember(delta, 'id'))
      if (!ids.has(index) || (name && id && callWith(ids.get(index)).name)) ids.set(index, `${index} ${id}`)
      const call = callWith(ids.get(index))
      if (id) call.id = id
      if (name && name !== call.name) call.name += name
      call.text += jsonToText(ARGUMENTS(piece) ?? '')
    }
  }
}
