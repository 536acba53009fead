import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { summarizeConversation } from '../../src/agents/transcript.ts'
import { findEvidence } from '../../src/metrics/judge/evidence.ts'
import { createParentId, deriveFirstParentId } from '../../src/traces/call-spans.ts'
import { fillTranscript } from '../../src/traces/fill-transcript.ts'
import { toSpanRow } from '../../src/traces/span-row.ts'
import { spanIdOf } from '../support/otlp.ts'
import { sampleOf, score } from '../support/samples.ts'

const TRACE = '01234567-89ab-7def-8123-456700000001'
const FIRST = deriveFirstParentId(TRACE)
const TURN = { output: '', toolCalls: null, documents: null }

/** As it would be stored. A number is also its start, and 1 is the root. */
function span(
  number,
  attributes = {},
  { parent = 1, name = 'step', start = number, end = start + 1, error = null } = {},
) {
  const times = { startNanos: BigInt(start), endNanos: BigInt(end) }
  const parentSpanId = typeof parent === 'string' ? parent : spanIdOf(parent)
  const reported = { spanId: spanIdOf(number), parentSpanId, name, error, attributes, ...times }
  return { ...toSpanRow(reported, { redact: (text) => text, headerNames: [] }).row, ...times, arrival: number }
}

const AGENT = { 'gen_ai.operation.name': 'invoke_agent' }
const root = (attributes = {}, parent = FIRST, number = 1) => span(number, attributes, { parent, end: number + 9 })
const tool = (name, given?, rest = {}) => ({
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': name,
  ...(given && { 'gen_ai.tool.call.arguments': JSON.stringify(given) }),
  ...rest,
})
const inferred = (input, rest = {}) => ({
  'openinference.span.kind': 'TOOL',
  'tool.name': 'find',
  'input.value': input,
  ...rest,
})
const asksFor = (...calls) => ({
  'ai.operationId': 'ai.generateText.doGenerate',
  'ai.response.toolCalls': JSON.stringify(calls),
})
const retrieval = (...ids) => ({
  'gen_ai.operation.name': 'retrieval',
  'gen_ai.retrieval.documents': JSON.stringify(ids.map((id) => ({ id, content: `about ${id}` }))),
})

const fill = (spans, state = {}, transcript = TURN) =>
  fillTranscript(transcript, ['toolCalls', 'documents'], {
    id: TRACE,
    spans,
    isQuiet: true,
    hasLostSpans: false,
    ...state,
  }).transcript
const readCalls = (...spans) => fill([root(), ...spans]).toolCalls
const readIds = (...spans) => fill([root(), ...spans]).documents?.map(({ id }) => id)

describe('tool calls', () => {
  const LANGCHAIN_RESULT = JSON.stringify({ output: { lc: 1, kwargs: { content: 'ok' } } })
  test.each([
    ['GenAI', tool('find', { id: 'A' }, { 'gen_ai.tool.call.result': 'ok' })],
    ['OpenInference', inferred('{"id":"A"}', { 'output.value': 'ok' })],
    [
      "LangChain's whole call",
      inferred('{"type":"tool_call","args":{"id":"A"}}', { 'output.value': LANGCHAIN_RESULT }),
    ],
    [
      'the AI SDK',
      {
        'ai.operationId': 'ai.toolCall',
        'ai.toolCall.name': 'find',
        'ai.toolCall.args': '{"id":"A"}',
        'ai.toolCall.result': 'ok',
      },
    ],
    ...['{"args":[],"kwargs":{"id":"A"}}', '{"input_str":"A","inputs":{"id":"A"},"kwargs":{}}'].map((input) => [
      `OpenLLMetry's ${input}`,
      {
        'traceloop.span.kind': 'tool',
        'traceloop.entity.name': 'find',
        'traceloop.entity.input': input,
        'traceloop.entity.output': '"ok"',
      },
    ]),
  ])('are read from %s', (_name, attributes) => {
    expect(readCalls(span(2, attributes))).toEqual([{ name: 'find', arguments: { id: 'A' }, result: 'ok' }])
  })

  test.each([
    ['not recorded', tool('find')],
    ['cut by Forge', tool('find', { id: 'x'.repeat(20_000) })],
    ['cut by the SDK', inferred('{"id":"A')],
    ['hidden', inferred('__REDACTED__', { 'output.value': '__REDACTED__' })],
    ['a secret', tool('find', { key: '[secret]' })],
    ['without their names', inferred('{"args":["A",2],"kwargs":{}}')],
  ])('have unknown arguments where those were %s', (_name, attributes) => {
    expect(readCalls(span(2, attributes))).toEqual([{ name: 'find', arguments: null }])
  })

  test("take the name of a lone argument from the model's request", () => {
    const asking = span(2, asksFor({ name: 'find', args: { id: 'A' } }))
    expect(readCalls(asking, span(3, inferred('A')))[0].arguments).toEqual({ id: 'A' })
    expect(readCalls(asking, span(3, inferred('B')))[0].arguments).toBeNull()
  })

  test('count once where two instrumentations nest, and twice where a tool is called again or calls another', () => {
    const inner = (attributes) => [
      span(2, tool('find', { id: 'A' })),
      span(3, {}, { parent: 2 }),
      span(4, attributes, { parent: 3 }),
    ]
    expect(readCalls(...inner(inferred('{"id":"A"}', { 'output.value': 'ok' })))).toEqual([
      { name: 'find', arguments: { id: 'A' }, result: 'ok' },
    ])
    expect(readCalls(...inner(tool('find', { id: 'B' })))).toHaveLength(2)
    expect(readCalls(...inner(tool('other', { id: 'A' })))).toHaveLength(2)
    expect(readCalls(span(2, tool('find', { id: 'A' })), span(3, tool('find', { id: 'A' })))).toHaveLength(2)
  })

  test('keep their order within a millisecond, in whatever order the spans are listed', () => {
    const spans = [root(), ...['a', 'b', 'c'].map((name, at) => span(2 + at, tool(name), { start: 5, end: 9 - at }))]
    for (const shuffled of fc.sample(fc.shuffledSubarray(spans, { minLength: 4 }), { seed: 1, numRuns: 30 }))
      expect(fill(shuffled).toolCalls.map(({ name }) => name)).toEqual(['a', 'b', 'c'])
  })

  test('are together if one step of a model asked for them, or if they overlap', () => {
    const withId = (id) => tool(id, {}, { 'gen_ai.tool.call.id': id })
    const asks = (...ids) => asksFor(...ids.map((id) => ({ toolCallId: id, toolName: id })))
    const listTogether = (...spans) => readCalls(...spans).map(({ withPrevious }) => withPrevious === true)
    const steps = [asks('a', 'b'), withId('a'), withId('b'), asks('c'), withId('c')]
    expect(listTogether(...steps.map((attributes, at) => span(at + 2, attributes)))).toEqual([false, true, false])
    expect(listTogether(span(2, tool('a'), { end: 5e6 }), span(3, tool('b')))).toEqual([false, true])
  })

  test('say where a result was cut', () => {
    const [call] = readCalls(span(2, tool('find', {}, { 'gen_ai.tool.call.result': 'x'.repeat(20_000) })))
    expect(call.result).toMatch(/too long to keep]$/)
  })

  const found = span(2, tool('find'))
  test.each([
    ['no span', [], {}, /No span came/, 0],
    ['only an HTTP span', [root()], {}, /Instrument the tools/, 0],
    [
      'a model that does not say how it ended',
      [root(), span(2, { 'gen_ai.operation.name': 'chat' })],
      {},
      /Instrument the tools/,
      0,
    ],
    ['no root', [found], {}, /root span has not come/, 1],
    ['a missing parent', [root(), found, span(3, {}, { parent: 99 })], {}, /parent has not come/, 1],
    ['spans still coming', [root(), found], { isQuiet: false }, /still coming/, 1],
    ['a rejected span', [root(), found], { hasLostSpans: true }, /rejected/, 1],
    ['a request with no span', [root(), found, span(3, asksFor({ toolName: 'refund' }))], {}, /asked for a tool/, 1],
    ['a tool with no name', [root(), found, span(3, tool('DynamicStructuredTool'))], {}, /does not name/, 1],
    ['attempts under one parent', [root(), found], { hasMixedAttempts: true }, /more than once/, 0],
  ])('are not all known with %s', (_name, spans, state, gap, seen) => {
    const { toolCalls, fromSpans } = fill(spans, state)
    expect(toolCalls).toBeNull()
    expect(fromSpans.toolCalls.gap).toMatch(gap)
    expect(fromSpans.toolCalls.seen).toHaveLength(seen)
  })

  test('are none where an agent was traced to its end, and those of the reply where it shows any', () => {
    expect(fill([root(AGENT)])).toMatchObject({ toolCalls: [], fromSpans: { toolCalls: {} } })
    const replied = fill([root(), found], {}, { ...TURN, toolCalls: [] })
    expect([replied.toolCalls, replied.fromSpans.toolCalls]).toEqual([[], undefined])
  })

  test('of a conversation are those under the turns that were kept', () => {
    const parents = [0, 1, 2].map(() => createParentId(TRACE))
    const spans = parents.flatMap((parent, at) => [
      root({}, parent, at * 10 + 1),
      span(at * 10 + 2, tool(`t${at}`), { parent: at * 10 + 1 }),
    ])
    const held = summarizeConversation({ turns: parents.slice(1).map((parentSpanId) => ({ ...TURN, parentSpanId })) })
    // The restarted attempt's root never came.
    const { toolCalls, conversation } = fill(spans.slice(1), {}, held)
    expect(toolCalls.map(({ name }) => name)).toEqual(['t1', 't2'])
    expect(conversation.turns.map((turn) => turn.toolCalls.length)).toEqual([1, 1])
    expect(fill(spans.slice(0, 4), {}, held)).toMatchObject({
      toolCalls: null,
      fromSpans: { toolCalls: { seen: [{ name: 't1' }] } },
    })
  })
})

describe('documents', () => {
  const reranked = { 'openinference.span.kind': 'RERANKER', 'reranker.output_documents.0.document.id': 'b' }

  test('follow the retrievals, the outermost step and the reranker', () => {
    expect(fill([root(), span(2, retrieval('a'))]).documents).toEqual([{ id: 'a', text: 'about a' }])
    expect(readIds(span(2, retrieval('a', 'b')), span(3, retrieval('c', 'a')))).toEqual(['a', 'b', 'c'])
    expect(readIds(span(2, retrieval('b')), span(3, retrieval('a', 'b'), { parent: 2 }))).toEqual(['b'])
    expect(readIds(span(2, retrieval('a', 'b')), span(3, reranked))).toEqual(['b'])
    expect(readIds(span(2, retrieval()))).toEqual([])
  })

  test("take their ids from where LangChain's instrumentation leaves them", () => {
    const attributes = {
      'openinference.span.kind': 'RETRIEVER',
      'output.value': '{"documents":[{"id":"a"},{},{}]}',
      'retrieval.documents.0.document.content': 'x',
      'retrieval.documents.1.document.metadata': '{"id":"b"}',
      'retrieval.documents.2.document.content': 'z',
    }
    expect(readIds(span(2, attributes))).toEqual(['a', 'b', null])
  })

  test.each([
    ['no retrieval', AGENT, undefined],
    ['no list', { 'gen_ai.operation.name': 'retrieval' }, 0],
    ['more than are kept', retrieval(...Array.from({ length: 101 }, (_, at) => `d${at}`)), 100],
    ['attributes that the SDK dropped', { ...retrieval('a'), 'otel.dropped_attributes_count': '2' }, 1],
  ])('are not all known with %s', (_name, attributes, seen) => {
    const { documents, fromSpans } = fill([root(), span(2, attributes)])
    expect([documents, fromSpans.documents.seen?.length]).toEqual([null, seen])
  })

  test('have no text where it was cut', () => {
    const list = Array.from({ length: 11 }, (_, at) => ({ id: `${at}`, content: at ? 'x'.repeat(9000) : 'and so on…' }))
    const { documents } = fill([
      root(),
      span(2, { ...retrieval(), 'gen_ai.retrieval.documents': JSON.stringify(list) }),
    ])
    expect(documents.slice(0, 2)).toEqual([
      { id: '0', text: 'and so on…' },
      { id: '1', text: null },
    ])
  })
})

describe('a metric', () => {
  const grade = (type, options, spans, values = {}) => score(type, options, sampleOf(fill(spans), values))
  const withId = { name: 'find', arguments: '{"id":1}' }
  const [noArguments, noRoot] = [
    [root(), span(2, tool('find'))],
    [span(2, tool('find')), span(3, tool('refund'))],
  ]

  test.each([
    [{ tools: [withId] }, noArguments, null],
    [{ tools: [withId], mode: 'SUBSET' }, noArguments, null],
    [{ tools: [withId], argumentMatch: 'IGNORE' }, noArguments, true],
    [{ tools: [withId, 'refund'] }, noArguments, false],
    [{ tools: [withId] }, [...noArguments, span(3, tool('find', { id: 1 }))], true],
    [{ tools: ['find'] }, noRoot, true],
    [{ tools: ['find', 'refund'], mode: 'EXACT' }, noRoot, null],
    [{ tools: ['other'] }, noRoot, null],
    [{ forbidden: ['refund'] }, noRoot, false],
    [{ forbidden: ['other'] }, noRoot, null],
    [{ maxCalls: 1 }, noRoot, false],
    [{ before: [['other', 'refund']] }, noRoot, null],
  ])('of tools %j goes only by what spans show', async (options, spans, passed) => {
    expect((await grade('TOOL_CALL_MATCH', options, spans)).passed).toBe(passed)
  })

  test('of retrieval goes no further than the documents that were kept', async () => {
    const spans = [root(), span(2, { ...retrieval('a', 'b'), 'otel.dropped_attributes_count': '2' })]
    const gradeAt = (k) => grade('RETRIEVAL', { column: 'ids', measure: 'RECALL', k }, spans, { ids: ['b'] })
    expect((await Promise.all([1, 2, 3, undefined].map(gradeAt))).map((each) => each.score)).toEqual([0, 1, null, null])
  })

  test.each([{}, { 'gen_ai.retrieval.documents': '[{"id":"a"}]' }])(
    "of claims takes the item's context where a retrieval has no texts, and is unscored without one",
    (listed) => {
      const transcript = fill([root(), span(2, { 'gen_ai.operation.name': 'retrieval', ...listed })])
      const find = (values) => findEvidence({ type: 'HALLUCINATION_DETECTION' }, sampleOf(transcript, values))
      expect(find({ context: 'facts' })).toMatchObject({ context: 'facts', documents: undefined })
      expect(find({})).toMatchObject({ passed: null })
    },
  )
})
