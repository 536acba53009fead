import type { Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import { listTurns, type Turn } from '../../agents/transcript.ts'
import { toColumnPlaceholder, unscoredIfMissing, unscored, passOrFail, type Sample, type Scorer } from '../scorer.ts'
import { parseExpectedTools } from '../tool-calls/expected-tools.ts'
import { formatSteps } from '../tool-calls/faults.ts'
import { groupIntoSteps } from '../tool-calls/matching.ts'
import {
  checkBefore,
  checkCount,
  checkExpected,
  checkForbidden,
  findFaultTurn,
  isFault,
  listKnownSteps,
  type SeenSteps,
} from '../tool-calls/rules.ts'

const ADVICE =
  'Have the agent list its calls as `tool_calls`, empty if there are none, or set its tool calls path (`toolCalls`) to their JSONPath.'

/** Among the calls that incomplete spans show, others may be missing anywhere. */
const listSteps = ({ toolCalls, fromSpans }: Turn): SeenSteps =>
  toolCalls
    ? groupIntoSteps(toolCalls)
    : [null, ...groupIntoSteps(fromSpans?.toolCalls?.seen ?? []).flatMap((step) => [step, null])]

function explainUnknown(turns: Turn[]) {
  const index = turns.findIndex(({ toolCalls }) => !toolCalls)
  if (index < 0)
    return "A tool's span does not have the call's whole arguments. Have the instrumentation record them as a JSON object, or leave them out of the metric."
  const where = turns.some(({ toolCalls }) => toolCalls) ? ` in turn ${index + 1}` : ''
  const { gap = '', isFromReply } = turns[index]?.fromSpans?.toolCalls ?? {}
  if (isFromReply) return `The reply${where} may not show every call. ${gap}`
  return `The reply${where} does not show whether a tool was called. ${ADVICE} ${gap}`.trim()
}

function compare(
  metric: Metric<'TOOL_CALL_MATCH'>,
  { transcript, earlierTurns = [] }: Sample,
  listed: ToolCall[] | undefined,
) {
  const { only, forbidden, maxCalls, before = [] } = metric
  const keep = (calls: ToolCall[]) => (only ? calls.filter(({ name }) => only.includes(name)) : calls)
  const turns = listTurns(transcript)
  const all = turns.flatMap(listSteps)
  const unknown = turns
    .flatMap(({ toolCalls, fromSpans }) => (fromSpans?.toolCalls ? (toolCalls ?? fromSpans.toolCalls.seen ?? []) : []))
    .filter((call) => call.arguments === null)
  const kept = only ? all.map((step) => step && keep(step)) : all
  const expected = listed && keep(listed)
  const ofOrder = before.map((pair) => checkBefore(all, pair, earlierTurns.flatMap(listSteps)))
  const ofAll = [!forbidden || checkForbidden(all, forbidden), ...ofOrder]
  const findings = [
    ...ofAll,
    !expected || checkExpected(kept, expected, metric, unknown),
    maxCalls === undefined || checkCount(kept, maxCalls),
  ]
  const faults = findings.filter(isFault)
  if (faults.length === 0) {
    const isKnown = !findings.includes(null) && (turns.some(({ toolCalls }) => toolCalls) || all.some(Boolean))
    if (isKnown) return passOrFail(true, null)
    return unscored(explainUnknown(ofOrder.includes(null) ? [...earlierTurns, ...turns] : turns))
  }
  const shown = listKnownSteps(ofAll.some(isFault) ? all : kept)
  const lines = [
    faults
      .slice(0, 3)
      .map(({ text }) => text)
      .join(' '),
    ...(expected ? [`Expected: ${formatSteps(expected.map((call) => [call]))}`] : []),
    `Called${all.includes(null) ? ', as far as is known' : ''}: ${formatSteps(shown)}`,
  ]
  return { ...passOrFail(false, lines.join('\n')), faultTurn: findFaultTurn(transcript, faults) }
}

export function toolCallMatch(metric: Metric<'TOOL_CALL_MATCH'>): Scorer {
  const needs = metric.column === undefined ? [] : [toColumnPlaceholder(metric.column)]
  const column = needs[0]?.name
  const wantedBy = (lookUp: Lookup) =>
    column === undefined
      ? metric.tools && parseExpectedTools(metric.tools as Json)
      : parseExpectedTools(lookUp(column) ?? [])
  function findProblem(lookUp: Lookup) {
    const wanted = wantedBy(lookUp)
    return typeof wanted === 'string' ? `its "${column}" ${wanted}` : undefined
  }
  return {
    needs,
    observes: ['toolCalls'],
    validateItem: column === undefined ? undefined : findProblem,
    score(sample) {
      const wanted = wantedBy(sample.lookUp)
      if (typeof wanted === 'string') return unscored(`The item's "${column}" ${wanted}.`)
      return unscoredIfMissing(needs, sample) ?? compare(metric, sample, wanted)
    },
  }
}
