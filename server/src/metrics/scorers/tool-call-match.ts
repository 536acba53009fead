import { readToolCalls, type ToolCall } from '../../agents/answer.ts'
import { tryParseJson, type Json } from '../../platform/json.ts'
import { quoteList } from '../../platform/text.ts'
import { jsonDifference } from '../json-difference.ts'
import type { Metric } from '../metric-schema.ts'
import { unscored, verdict, type Scorer } from '../scorer.ts'

const satisfies = (call: ToolCall, wanted: ToolCall) =>
  call.name === wanted.name &&
  (wanted.arguments === null || jsonDifference(call.arguments || {}, wanted.arguments, true) === null)

function firstMissingInOrder(calls: ToolCall[], wanted: ToolCall[]) {
  let next = 0
  for (const call of calls) {
    const due = wanted[next]
    if (due && satisfies(call, due)) next++
  }
  return wanted[next]
}

/** Each expected call needs a call of its own. A loose expectation gives its call up if a stricter one needs it. */
function firstMissing(calls: ToolCall[], wanted: ToolCall[]) {
  const takenBy = new Map<ToolCall, ToolCall>()
  const assign = (expectation: ToolCall, tried: Set<ToolCall>): boolean =>
    calls.some((call) => {
      if (tried.has(call) || !satisfies(call, expectation)) return false
      tried.add(call)
      const holder = takenBy.get(call)
      if (holder && !assign(holder, tried)) return false
      takenBy.set(call, expectation)
      return true
    })
  return wanted.find((expectation) => !assign(expectation, new Set()))
}

/** A cell holds a JSON list, or names with commas between them. */
function toolsIn(cell: Json | undefined) {
  if (typeof cell !== 'string') return readToolCalls(cell)
  return readToolCalls(
    /^\s*[[{]/.test(cell)
      ? tryParseJson(cell)
      : cell
          .split(',')
          .map((name) => name.trim())
          .filter(Boolean),
  )
}

export const toolCallMatch = ({ tools, column, ordered }: Metric<'TOOL_CALL_MATCH'>): Scorer => ({
  needs: column === undefined ? [] : [{ name: column, optional: false }],
  score({ answer, lookUp }) {
    const wanted = toolsIn(column === undefined ? (tools as Json) : lookUp(column))
    if (!wanted) return unscored(`The item's "${column}" is not a list of tools.`)
    const calls = answer.toolCalls ?? []
    const called = calls.length > 0 ? `Called: ${quoteList(calls.map(({ name }) => name))}.` : 'No tool was called.'
    if (wanted.length === 0) return verdict(calls.length === 0, `No call was expected. ${called}`)
    const missing = (ordered ? firstMissingInOrder : firstMissing)(calls, wanted)
    const how = `${missing?.arguments ? ' with the expected arguments' : ''}${ordered ? ' in order' : ''}`
    return verdict(!missing, `"${missing?.name}" was not called${how}. ${called}`)
  },
})
