// What each option of TOOL_CALL_MATCH asks of a run's calls, of which some may be unknown.
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import type { Transcript } from '../../agents/transcript.ts'
import { jsonDifference } from '../json-difference.ts'
import { FAULTS } from './faults.ts'
import { findMissingInOrder, findSpareInOrder, matchInAnyOrder, type Fits, type Step } from './matching.ts'

type Options = Metric<'TOOL_CALL_MATCH'>

/** Null stands for a turn that does not show its calls. */
export type SeenSteps = (Step | null)[]

/** How a rule was broken, and by which call. One that was never made has none. */
export interface Fault {
  text: string
  call?: ToolCall | undefined
}

/** Null is where the calls that are not known would decide. */
export type Finding = true | Fault | null

export const isFault = (finding: Finding) => finding !== true && finding !== null

/** The first turn of a conversation with a call that is at fault, from 1. */
export function findFaultTurn({ conversation }: Transcript, faults: Fault[]) {
  const index = (conversation?.turns ?? []).findIndex(({ toolCalls, fromSpans }) =>
    (toolCalls ?? fromSpans?.toolCalls?.seen)?.some((made) => faults.some(({ call }) => call === made)),
  )
  return index < 0 ? undefined : index + 1
}

export const listKnownSteps = (seen: SeenSteps) => seen.filter((step) => step !== null)

/** For a rule that a further call could break. */
const holdsSoFar = (seen: SeenSteps) => (seen.includes(null) ? null : true)

export function checkForbidden(seen: SeenSteps, forbidden: string[]): Finding {
  const call = seen.flat().find((each) => each && forbidden.includes(each.name))
  return call ? { text: FAULTS.forbidden(call.name), call } : holdsSoFar(seen)
}

export function checkCount(seen: SeenSteps, most: number): Finding {
  const calls = listKnownSteps(seen).flat()
  return calls.length > most ? { text: FAULTS.tooMany(calls.length, most), call: calls[most] } : holdsSoFar(seen)
}

/** A call in the same step as the first has not waited for it. `earlier` steps can meet the rule, and cannot break it. */
export function checkBefore(seen: SeenSteps, [first = '', second = '']: string[], earlier: SeenSteps): Finding {
  if (earlier.some((step) => step?.some(({ name }) => name === first))) return true
  for (const step of seen) {
    if (!step) return null
    const call = step.find(({ name }) => name === second)
    if (call) return earlier.includes(null) ? null : { text: FAULTS.tooEarly(first, second), call }
    if (step.some(({ name }) => name === first)) break
  }
  return true
}

/** An expectation that gives no arguments takes any. */
const findArgumentDifference = ({ argumentMatch }: Options, call: ToolCall, expected: ToolCall) =>
  expected.arguments === null || argumentMatch === 'IGNORE'
    ? null
    : jsonDifference(call.arguments || {}, expected.arguments, argumentMatch !== 'EXACT')

/** The arguments of the `unknown` calls may be any, so a finding stands only if it does whether they fit or not. */
export function checkExpected(
  seen: SeenSteps,
  expected: ToolCall[],
  options: Options,
  unknown: ToolCall[] = [],
): Finding {
  const fitting =
    (doUnknownFit: boolean): Fits =>
    (call, wanted) =>
      call.name === wanted.name &&
      (unknown.includes(call)
        ? doUnknownFit || wanted.arguments === null || options.argumentMatch === 'IGNORE'
        : !findArgumentDifference(options, call, wanted))
  const hopeful = matchExpected(seen, expected, options, fitting(true))
  if (hopeful !== true || unknown.length === 0) return hopeful
  return matchExpected(seen, expected, options, fitting(false)) === true ? true : null
}

function matchExpected(seen: SeenSteps, expected: ToolCall[], options: Options, fits: Fits): Finding {
  const { mode, ordered } = options
  const calls = listKnownSteps(seen).flat()
  const isWhole = !seen.includes(null)
  const needsAll = mode !== 'SUBSET'
  const allowsOthers = mode ? mode === 'SUPERSET' : expected.length > 0
  const { missing, spare } = matchInAnyOrder(calls, expected, fits)

  if (missing && needsAll && isWhole) {
    const named = calls.filter(({ name }) => name === missing.name)
    const others = expected.filter((wanted) => wanted !== missing)
    const nearest = matchInAnyOrder(named, others, fits).spare
    const difference = nearest && findArgumentDifference(options, nearest, missing)
    return difference
      ? { text: FAULTS.arguments(missing.name, difference), call: nearest }
      : { text: FAULTS.missing(missing.name, named.length) }
  }
  if (spare && !allowsOthers)
    return { text: expected.length > 0 ? FAULTS.spare(spare.name) : FAULTS.noneExpected(), call: spare }
  if (ordered || mode === 'EXACT') {
    // With no mode, the order is that of the reply's list.
    const steps = mode ? listKnownSteps(seen) : calls.map((call) => [call])
    const misplaced = (allowsOthers ? findMissingInOrder : findSpareInOrder)(steps, expected, fits)
    if (misplaced) {
      // An expectation that is left over was met too early.
      const call = allowsOthers ? calls.findLast((each) => fits(each, misplaced)) : misplaced
      return isWhole || !allowsOthers ? { text: FAULTS.order(misplaced.name), call } : null
    }
  }
  return isWhole || (allowsOthers && !missing) ? true : null
}
