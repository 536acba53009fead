import { formatQuotedList } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { parseTemplate, type Lookup, type Placeholder } from '@broks-forge/sdk/template'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import { parseExpectedTools } from '../expected-tools.ts'
import { jsonDifference } from '../json-difference.ts'
import { unscoredIfMissing, unscored, passOrFail, type Scorer } from '../scorer.ts'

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

const NOT_SHOWN =
  'The reply does not show whether a tool was called. Have the agent list its calls as `tool_calls`, empty if there are none, or set its `toolCalls` to their JSONPath.'

function compare(calls: ToolCall[], wanted: ToolCall[], ordered: boolean) {
  const called =
    calls.length > 0 ? `Called: ${formatQuotedList(calls.map(({ name }) => name))}.` : 'No tool was called.'
  if (wanted.length === 0) return passOrFail(calls.length === 0, `No call was expected. ${called}`)
  const missing = (ordered ? firstMissingInOrder : firstMissing)(calls, wanted)
  const how = `${missing?.arguments ? ' with the expected arguments' : ''}${ordered ? ' in order' : ''}`
  return passOrFail(!missing, `"${missing?.name}" was not called${how}. ${called}`)
}

/** A column is named plainly, or as a template names it: `{{tools?}}` and `tools?` may be blank. */
function toPlaceholder(column: string): Placeholder {
  const [only, more] = parseTemplate(column.startsWith('{{') ? column : `{{${column}}}`)
  const isPlain = typeof only !== 'object' || more !== undefined || !/[?}]$/.test(column)
  return isPlain ? { name: column, optional: false } : only
}

export function toolCallMatch({ tools, column: written, ordered }: Metric<'TOOL_CALL_MATCH'>): Scorer {
  const needs = written === undefined ? [] : [toPlaceholder(written)]
  const column = needs[0]?.name
  const wantedBy = (lookUp: Lookup) =>
    parseExpectedTools(column === undefined ? (tools as Json) : (lookUp(column) ?? []))
  function findProblem(lookUp: Lookup) {
    const wanted = wantedBy(lookUp)
    return typeof wanted === 'string' ? `its "${column}" ${wanted}` : undefined
  }
  return {
    needs,
    validateItem: column === undefined ? undefined : findProblem,
    score(sample) {
      const { transcript, lookUp } = sample
      const wanted = wantedBy(lookUp)
      if (typeof wanted === 'string') return unscored(`The item's "${column}" ${wanted}.`)
      return (
        unscoredIfMissing(needs, sample) ??
        (transcript.toolCalls ? compare(transcript.toolCalls, wanted, ordered) : unscored(NOT_SHOWN))
      )
    },
  }
}
