// What tools gave back, and which calls were made together. Both follow from where a reply has its results.
import { getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import { isTooDeep } from '../../datasets/limits.ts'
import { firstAt, isContent, stringOrNull, typeField, type ReplyPart, type ToolCall } from './parsed-reply.ts'

const MAX_RESULT_LENGTH = 50_000
const MAX_LENGTH_IN_REPLY = 500_000
export const CUT_MARK = '… [the rest was too long to keep]'

const CALL_ID = firstAt('call_id', 'toolCallId', 'tool_call_id', 'tool_use_id', 'toolUseId')
const NAME = firstAt('name', 'toolName', 'tool_name', 'tool')
const RESULT = firstAt('output', 'result', 'content', 'response', 'errorText', 'error')

/** Ends a step of the model's: the calls since the last result or step were made together. */
export const STEP_END: ReplyPart = { type: 'step-end' }

export const readCallId = (call: Json | undefined) => CALL_ID(call) ?? getMember(call, 'id')

/** The AI SDK wraps a result with its type, and others give a text as a list of blocks. */
function unwrapResult(result: Json | undefined) {
  if (/^(error-)?(text|json)$/.test(typeField(result))) return getMember(result, 'value') ?? result
  if (!Array.isArray(result) || result.length === 0) return result
  const texts = result.map((block) => typeField(block) === 'text' && getMember(block, 'text'))
  return texts.every((text) => typeof text === 'string') ? texts.join('\n') : result
}

/** Takes a tool's message, block or event. Its own `id` is given where that is its call's. */
export const resultPart = (holder: Json | undefined, id: Json | undefined = CALL_ID(holder)): ReplyPart => ({
  type: 'tool-result',
  id,
  name: stringOrNull(NAME(holder)),
  result: unwrapResult(RESULT(holder)),
})

/** For results that are listed apart from their calls, and so say nothing of their order. */
export const listedApart = (parts: ReplyPart[]) =>
  parts.flatMap((part): ReplyPart | [] => (part.type === 'tool-result' ? { ...part, isApart: true } : []))

/** Finds a result's call: the first unanswered one with its id or, where there are no ids, with its name. */
function createCallFinder(answered: Set<ToolCall>) {
  const queues = new Map<string, { calls: ToolCall[]; next: number }>()
  let hasIds = false
  return {
    add(call: ToolCall, id: Json | undefined) {
      hasIds ||= id != null
      for (const key of [`name ${call.name}`, 'any', ...(id == null ? [] : [`id ${jsonToText(id)}`])]) {
        const queue = queues.get(key) ?? { calls: [], next: 0 }
        queues.set(key, queue)
        queue.calls.push(call)
      }
    },
    find(id: Json | undefined, name: string | null | undefined) {
      const isById = id != null && hasIds
      const queue = queues.get(isById ? `id ${jsonToText(id)}` : name ? `name ${name}` : 'any')
      if (!queue) return undefined
      while (answered.has(queue.calls[queue.next] as ToolCall)) queue.next++
      // A tool may report its progress before its last result.
      return queue.calls[queue.next] ?? (isById ? queue.calls.at(-1) : undefined)
    },
  }
}

/** The calls among the parts, with their results. Calls that all waited for their results at once were made together. */
export function collectCalls(parts: ReplyPart[]): ToolCall[] {
  if (parts.every(isContent)) return parts.flatMap((part) => (part.type === 'tool-call' && part.call) || [])
  const calls: ToolCall[] = []
  const answered = new Set<ToolCall>()
  const finder = createCallFinder(answered)
  const batches: { open: ToolCall[]; isStep: boolean }[] = []
  let open: ToolCall[] = []
  for (const part of parts) {
    if (part.type === 'tool-call' && part.call) {
      const call = { ...part.call }
      calls.push(call)
      open.push(call)
      finder.add(call, part.id)
    } else if (part.type === 'tool-result') {
      const call = finder.find(part.id, part.name)
      if (call) answered.add(call)
      if (call && part.result !== undefined) call.result = part.result
    }
    if (part.type === 'step-end' || (part.type === 'tool-result' && !part.isApart)) {
      batches.push({ open, isStep: part.type === 'step-end' })
      open = []
    }
  }
  for (const batch of batches)
    for (const [place, call] of batch.open.entries()) {
      const previous = batch.open[place - 1]
      if (previous && (batch.isStep || (answered.has(previous) && answered.has(call)))) call.withPrevious = true
    }
  return calls
}

export const wasCut = ({ result }: ToolCall) => typeof result === 'string' && result.endsWith(CUT_MARK)

/** A result is no part of the answer, so one that is too long is cut, and does not make the reply unreadable. */
export function limitResults(calls: ToolCall[]) {
  let left = MAX_LENGTH_IN_REPLY
  return calls.map((call) => {
    if (call.result === undefined) return call
    if (isTooDeep(call.result)) return { ...call, result: CUT_MARK }
    const text = jsonToText(call.result)
    const room = Math.min(MAX_RESULT_LENGTH, left)
    left -= Math.min(room, text.length)
    return text.length <= room ? call : { ...call, result: text.slice(0, room).toWellFormed() + CUT_MARK }
  })
}
