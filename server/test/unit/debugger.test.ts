import fc from 'fast-check'
import { expect, test } from 'vitest'
import { computeExecutionSteps } from '../../src/diagnosis/debugger/execution-graph.ts'
import { computeStages } from '../../src/diagnosis/debugger/stages.ts'
import { computeBusyMs, computeWaterfall } from '../../src/diagnosis/debugger/waterfall.ts'

const RUN = {
  outcome: 'PASSED',
  prompt: 'Say hi',
  output: 'hi',
  toolCalls: null,
  latencyMs: 80,
  httpStatus: 200,
  attempts: 1,
  failedAttempts: [],
  finishReason: null,
  error: null,
  errorClass: null,
  isBareModel: false,
  results: [],
}

const span = (operation, from, to, rest = {}) => ({
  spanId: `${operation} ${from}`,
  parentSpanId: null,
  name: operation,
  startNanos: BigInt(from + 1) * 1_000_000n,
  endNanos: BigInt(to + 1) * 1_000_000n,
  error: null,
  attributes: { 'gen_ai.operation.name': operation },
  documents: [],
  documentCount: null,
  bestScore: null,
  ...rest,
})

const stages = (run, spans = []) => computeStages({ ...RUN, ...run }, computeWaterfall(spans), 0.5)
const errored = (errorClass) => ({ outcome: 'ERRORED', errorClass, error: 'It broke.', output: null })
const result = (passed, type = 'CONTAINS') => ({ results: [{ metric: 'Check', type, passed, detail: null }] })
const TIMEOUT = errored('TIMEOUT')
const after = (cause) => ({ ...TIMEOUT, attempts: 2, failedAttempts: [{ target: 'AGENT', cause, attempts: 1 }] })
const retriever = (more) => span('search', 0, 1, { attributes: { 'openinference.span.kind': 'RETRIEVER', ...more } })
const sdkTool = (name, from, error = null) =>
  span('ai.toolCall', from, from + 1, {
    error,
    attributes: { 'ai.operationId': 'ai.toolCall', 'ai.toolCall.name': name },
  })
const SIGNS = { OK: '+', WARN: '!', ERROR: 'x', SKIPPED: '-', NOT_INSTRUMENTED: '?' }

// In order: prompt, memory, retriever, tools, model, parser, output.
test.each([
  ['a pass', '+???+++', {}],
  ['no prompt', '-???+++', { prompt: null }],
  ['an empty prompt and answer', '!???++!', { prompt: ' ', output: '' }],
  ['a bare model', '+---+++', { isBareModel: true }],
  ['tool calls as the answer', '+??++++', { output: '', toolCalls: '[{"name":"a"}]' }],
  ['a cut answer', '+???!++', { finishReason: 'length' }],
  ['a timeout', '+???x--', errored('TIMEOUT')],
  ["a function's own error", '+????-x', errored('CODE_ERROR')],
  ['a blocked call', '+---x--', errored('BLOCKED')],
  ['an unreadable reply', '+???+x-', errored('UNREADABLE_REPLY')],
  ['a wrong answer', '+???++x', { outcome: 'FAILED', ...result(false) }],
  ['bad JSON', '+???+!x', { outcome: 'FAILED', ...result(false, 'JSON_VALID') }],
  ['a pass with a failed metric', '+???++!', result(false)],
  ['no grade', '+???++!', { outcome: 'UNSCORED', ...result(null) }],
  ['a failed tool', '+??x+++', {}, [span('execute_tool', 0, 1), span('execute_tool', 2, 3, { error: 'No.' })]],
  ['a retried tool', '+??!+++', {}, [span('execute_tool', 0, 1, { error: 'No.' }), span('execute_tool', 2, 3)]],
  [
    'another tool after a failed one',
    '+??x+++',
    {},
    [span('execute_tool', 0, 1, { error: 'No.' }), span('execute_tool', 2, 3, { name: 'other' })],
  ],
  ['an instant failure', '+x??+++', {}, [span('search_memory', 0, 0, { error: 'No.' })]],
  ['no documents', '+?!?+++', {}, [span('retrieval', 0, 1, { documentCount: 0 })]],
  ['low scores', '+?!?+++', {}, [span('retrieval', 0, 1, { documentCount: 2, bestScore: 0.49 })]],
  ['no scores', '+?+?+++', {}, [span('retrieval', 0, 1, { documentCount: 2 })]],
  ['unlisted documents', '+?+?+++', {}, [span('retrieval', 0, 1)]],
  ['a failed call after a good model span', '+???!--', errored('SERVER_ERROR'), [span('chat', 0, 1)]],
  [
    'a 500 from a failed tool',
    '+??x+--',
    errored('SERVER_ERROR'),
    [span('chat', 0, 1), span('execute_tool', 2, 3, { error: 'No.' })],
  ],
  ['a hung tool', '+??x+--', TIMEOUT, [span('chat', 0, 10), span('execute_tool', 10, 500), span('chat', 500, 510)]],
  ['a hung tool and no model', '+??x?--', TIMEOUT, [span('execute_tool', 0, 500)]],
  [
    'a tool that the timeout aborted',
    '+??x+--',
    TIMEOUT,
    [span('chat', 0, 10), span('execute_tool', 10, 78, { error: 'Aborted.' })],
  ],
  ['a hung model', '+??+x--', TIMEOUT, [span('execute_tool', 0, 10), span('chat', 10, 500)]],
  [
    'a hung search inside a tool',
    '+?x+?--',
    TIMEOUT,
    [span('execute_tool', 0, 500), span('retrieval', 1, 499, { parentSpanId: 'execute_tool 0' })],
  ],
  ['a timeout that no span covers', '+???!--', TIMEOUT, [span('chat', 0, 10)]],
  [
    'two timeouts in a tool',
    '+??x+--',
    after('TIMEOUT'),
    [span('chat', 0, 10), span('execute_tool', 10, 500), span('chat', 300, 310)],
  ],
  [
    'a hung tool after a 500',
    '+??x+--',
    after('SERVER_ERROR'),
    [span('chat', 0, 90), span('chat', 300, 310), span('execute_tool', 310, 900)],
  ],
  ['an OpenInference search that lists nothing', '+?!?+++', {}, [retriever()]],
  ['an OpenInference search with an empty output', '+?!?+++', {}, [retriever({ 'output.value': '{"documents": []}' })]],
  ['an OpenInference search with a hidden output', '+?+?+++', {}, [retriever({ 'output.value': '__REDACTED__' })]],
  ['another AI SDK tool after a failed one', '+??x+++', {}, [sdkTool('a', 0, 'No.'), sdkTool('b', 2)]],
])('%s has the stages %s', (_name, signs, run, spans = []) => {
  expect(
    stages(run, spans)
      .map(({ status }) => SIGNS[status])
      .join(''),
  ).toBe(signs)
})

test('a model span inside another does not count its tokens twice', () => {
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': '70' }
  const spans = [span('chat', 0, 9, { attributes }), span('chat', 1, 8, { attributes, parentSpanId: 'chat 0' })]
  expect(stages({}, [...spans, span('chat', 10, 11, { attributes })])[4].detail).toContain('140 tokens in')
})

test('no duration is made up', () => {
  const durations = (run, spans?) => stages(run, spans).map(({ durationMs }) => durationMs)
  expect(durations({})).toEqual([null, null, null, null, 80, null, null])
  expect(durations(errored('BLOCKED'))).toEqual(Array(7).fill(null))
  const spans = [span('chat', 10, 20), span('chat', 15, 30), span('chat', 50, 55), span('upsert_memory', 0, 2)]
  expect(durations({}, spans)).toEqual([null, 2, null, null, 25, null, null])
  expect(stages({}, spans)[4]).toMatchObject({
    startMs: 10,
    detail: '3 calls',
    spanIds: ['chat 10', 'chat 15', 'chat 50'],
  })
})

const anySpans = fc
  .array(fc.tuple(fc.nat(40), fc.nat(20), fc.nat(15)), { maxLength: 12 })
  .map((rows) =>
    rows.map(([from, length, parent], id) =>
      span('chat', from, from + length, { spanId: `${id}`, parentSpanId: `${parent}` }),
    ),
  )

test('a waterfall has each span once and under its parent, in any order of arrival and with any loop', () => {
  fc.assert(
    fc.property(anySpans, (spans) => {
      const placed = computeWaterfall(spans)
      expect(placed.map(({ spanId }) => spanId).sort()).toEqual(spans.map(({ spanId }) => spanId).sort())
      expect(computeWaterfall(spans.toReversed())).toEqual(placed)
      for (const [at, { depth, parentSpanId, startMs }] of placed.entries()) {
        const above = placed.slice(0, at).findLast((other) => other.depth === depth - 1)
        expect(above?.spanId).toBe(depth === 0 ? undefined : parentSpanId)
        expect(startMs).toBeGreaterThanOrEqual(0)
      }
    }),
  )
})

test('busy time is the milliseconds that any span covers', () => {
  fc.assert(
    fc.property(anySpans, (spans) => {
      const covered = Array.from({ length: 70 }, (_, ms) => BigInt(ms) * 1_000_000n).filter((at) =>
        spans.some(({ startNanos, endNanos }) => startNanos <= at && at < endNanos),
      )
      expect(computeBusyMs(spans)).toBe(covered.length)
    }),
  )
})

const JOB = { status: 'COMPLETED', planned: 10, promptVersionId: 'p', derivation: null }
const NONE = { passed: 0, failed: 0, errored: 0, unscored: 0, errors: [], metrics: [] }

test.each([
  ['+++++', {}, { passed: 10 }],
  ['+-x!x', { promptVersionId: null }, { passed: 4, failed: 3, errored: 2, unscored: 1 }],
  ['!+x--', { status: 'FAILED' }, { errored: 5 }],
  ['+----', { status: 'PENDING' }, {}],
])('the steps are %s for %j with %j', (signs, job, counts) => {
  expect(
    computeExecutionSteps({ ...JOB, ...job }, { ...NONE, ...counts })
      .map(({ status }) => SIGNS[status])
      .join(''),
  ).toBe(signs)
})

test('every finished run passes all steps or breaks at exactly one', () => {
  fc.assert(
    fc.property(
      fc.record({ passed: fc.nat(5), failed: fc.nat(5), errored: fc.nat(5), unscored: fc.nat(5) }),
      (counts) => {
        const steps = computeExecutionSteps({ ...JOB, planned: 20 }, { ...NONE, ...counts })
        expect(steps.map(({ broke }) => broke)).toEqual([0, 0, counts.errored, counts.unscored, counts.failed])
        expect([...steps.slice(1).map(({ entered }) => entered), counts.passed]).toEqual(
          steps.map(({ passed }) => passed),
        )
      },
    ),
  )
})
