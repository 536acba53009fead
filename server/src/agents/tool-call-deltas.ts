import { dig, member, textOf, type Json } from '../platform/json.ts'
import { readToolCalls, stringOr } from './answer.ts'

/** Joins the `tool_calls` of each chunk of an OpenAI-style stream, in which the pieces of one call share an `index`. */
export function mergeToolCalls(lists: (Json | undefined)[]) {
  const calls: { index: number; id: string | null; name: string; arguments: string }[] = []
  for (const delta of lists.filter((list) => Array.isArray(list)).flat()) {
    const index = Number(member(delta, 'index') ?? 0)
    const id = stringOr(member(delta, 'id'))
    const name = stringOr(dig(delta, 'function', 'name'))
    let call = calls.findLast((earlier) => earlier.index === index)
    // Some servers give every call the same index, or none, and only a new id tells them apart.
    if (!call || (name && call.name && id !== null && id !== call.id)) {
      calls.push((call = { index, id, name: '', arguments: '' }))
    }
    if (name && name !== call.name) call.name += name
    call.arguments += textOf(dig(delta, 'function', 'arguments') ?? '')
  }
  calls.sort((a, b) => a.index - b.index)
  return calls.length > 0 ? readToolCalls(calls.map((call) => ({ ...call, arguments: call.arguments || '{}' }))) : null
}
