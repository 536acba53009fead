import type { Json } from '@broks-forge/sdk/json'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import type { Answer } from '../../src/agents/replies/answer.ts'
import { createReplyReader } from '../../src/agents/replies/reader.ts'
import { readUsage } from '../../src/agents/replies/usage.ts'

type Settings = Parameters<typeof createReplyReader>[0]

const JSON_TYPE = 'application/json'
const SSE = 'text/event-stream; charset=utf-8'
const NDJSON = 'application/x-ndjson'

function read(type: string, body: string | (string | Buffer)[], settings: Settings = {}) {
  const chunks = [body].flat().map((piece, index) => ({ bytes: Buffer.from(piece), atMs: 10 * (index + 1) }))
  return createReplyReader(settings)({ status: 200, headers: { 'content-type': type }, chunks, latencyMs: 1 })
}

const sse = (...events: (string | object)[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`)
const delta = (content: string) => ({ choices: [{ delta: { content } }] })

describe('one document', () => {
  test.each<[string, Partial<Answer>, Settings?]>([
    ['{"answer":"b","output":"a"}', { output: 'a', inputTokens: null, costUsd: null, toolCalls: null }],
    ['\ufeff{"output":"","error":null}', { output: '' }],
    ['{"output":"a\\u0000b"}', { output: 'a\0b' }],
    ['{"output":{"id":9007199254740993,"n":1.10}}', { output: '{"id":9007199254740993,"n":1.10}' }],
    ['{"output":false}', { output: 'false' }],
    ['"a"', { output: 'a' }],
    ['1.10', { output: '1.10' }],
    ['{"output":"<think>maybe 5</think>4"}', { output: '4', reasoning: 'maybe 5' }],
    ['{"output":"<think>maybe 5","finish_reason":"length"}', { output: '', reasoning: 'maybe 5' }],
    ['{"output":"maybe 5\\n</think>\\n\\n4"}', { output: '4', reasoning: 'maybe 5' }],
    ['{"output":"End with </think>"}', { output: 'End with </think>', reasoning: null }],
    ['{"output":"Use <think>x</think>"}', { output: 'Use <think>x</think>', reasoning: null }],
    ['{"choices":[{"message":{"content":"a"},"finish_reason":"length"}]}', { output: 'a', finishReason: 'length' }],
    [
      '{"choices":[{"message":{"content":null,"tool_calls":[{"function":{"name":"f","arguments":"{\\"a\\":\\"b\\"}"}}]}}]}',
      { output: '', toolCalls: [{ name: 'f', arguments: { a: 'b' } }] },
    ],
    ['{"message":{"content":"a"},"prompt_eval_count":3,"eval_count":2}', { inputTokens: 3, outputTokens: 2 }],
    ['{"data":["a","b"]}', { output: 'b' }, { output: 'data[-1]' }],
    ['{"data":["a","b"]}', { output: '["a","b"]' }, { output: '$.data[*]' }],
    ['[{"r":"me","t":"a"},{"r":"ai","t":"b"}]', { output: 'b' }, { output: '$[?match(@.r, "a.")].t' }],
    ['{"text":"a","m":{"input_tokens":3,"cost":"0.5"}}', { inputTokens: 3, costUsd: 0.5 }, { usage: '$.m' }],
    [
      '{"text":"a","steps":[{"calls":[{"toolName":"f"}]},{"calls":[{"tool_name":"g","tool_input":{"a":"b"}}]}]}',
      {
        toolCalls: [
          { name: 'f', arguments: null },
          { name: 'g', arguments: { a: 'b' } },
        ],
      },
      { toolCalls: 'steps[*].calls' },
    ],
    ['{"text":"a","incomplete_details":{"reason":"max_output_tokens"}}', { finishReason: 'max_output_tokens' }],
    ['{"text":"a","steps":["f"]}', { toolCalls: [{ name: 'f', arguments: null }] }, { toolCalls: 'steps' }],
    ['{"output":"a","success":true,"error":"","errors":[],"status":"cancelled"}', { output: 'a' }],
    ['{"success":false,"message":"No such order"}', { output: 'No such order' }, { output: 'message' }],
    ['{"output":"a","tool_calls":[]}', { toolCalls: [] }],
    ['{"output":"a","tool_calls":null}', { toolCalls: null }],
    ['{"output":"a","tool_calls":[{"id":1}]}', { toolCalls: null }],
    ['{"output":"a","tool_calls":["f"]}', { toolCalls: null }, { toolCalls: 'tool_callz' }],
    ['{"output":"a","steps":[]}', { toolCalls: [] }, { toolCalls: 'steps[*].tool' }],
    ['{"output":"a","steps":[{"tol":"f"}]}', { toolCalls: null }, { toolCalls: 'steps[*].tool' }],
    ['{"output":"a","content":[{"type":"text","text":"b"}]}', { output: 'a' }],
    ['{"output":[{"type":"city","name":"Rome"}]}', { output: '[{"type":"city","name":"Rome"}]' }, { output: 'output' }],
    ['{"output":[{"name":"Ada","role":"user"}]}', { output: '[{"name":"Ada","role":"user"}]' }],
    ['{"r":{"content":[{"type":"text","text":"a"}]}}', { output: 'a' }, { output: 'r.content' }],
    ['{"result":{"choices":[{"message":{"content":"a"}}]}}', { output: 'a', format: 'OpenAI chat', toolCalls: [] }],
    [
      '{"content":[{"type":"text","text":"a"},{"type":"server_tool_use","name":"web_search","input":{}}]}',
      { output: 'a', toolCalls: [{ name: 'web_search', arguments: {} }] },
      { output: 'content[0].text' },
    ],
    [
      '{"object":"response","output":[{"type":"web_search_call","action":{"query":"q"}}],"status":"incomplete"}',
      { finishReason: 'max_output_tokens', toolCalls: [{ name: 'web_search', arguments: { query: 'q' } }] },
    ],
    [
      '{"role":"assistant","parts":[{"type":"step-start"},{"type":"tool-find","input":{}},{"type":"text","text":"a"}]}',
      { output: 'a', toolCalls: [{ name: 'find', arguments: {} }] },
    ],
  ])('%s', (body, answer, settings) => {
    expect(read(JSON_TYPE, body, settings)).toMatchObject(answer)
  })

  test.each([
    ['text/plain', '[1] is the source', '[1] is the source'],
    ['text/plain', '{"city":"Rome"}', '{"city":"Rome"}'],
    ['text/html', '{"output":"a"}', 'a'],
    ['Application/JSON', '"a"', 'a'],
    ['text/plain', 'data: {"token":"a"}\n\ndata: {"token":"b"}\n\n', 'ab'],
    ['text/plain', 'data: the plural of datum\n', 'data: the plural of datum\n'],
  ])('as %s, %s', (type, body, output) => {
    expect(read(type, body).output).toBe(output)
  })
})

test.each([
  ['<thinking>Lyon?</thinking>Paris', 'Paris'],
  ['<THINK>Lyon?</THINK>\n<reflection>No.</reflection> Paris', 'Paris'],
  ['<reasoning>Lyon?</reasoning>Paris', 'Paris'],
  ['<seed:think>Lyon?</seed:think>Paris', 'Paris'],
  ['[THINK]Lyon?[/THINK]Paris', 'Paris'],
  ['◁think▷Lyon?◁/think▷Paris', 'Paris'],
  ['<|channel|>analysis<|message|>Lyon?<|end|><|start|>assistant<|channel|>final<|message|>Paris<|return|>', 'Paris'],
  ['<|begin_of_thought|>Lyon?<|end_of_thought|>\n<|begin_of_solution|>\nParis\n<|end_of_solution|>', 'Paris'],
  ['Sure.\n<thinking>Lyon?</thinking>Paris', 'Sure.\nParis'],
])('%j keeps its reasoning apart', (text, output) => {
  expect(read('text/plain', text)).toMatchObject({ output, reasoning: expect.stringContaining('Lyon?') })
})

test.each(['<a>1</a>\n<reasoning>x</reasoning>', 'Like so:\n```\n<think>x</think>\n```'])(
  '%j has no reasoning',
  (text) => {
    expect(read('text/plain', text)).toMatchObject({ output: text, reasoning: null })
  },
)

describe('a stream', () => {
  test.each<[string, string, string[], Partial<Answer>, Settings?]>([
    [
      'usage in a chunk with no choices',
      SSE,
      sse(delta(''), delta('He'), delta('llo'), { choices: [], usage: { prompt_tokens: 3 } }, '[DONE]'),
      { output: 'Hello', inputTokens: 3, firstTokenMs: 20 },
    ],
    [
      'cut at the token limit',
      SSE,
      sse(delta('He'), { choices: [{ delta: {}, finish_reason: 'length' }] }),
      { output: 'He', finishReason: 'length' },
    ],
    [
      'usage in two events',
      SSE,
      sse(
        { message: { content: [], usage: { input_tokens: 3, output_tokens: 1 } } },
        { delta: { text: 'Hi' } },
        { delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 2 } },
      ),
      { output: 'Hi', inputTokens: 3, outputTokens: 2, finishReason: 'end_turn' },
    ],
    [
      'progress notes, and the whole answer again at the end',
      SSE,
      sse({ message: 'Searching' }, { token: 'He' }, { token: 'llo' }, { output: 'Hello' }, 'END'),
      { output: 'Hello', firstTokenMs: 20 },
    ],
    [
      'reasoning and tool events, named by their type',
      SSE,
      sse(
        { type: 'reasoning', delta: 'maybe 5' },
        { type: 'tool_args', delta: '{}' },
        { type: 'tool_result', output: { sum: 9 } },
        { type: 'text', delta: '4' },
      ),
      { output: '4', reasoning: 'maybe 5', firstTokenMs: 40 },
    ],
    [
      'reasoning and status events, named by SSE',
      SSE,
      ['event: status\ndata: Searching\n\n', 'event: thinking\ndata: maybe 5\n\n', 'data: 4\n\n'],
      { output: '4', reasoning: 'maybe 5' },
    ],
    [
      'a closing event that repeats the answer under the same key',
      SSE,
      sse({ content: 'ha' }, { content: 'ha' }, { type: 'final', content: 'haha' }),
      { output: 'haha' },
    ],
    ['a closing event with the last piece', SSE, sse({ text: 'He' }, { text: 'llo', done: true }), { output: 'Hello' }],
    [
      'a call of a tool that fails, between two texts',
      SSE,
      sse({ token: 'Wait.' }, { type: 'tool_call', name: 'f' }, { type: 'tool_result', error: 'no' }, { token: '4' }),
      { output: '4', toolCalls: [{ name: 'f', arguments: null }] },
    ],
    [
      'a tool event that names no tool',
      SSE,
      sse({ type: 'tool', content: 'Searching' }, { token: '4', tool_calls: [] }),
      { output: '4', toolCalls: null },
    ],
    [
      'cached tokens that a later event leaves out',
      SSE,
      sse(
        { token: 'a', usage: { input_tokens: 3, cache_read_input_tokens: 7 } },
        { usage: { input_tokens: 3, output_tokens: 2, cache_read_input_tokens: 0 } },
      ),
      { inputTokens: 10, cachedTokens: 7, outputTokens: 2 },
    ],
    ['plain text', SSE, [': hi\n\n', ...sse('Say', ' ', '"hi"', ' 1.10')], { output: 'Say "hi" 1.10' }],
    ['JSON strings', SSE, [...sse('"a\\n"', '"b"'), 'event: end\ndata: bye\n\n'], { output: 'a\nb' }],
    ['no blank line at the end', SSE, ['data: a\r\n\r\ndata: b'], { output: 'ab' }],
    ['a think block', SSE, sse(delta('<thi'), delta('nk>5</think>4'), '[DONE]'), { output: '4', reasoning: '5' }],
    ['an output that is not text', SSE, sse('{"output":{"n":1.10}}'), { output: '{"n":1.10}' }],
    ['an output path', SSE, sse({ d: 'a', text: 'x' }, { d: 'b' }), { output: 'ab' }, { output: 'd' }],
    [
      'lines',
      NDJSON,
      ['{"message":{"content":"","thinking":"hm"}}\n{"message":{"con', 'tent":"a"}}\r\n{"eval_count":2}'],
      { output: 'a', reasoning: 'hm', outputTokens: 2, firstTokenMs: 20 },
    ],
  ])('%s', (_what, type, chunks, answer, settings) => {
    expect(read(type, chunks, settings)).toMatchObject(answer)
  })

  test('gives the same text however its bytes are split', () => {
    const pieces = fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1 })
    fc.assert(
      fc.property(pieces, fc.constantFrom(SSE, NDJSON), fc.integer({ min: 1, max: 20 }), (texts, type, size) => {
        const events = [...texts.map(delta), { choices: [{ finish_reason: 'stop' }] }]
        const lines = type === SSE ? sse(...events) : events.map((event) => JSON.stringify(event))
        const bytes = Buffer.from(lines.join('\r\n'))
        const chunks = []
        for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size))
        expect(read(type, chunks).output).toBe(texts.join(''))
      }),
    )
  })
})

test.each<[string, string | string[], RegExp, Settings?]>([
  [JSON_TYPE, '{"foo":1,"bar":2}', /Its keys are "foo", "bar"/],
  [JSON_TYPE, '{"id":"x","data":{"reply":"Hello"}}', /JSONPath, such as \$\.data\.reply\.$/],
  [JSON_TYPE, '{"createdAt":"2027-01-02","d":{"note":"A long note","text":"Hi"}}', /as \$\.d\.text or \$\.d\.note\.$/],
  [JSON_TYPE, '{"data":{"reply":"Hello"}}', /nothing at reply.*such as \$\.data\.reply\.$/, { output: 'reply' }],
  [JSON_TYPE, '{"turns":[{"a":"Q"},{"bot text":"A"}]}', /such as \$\.turns\[-1\]\["bot text"\]\.$/],
  [JSON_TYPE, '{"output":"a"}', /nothing at \$\.b/, { output: '$.b' }],
  [JSON_TYPE, '{"output":"a', /not valid JSON/],
  [JSON_TYPE, '{"error":true,"message":"No key"}', /reports an error/],
  ...[
    { success: false },
    { ok: false },
    { status: 'error' },
    { status: 'FAILED' },
    { statusCode: 429 },
    { code: '500' },
    { errors: [{}] },
    { error_message: 'No' },
    { isError: true },
    { type: 'error' },
  ].map((flag) => [JSON_TYPE, JSON.stringify({ ...flag, message: 'Rate limit exceeded' }), /reports an error/]),
  [JSON_TYPE, '{"output":"Sorry","error":"timeout"}', /reports an error, by its "error".*`output`/],
  [
    JSON_TYPE,
    '{"content":[{"type":"card","body":"Hi"}]}',
    /cannot read: "card".*\$\.content\[0\]\.body.* or \$\.content\.$/,
  ],
  [JSON_TYPE, '{"content":[{"type":"image","source":{}}]}', /a file, and no text/],
  [JSON_TYPE, '{"object":"response","status":"queued","output":[]}', /"queued"/],
  [JSON_TYPE, '{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}', /MALFORMED/],
  [JSON_TYPE, '{"output":"<think>maybe 5"}', /middle of its reasoning/],
  ['application/vnd.amazon.eventstream', '\0\0', /cannot read as text/],
  [SSE, sse({ token: 'a' }, { type: 'abort' }), /aborted/],
  [SSE, sse({ token: 'a' }, { success: false, message: 'Overloaded' }), /reports an error/],
  [SSE, sse({ text: 'a', done: false }), /may be cut off/],
  [SSE, 'data: {"output":"Par', /not valid JSON/],
  [SSE, sse({ type: 'RUN_STARTED' }, { type: 'RUN_FINISHED', outcome: { type: 'interrupt' } }), /"interrupt"/],
  [JSON_TYPE, '{}', /not a JSONPath/, { output: '$[' }],
  ['text/html', '<!DOCTYPE html><p>Sign in', /web page/],
  [SSE, sse(delta('a'), { error: { message: 'Overloaded' } }), /reports an error/],
  [SSE, 'data: a\n\nevent: error\ndata: oops\n\n', /reports an error/],
  [SSE, sse({ delta: 'a' }, { type: 'RUN_ERROR', message: 'Overloaded' }), /reports an error/],
  [SSE, sse(delta('a'), { choices: [{ delta: {}, finish_reason: 'error' }] }), /stopped before it had answered/],
  [SSE, sse({ foo: 'a' }), /Its keys are "foo"/],
  [SSE, '', /no answer/],
  [NDJSON, '{"response":"a"}\n{"respon', /not valid JSON/],
])('%s %j cannot be read', (type, body, message, settings) => {
  expect(() => read(type, body, settings)).toThrow(message)
})

describe('an agent that takes several steps', () => {
  const refund = { name: 'refund', arguments: {} }
  const called = { id: 'c', function: { name: 'refund', arguments: '{}' } }
  const used = (n: number) => ({ inputTokens: 100 * n, outputTokens: 10 * n })
  const chat = (message: object, finish_reason = 'stop') => ({
    choices: [{ message: { content: 'Paris', ...message }, finish_reason }],
  })
  const chunk = (id: string, said: object, finish_reason?: string, usage?: object) => ({
    id,
    choices: [{ delta: said, finish_reason }],
    usage,
  })
  const round = chunk('a', { tool_calls: [called] }, 'tool_calls', used(1))
  const run = (...events: object[]) => sse({ type: 'RUN_STARTED' }, ...events, { type: 'RUN_FINISHED' })
  const says = (text: string, messageId = 'm') => ({ type: 'TEXT_MESSAGE_CHUNK', messageId, delta: text })
  const snapshot = (...messages: object[]) => ({ type: 'MESSAGES_SNAPSHOT', messages })
  const lyon = { id: 'm', role: 'assistant', content: 'Lyon' }
  const result = { type: 'TOOL_CALL_RESULT', toolCallId: 'c', content: 'ok' }
  const begun = [
    { type: 'start-step' },
    { type: 'text-start', id: 't' },
    { type: 'text-delta', id: 't', delta: 'Paris' },
  ]
  const ended = [...begun, { type: 'text-end', id: 't' }]
  const step = (messageMetadata: object) => [
    ...ended,
    { type: 'finish-step' },
    { type: 'message-metadata', messageMetadata },
  ]
  const serialized = (name: string, kwargs: object) => ({
    lc: 1,
    type: 'constructor',
    id: ['langchain_core', 'messages', name],
    kwargs,
  })
  const readAny = (reply: object, settings?: Settings) =>
    Array.isArray(reply) && typeof reply[0] === 'string'
      ? read(SSE, reply, settings)
      : read(JSON_TYPE, JSON.stringify(reply), settings)

  test.each<[string, object, Partial<Answer>, Settings?]>([
    ['a stop to call, with no call', chat({}, 'tool_calls'), { toolCalls: null }],
    ['the same beside an empty list', { text: 'a', toolCalls: [], finishReason: 'tool-calls' }, { toolCalls: null }],
    [
      'the same in an earlier completion',
      sse(chunk('a', {}, 'tool_calls'), chunk('b', { content: 'a' }, 'stop')),
      { toolCalls: null },
    ],
    [
      "Groq's own tools",
      chat({ executed_tools: [{ type: 'refund', arguments: '{}' }] }),
      { output: 'Paris', toolCalls: [refund] },
    ],
    [
      "Groq's own tools, streamed again with their output",
      sse(
        ...[{}, { output: 'ok' }].map((more) =>
          chunk('a', { executed_tools: [{ index: 0, type: 'refund', ...more }] }),
        ),
        '[DONE]',
      ),
      { toolCalls: [refund] },
    ],
    [
      "the calls that Gemini's SDK made",
      {
        candidates: [{ finishReason: 'STOP', content: { parts: [{ text: 'Paris' }] } }],
        automaticFunctionCallingHistory: [
          { role: 'user', parts: [{ text: 'q' }] },
          { role: 'model', parts: [{ functionCall: { name: 'refund', args: {} } }] },
          { role: 'user', parts: [{ functionResponse: { name: 'refund' } }] },
        ],
      },
      { output: 'Paris', toolCalls: [refund] },
    ],
    [
      "a tool's message with no call",
      [
        { type: 'tool', content: 'ok' },
        { type: 'ai', content: 'a' },
      ],
      { toolCalls: null },
    ],
    [
      'a call before a critique',
      [
        { type: 'ai', tool_calls: [called] },
        { type: 'human', content: 'Again' },
        { type: 'ai', content: 'a' },
      ],
      { output: 'a', toolCalls: null },
    ],
    [
      'a serialized message',
      serialized('AIMessage', { content: 'Paris', tool_calls: [], usage_metadata: used(1) }),
      { output: 'Paris', toolCalls: [], ...used(1) },
    ],
    [
      'stored messages',
      [
        { type: 'human', data: { content: 'q' } },
        { type: 'ai', data: { content: 'a' } },
      ],
      { output: 'a' },
    ],
    [
      'two completions',
      sse(round, chunk('b', { content: 'Paris' }, 'stop', used(2))),
      { output: 'Paris', toolCalls: [refund], ...used(3) },
    ],
    [
      'one completion with running totals and an id a chunk',
      sse(
        chunk('a', { content: 'a' }, undefined, used(1)),
        chunk('b', {}, 'length'),
        chunk('c', { role: 'assistant', content: '' }, undefined, used(2)),
      ),
      { finishReason: 'length', ...used(2) },
    ],
    ["each step's usage", sse(...step({ usage: used(1) }), ...step({ usage: used(2) }), { type: 'finish' }), used(3)],
    [
      'running totals',
      sse(...step({ totalUsage: used(1) }), ...step({ totalUsage: used(3) }), { type: 'finish' }),
      used(3),
    ],
    [
      "each step's usage and the total",
      sse(...step({ usage: used(1) }), ...step({ usage: used(2) }), {
        type: 'finish',
        messageMetadata: { usage: used(3) },
      }),
      used(3),
    ],
    ['a result with no call', run(result, says('Paris')), { output: 'Paris', toolCalls: null }],
    [
      'the same beside another call',
      run({ type: 'TOOL_CALL_START', toolCallId: 'd', toolCallName: 'look' }, result, says('Paris')),
      { toolCalls: null },
    ],
    [
      'a result whose call is in the snapshot',
      run(result, snapshot({ role: 'assistant', toolCalls: [called] }, lyon)),
      { output: 'Lyon', toolCalls: [refund] },
    ],
    ['a snapshot that replaces the text', run(says('Paris'), snapshot(lyon)), { output: 'Lyon', toolCalls: [] }],
    ['text after a snapshot', run(snapshot(lyon), says('Paris', 'n')), { output: 'Paris' }],
    [
      'an answer in the state',
      run({ type: 'STATE_SNAPSHOT', snapshot: { city: 'Paris' } }),
      { output: 'Paris' },
      { output: 'snapshot.city' },
    ],
    ['no interruptions', { output: 'a', interruptions: [], __interrupt__: null }, { output: 'a' }],
    [
      "an order's status",
      { status: 'cancelled', answer: 'It is cancelled', message: 'ok' },
      { output: 'It is cancelled' },
    ],
    ['a status beside an output path', { status: 'cancelled', message: 'a' }, { output: 'a' }, { output: 'message' }],
    ['a good status and code', { status: 'completed', code: 0, state: 'Texas', message: 'a' }, { output: 'a' }],
    ['a verdict', { result: { ok: false } }, { output: '{"ok":false}' }],
  ])('%s', (_what, reply, answer, settings) => {
    expect(readAny(reply, settings)).toMatchObject(answer)
  })

  test.each<[object, RegExp, Settings?]>([
    [sse(round, chunk('b', { content: 'Paris is not the' })), /cut off/],
    [sse(round, chunk('a', { content: 'Paris is not the' })), /cut off/],
    [sse(round, chunk('b', { role: 'assistant' })), /cut off/],
    [sse(...begun, { type: 'finish-step' }, { type: 'finish', finishReason: 'other' }, '[DONE]'), /"other"/],
    [sse(...begun, { type: 'finish-step' }, { type: 'finish' }, '[DONE]'), /cut off/],
    [sse(...ended, { type: 'tool-approval-request', toolCallId: 'c' }, { type: 'finish' }), /paused/],
    [{ steps: [{ content: [{ type: 'tool-approval-request' }], finishReason: 'tool-calls', usage: {} }] }, /paused/],
    [{ role: 'assistant', parts: [{ type: 'tool-refund', state: 'approval-requested' }] }, /paused/],
    [{ object: 'response', output: [{ type: 'mcp_approval_request', name: 'refund' }] }, /paused/],
    [{ output: 'Paris', interruptions: [{ type: 'tool_approval_item' }] }, /paused/],
    [{ answer: 'Paris', __interrupt__: [{ value: 'approve?' }] }, /paused/, { output: 'answer' }],
    [{ result: { answer: 'Paris', __interrupt__: [] } }, /paused/],
    [sse({ token: 'Paris' }, { __interrupt__: [] }), /paused/],
    [run(says('Paris'), { type: 'CUSTOM', name: 'on_interrupt' }), /paused/],
    [run({ ...says('Paris'), role: 'user' }), /^The run sent no answer\.$/],
    [run({ type: 'STATE_SNAPSHOT', snapshot: { city: 'Paris' } }), /no answer.*such as \$\.snapshot\.city\.$/],
    [{ output: { messages: [{ type: 'human', content: 'Paris?' }] } }, /no answer/],
    [{ code: 'rate_limit_exceeded', message: 'Rate limit exceeded' }, /by its "code"/],
    [{ code: 10_001, message: 'No such key' }, /by its "code"/],
    [{ result: { success: false, message: 'Rate limit exceeded' } }, /by its "success"/],
    [{ status: 'cancelled', message: 'Run was cancelled' }, /by its "status"/],
    [{ status: 'queued', message: 'Job accepted', result: null }, /by its "status"/],
    [{ state: 'failed', message: 'boom' }, /by its "state"/],
  ])('%j is no answer', (reply, message, settings) => {
    expect(() => readAny(reply, settings)).toThrow(message)
  })

  describe.each([
    ['JavaScript', (type: string, fields: object) => serialized(`${type}Message`, fields)],
    ['Python', (type: string, fields: object) => ({ type: type.toLowerCase(), name: null, ...fields })],
  ])("LangChain's messages from %s", (language, write) => {
    const human = (content: string) => write('Human', { content })
    const ai = (content: string, more = {}) =>
      write('AI', { content, tool_calls: [], usage_metadata: used(1), ...more })
    const refunding = [ai('', { tool_calls: [called] }), write('Tool', { content: 'ok', tool_call_id: 'c' })]
    const earlier = [human('first'), ...refunding, ai('Lyon')]
    const said = ['first', 'Lyon', 'second'].map((content, at) => ({ role: at === 1 ? 'assistant' : 'user', content }))
    const lastText = { output: `messages[-1].${language === 'Python' ? '' : 'kwargs.'}content` }
    const unknown = { toolCalls: null, inputTokens: null }
    function answer(reply: object, settings: Settings = {}, session?: { turn: number }) {
      const chunks = [{ bytes: Buffer.from(JSON.stringify(reply)), atMs: 1 }]
      const whole = { status: 200, headers: { 'content-type': JSON_TYPE }, chunks, latencyMs: 1 }
      return createReplyReader(settings)(whole, { messages: () => said, session })
    }

    test.each<[string, object[], Partial<Answer>]>([
      ['a thread', [...earlier, human('second'), ai('Paris')], { toolCalls: [], ...used(1) }],
      ['a call', [...earlier, human('second'), ...refunding, ai('Paris')], { toolCalls: [refund], ...used(2) }],
      [
        'a critic',
        [human('second'), ...refunding, ai('Rome'), human('No'), ai('Paris')],
        { toolCalls: [refund], ...used(3) },
      ],
      ['a question in a template', [...earlier, human('Q: second'), ai('Paris')], { toolCalls: [], ...used(1) }],
      ['only the new messages', [...refunding, ai('Paris')], { toolCalls: [refund], ...used(2) }],
      ['a summary in place of the question', [human('So far'), ai('Paris')], unknown],
      ['no questions', [...earlier.slice(1), ai('Paris')], unknown],
    ])('%s', (_what, messages, expected) => {
      const readings = [messages, { messages }, { result: { messages } }].map((reply) => answer(reply))
      readings.push(answer({ messages }, lastText), answer({ messages }, { output: 'messages' }))
      for (const reading of readings) expect(reading).toMatchObject({ output: 'Paris', ...expected })
    })

    test('a turn that adds nothing has no answer', () => {
      for (const messages of [[...earlier, human('second')], [human('Q: second')], earlier]) {
        for (const reply of [messages, { messages }]) expect(() => answer(reply)).toThrow(/added no answer/)
        expect(() => answer({ messages }, lastText)).toThrow(/added no answer/)
      }
      for (const reply of [
        human('second'),
        { output: human('second') },
        { answer: 'Lyon', messages: [...earlier, human('second')] },
      ])
        expect(() => answer(reply)).toThrow(/added no answer/)
      const [session, kept] = [{ turn: 1 }, [ai('Paris', { id: 'm' })]]
      expect(answer(kept, {}, session).output).toBe('Paris')
      session.turn++
      expect(() => answer(kept, {}, session)).toThrow(/added no answer/)
    })

    test('an answer and usage beside the messages win', () => {
      const reply = { answer: 'Nice', usage: used(9), messages: [human('second'), ...refunding, ai('Paris')] }
      expect(answer(reply)).toMatchObject({ output: 'Nice', toolCalls: [refund], ...used(9) })
    })
  })

  test("a graph's state that is labelled as text is no answer", () => {
    expect(() => read('text/plain', '{"messages":[{"type":"human","content":"Paris?"}]}')).toThrow(/no answer/)
  })
})

test.each<[Json, Partial<Answer>]>([
  [
    { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 800 } },
    { inputTokens: 1000, cachedTokens: 800 },
  ],
  [
    { input_tokens: 200, cache_read_input_tokens: 800 },
    { inputTokens: 1000, cachedTokens: 800 },
  ],
  [
    { prompt_tokens: 1000, cache_read_input_tokens: 800 },
    { inputTokens: 1000, cachedTokens: 800 },
  ],
  [
    {
      prompt_tokens: 100,
      completion_tokens: 10,
      total_tokens: 1010,
      completion_tokens_details: { reasoning_tokens: 900 },
    },
    { outputTokens: 910, reasoningTokens: 900 },
  ],
  [
    {
      prompt_tokens: 100,
      completion_tokens: 910,
      total_tokens: 1010,
      completion_tokens_details: { reasoning_tokens: 900 },
    },
    { outputTokens: 910 },
  ],
  [{ inputTokens: 100, cacheReadInputTokens: 800, cacheWriteInputTokens: 100 }, { inputTokens: 1000 }],
  [
    { candidatesTokenCount: 5, thoughtsTokenCount: 20 },
    { outputTokens: 25, reasoningTokens: 20 },
  ],
  [
    { input_tokens: -1, output_tokens: 1e12, cost: '' },
    { inputTokens: null, outputTokens: null, costUsd: null },
  ],
  [
    { input_tokens: '7', output_tokens: 0, cost: 0 },
    { inputTokens: 7, outputTokens: 0, costUsd: 0 },
  ],
])('the usage %j', (usage, wanted) => {
  expect(readUsage(usage)).toMatchObject(wanted)
})
