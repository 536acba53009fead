// What can be wrong with a run's tool calls, in words. Root causes read the kind of fault back from them.
import { formatCount, pluralize, truncate } from '@broks-forge/sdk/format'
import { stringifyJson } from '@broks-forge/sdk/json'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import type { Step } from './matching.ts'

const MAX_LISTED = 12
const MAX_ARGUMENTS_LENGTH = 150

const quote = (name: string) => `"${truncate(name, 200)}"`

export const FAULTS = {
  forbidden: (name: string) => `A forbidden tool was called: ${quote(name)}.`,
  missing: (name: string, times: number) => `${quote(name)} was not called${times > 0 ? ' as often as expected' : ''}.`,
  arguments: (name: string, difference: string) =>
    `${quote(name)} was not called with the expected arguments: ${truncate(difference, 200)}.`,
  order: (name: string) => `${quote(name)} was not called in order.`,
  spare: (name: string) => `A call to ${quote(name)} was not expected.`,
  noneExpected: () => 'No call was expected.',
  tooMany: (count: number, most: number) => `It made ${pluralize(count, 'call')}, over ${formatCount(most)}.`,
  tooEarly: (first: string, second: string) => `${quote(second)} was called with no ${quote(first)} before it.`,
}

export function classifyToolFault(detail: string) {
  if (detail.startsWith('A forbidden tool')) return 'FORBIDDEN'
  return /^".*?" was not called( as often as expected)?\./.test(detail) ? 'MISSING' : 'WRONG'
}

const formatCall = ({ name, arguments: given }: ToolCall) =>
  `${truncate(name, 50)}${given === null ? '' : `(${truncate(stringifyJson(given), MAX_ARGUMENTS_LENGTH)})`}`

/** Calls that were made together are joined by a plus. */
export function formatSteps(steps: Step[]) {
  const calls = steps.flatMap((step) => step.map((call, place) => ({ call, joint: place > 0 ? ' + ' : ', ' })))
  const listed = calls.slice(0, MAX_LISTED).map(({ call, joint }, place) => (place > 0 ? joint : '') + formatCall(call))
  const rest = calls.length > MAX_LISTED ? ` and ${formatCount(calls.length - MAX_LISTED)} more` : ''
  return listed.join('') + rest || 'none'
}
