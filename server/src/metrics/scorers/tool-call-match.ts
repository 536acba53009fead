import type { Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import type { Transcript } from '../../agents/transcript.ts'
import { toColumnPlaceholder, unscoredIfMissing, unscored, passOrFail, type Scorer } from '../scorer.ts'
import { parseExpectedTools } from '../tool-calls/expected-tools.ts'
import { formatSteps } from '../tool-calls/faults.ts'
import { groupIntoSteps } from '../tool-calls/matching.ts'
import {
  checkBefore,
  checkCount,
  checkExpected,
  checkForbidden,
  listKnownSteps,
  type SeenSteps,
} from '../tool-calls/rules.ts'

const ADVICE =
  'Have the agent list its calls as `tool_calls`, empty if there are none, or set its `toolCalls` to their JSONPath.'

/** The calls of each turn, or of all turns as one where those are known. */
const listCallsByTurn = ({ toolCalls, conversation }: Transcript) =>
  toolCalls || !conversation ? [toolCalls] : conversation.turns.map((turn) => turn.toolCalls)

function compare(metric: Metric<'TOOL_CALL_MATCH'>, turns: (ToolCall[] | null)[], listed: ToolCall[] | undefined) {
  const { only, forbidden, maxCalls, before = [] } = metric
  const keep = (calls: ToolCall[]) => (only ? calls.filter(({ name }) => only.includes(name)) : calls)
  const all = turns.flatMap((calls): SeenSteps => (calls ? groupIntoSteps(calls) : [null]))
  const kept = only ? all.map((step) => step && keep(step)) : all
  const expected = listed && keep(listed)
  const ofAll = [!forbidden || checkForbidden(all, forbidden), ...before.map((pair) => checkBefore(all, pair))]
  const findings = [
    ...ofAll,
    !expected || checkExpected(kept, expected, metric),
    maxCalls === undefined || checkCount(kept, maxCalls),
  ]
  const faults = findings.filter((finding) => typeof finding === 'string')
  if (faults.length === 0) {
    if (!findings.includes(null)) return passOrFail(true, null)
    return unscored(`The reply in turn ${turns.indexOf(null) + 1} does not show whether a tool was called. ${ADVICE}`)
  }
  const shown = listKnownSteps(ofAll.some((finding) => typeof finding === 'string') ? all : kept)
  const lines = [
    faults.slice(0, 3).join(' '),
    ...(expected ? [`Expected: ${formatSteps(expected.map((call) => [call]))}`] : []),
    `Called${all.includes(null) ? ', as far as is known' : ''}: ${formatSteps(shown)}`,
  ]
  return passOrFail(false, lines.join('\n'))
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
    validateItem: column === undefined ? undefined : findProblem,
    score(sample) {
      const wanted = wantedBy(sample.lookUp)
      if (typeof wanted === 'string') return unscored(`The item's "${column}" ${wanted}.`)
      const turns = listCallsByTurn(sample.transcript)
      return (
        unscoredIfMissing(needs, sample) ??
        (turns.some(Boolean)
          ? compare(metric, turns, wanted)
          : unscored(`The reply does not show whether a tool was called. ${ADVICE}`))
      )
    },
  }
}
