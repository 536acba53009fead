// The tool calls that one call's spans show.
import { dig, getMember, isJsonObject, tryParseJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { listOrEmpty, stringOrNull, type ToolCall } from '../agents/replies/parsed-reply.ts'
import { CUT_MARK, limitResults } from '../agents/replies/tool-results.ts'
import { isTooDeep } from '../datasets/limits.ts'
import { SECRET_MASK } from '../platform/secrets/redact.ts'
import { compareByStart, indexDescendants } from './call-spans.ts'
import {
  classifySpan,
  FINISH_REASONS,
  HIDDEN,
  interpretSpan,
  requestsTool,
  unflatten,
  type Attributes,
} from './conventions.ts'
import { createCutCheck } from './span-row.ts'
import type { StoredSpan } from './store.ts'

/** OpenLLMetry for LangChain JS gives a tool's class in place of its name. */
const CLASS_NAMES = ['DynamicStructuredTool', 'DynamicTool', 'unknown']
/** An SDK that starts spans on whole milliseconds can make two that ran in turn overlap by up to this. */
const CLOCK_ERROR_NANOS = 1_000_000n
const SIGNATURE_KEYS = ['args', 'kwargs', 'sanitize_inputs_outputs']

/** A model's request for a tool. */
type Request = { id: string | null; name: string | null; arguments?: JsonObject | undefined; step?: number }

const parseObject = (value: Json | undefined) => {
  const parsed = typeof value === 'string' ? tryParseJson(value) : value
  return isJsonObject(parsed) ? parsed : undefined
}

/** Some instrumentations record the function's whole signature, or LangChain's whole call. */
function unwrapArguments(given: JsonObject): JsonObject | undefined {
  if (given.type === 'tool_call' && 'args' in given) return parseObject(given.args)
  if ('input_str' in given && 'kwargs' in given) return parseObject(given.inputs ?? given.input_str)
  const isSignature =
    Object.keys(given).every((key) => SIGNATURE_KEYS.includes(key)) &&
    (isJsonObject(given.kwargs) || Array.isArray(given.args))
  if (!isSignature) return given
  const [positional, named] = [listOrEmpty(given.args), parseObject(given.kwargs) ?? {}]
  if (positional.length === 0) return named
  return positional.length === 1 && Object.keys(named).length === 0 ? parseObject(positional[0]) : undefined
}

/** Only a whole JSON object is known. Anything else was hidden, cut short, or recorded without its names. */
function parseArguments(input: string | null, attributes: Attributes) {
  const given = input === null || input.includes(SECRET_MASK) ? undefined : parseObject(input)
  if (!given || isTooDeep(given)) return undefined
  return 'gen_ai.tool.call.arguments' in attributes || 'ai.toolCall.args' in attributes ? given : unwrapArguments(given)
}

function parseResult(output: string | null, attributes: Attributes) {
  if (output === null || output === HIDDEN) return undefined
  if (createCutCheck(Object.values(attributes))(output)) return output.slice(0, -1) + CUT_MARK
  const parsed = tryParseJson(output)
  if (parsed === undefined || isTooDeep(parsed)) return output
  // LangChain wraps a result in a message.
  const message = getMember(parsed, 'output') ?? parsed
  return (getMember(message, 'lc') === undefined ? undefined : dig(message, 'kwargs', 'content')) ?? parsed
}

/** OpenInference for LangChain records a lone text argument without its name, which the model's request has. */
const findLoneArgument = (requests: Request[], name: string, input: string | null) =>
  requests.find((request) => {
    const values = Object.values(request.arguments ?? {})
    return request.name === name && values.length === 1 && values[0] === input && !input?.includes(SECRET_MASK)
  })?.arguments

function readToolSpan(span: StoredSpan, requests: Request[]) {
  const { attributes } = span
  const { subject, input, output } = interpretSpan(span.name, attributes)
  const name = subject ?? span.name.replace(/^execute_tool ?|^ai\.toolCall$/, '')
  return {
    span,
    id:
      attributes['gen_ai.tool.call.id'] ??
      attributes['ai.toolCall.id'] ??
      attributes['tool_call.id'] ??
      stringOrNull(dig(tryParseJson(output ?? ''), 'output', 'kwargs', 'tool_call_id')) ??
      undefined,
    name: name === '' || CLASS_NAMES.includes(name) ? undefined : name,
    arguments:
      (input === null ? undefined : findLoneArgument(requests, name, input)) ?? parseArguments(input, attributes),
    result: span.error === null ? parseResult(output, attributes) : { error: span.error },
  }
}

type ToolSpan = ReturnType<typeof readToolSpan>

const mayBeEqual = (a: string | undefined, b: string | undefined) => a === undefined || b === undefined || a === b

/** Two instrumentations of one call nest, or share its id. A tool that calls itself has other arguments. */
function isSameCall(a: ToolSpan, b: ToolSpan, isNested: boolean) {
  if (!mayBeEqual(a.name, b.name) || !mayBeEqual(a.id, b.id)) return false
  if (a.id !== undefined && a.id === b.id)
    return isNested || (a.span.startNanos < b.span.endNanos && b.span.startNanos < a.span.endNanos && !isAlike(a, b))
  const shared = Object.keys(a.arguments ?? {}).filter((key) => b.arguments && key in b.arguments)
  return isNested && shared.every((key) => JSON.stringify(a.arguments?.[key]) === JSON.stringify(b.arguments?.[key]))
}

/** One instrumentation reports a call once, even where a model gives two calls one id. */
const isAlike = (a: ToolSpan, b: ToolSpan) => a.span.name === b.span.name

const REQUESTED_CALL =
  /^llm\.output_messages\.0\.message\.tool_calls\.(\d+)\.tool_call\.(id|function\.name|function\.arguments)$/
const LEGACY_REQUESTED_CALL = /^gen_ai\.completion\.0\.tool_calls\.(\d+)\.(id|name)$/

/** The calls that a model's span asks for, as far as it recorded them. */
function listRequests(attributes: Attributes): Request[] {
  const parseList = (key: string) => listOrEmpty(tryParseJson(attributes[key] ?? ''))
  const lists: Json[][] = [
    parseList('ai.response.toolCalls'),
    parseList('gen_ai.output.messages')
      .flatMap((message) => listOrEmpty(getMember(message, 'parts')))
      .filter((part) => getMember(part, 'type') === 'tool_call'),
    unflatten(attributes, REQUESTED_CALL),
    unflatten(attributes, LEGACY_REQUESTED_CALL),
    listOrEmpty(
      dig(tryParseJson(attributes['output.value'] ?? ''), 'generations', 0, 0, 'message', 'kwargs', 'tool_calls'),
    ),
  ]
  return (lists.find(({ length }) => length > 0) ?? []).map((call) => ({
    id: stringOrNull(getMember(call, 'toolCallId') ?? getMember(call, 'id')),
    name: stringOrNull(getMember(call, 'toolName') ?? getMember(call, 'name') ?? getMember(call, 'function.name')),
    arguments: parseObject(getMember(call, 'args') ?? getMember(call, 'function.arguments')),
  }))
}

const selectKind = (spans: readonly StoredSpan[], kind: string) =>
  spans.filter(({ name, attributes }) => classifySpan(name, attributes) === kind)

/** Whether a tool call would have left a mark: a span of its own, or a model's request for it. */
export function tracesTools(spans: readonly StoredSpan[]) {
  if (selectKind(spans, 'TOOL').length + selectKind(spans, 'AGENT').length > 0) return true
  const models = selectKind(spans, 'MODEL')
  const showsEnding = ({ attributes }: StoredSpan) =>
    Object.keys(attributes).some((key) => FINISH_REASONS.includes(key) || key.startsWith('llm.output_messages.'))
  return models.length > 0 && models.every(showsEnding)
}

function mergeToolSpans(spans: readonly StoredSpan[], requests: Request[]) {
  const listUnder = indexDescendants(spans)
  const tools = selectKind(spans, 'TOOL')
    .map((span) => ({ ...readToolSpan(span, requests), inside: new Set(listUnder(span.spanId)) }))
    .sort((a, b) => b.inside.size - a.inside.size)
  const calls: typeof tools = []
  for (const tool of tools) {
    const same = calls.find((call) => isSameCall(call, tool, call.inside.has(tool.span)))
    if (!same) calls.push(tool)
    else {
      same.id ??= tool.id
      same.name ??= tool.name
      same.arguments ??= tool.arguments
      if (same.result === undefined) same.result = tool.result
    }
  }
  return calls
}

/** In the order in which they began. `lacks` is what shows that there were others. */
export function readSpanToolCalls(spans: readonly StoredSpan[]) {
  const listUnder = indexDescendants(spans)
  const asking = selectKind(spans, 'MODEL').filter(
    ({ attributes }) => requestsTool(attributes) || listRequests(attributes).length > 0,
  )
  const repeated = new Set(asking.flatMap(({ spanId }) => listUnder(spanId)))
  const requests = asking
    .filter((span) => !repeated.has(span))
    .sort(compareByStart)
    .flatMap(({ attributes }, step): Request[] => {
      const listed = listRequests(attributes)
      return listed.length > 0 ? listed.map((request) => ({ ...request, step })) : [{ id: null, name: null }]
    })
  const findRequest = (tool: ToolSpan) => requests.findIndex(({ id }) => id === tool.id)
  const tools = mergeToolSpans(spans, requests).sort(
    (a, b) =>
      Number(a.span.startNanos - b.span.startNanos) ||
      findRequest(a) - findRequest(b) ||
      compareByStart(a.span, b.span),
  )
  /** Some models number their calls anew in each step, and such an id says nothing. */
  function findStep(tool: ToolSpan) {
    const asked = requests.filter(({ id, name }) => id === tool.id && name === tool.name)
    return asked.length === 1 ? asked[0]?.step : undefined
  }
  function areTogether(first: (typeof tools)[number], second: ToolSpan) {
    const steps = [findStep(first), findStep(second)]
    if (!steps.includes(undefined)) return steps[0] === steps[1]
    return !first.inside.has(second.span) && first.span.endNanos - second.span.startNanos > CLOCK_ERROR_NANOS
  }
  const calls = tools.flatMap((tool, index): ToolCall[] => {
    const { name, arguments: given = null, result } = tool
    const previous = tools[index - 1]
    const isTogether = previous && areTogether(previous, tool)
    if (name === undefined) return []
    return [
      { name, arguments: given, ...(result !== undefined && { result }), ...(isTogether && { withPrevious: true }) },
    ]
  })
  // Two instrumentations of one model repeat a request, with its id.
  const distinct = requests.filter(
    ({ id, name }, index) =>
      id === null || index === requests.findIndex((each) => each.id === id && each.name === name),
  )
  const count = (list: { name: string | null }[], name: string | null) =>
    list.filter((each) => name === null || each.name === name).length
  const lacksOne = distinct.some(({ name }) => count(calls, name) < count(distinct, name))
  return {
    calls: limitResults(calls),
    lacks: calls.length < tools.length ? ('NAME' as const) : lacksOne ? ('TOOL_SPAN' as const) : null,
  }
}
