import { ForgeError } from '@broks-forge/sdk/errors'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createRedactor } from '../../src/platform/secrets/redact.ts'
import { classifySpan, interpretSpan, splitDocuments } from '../../src/traces/conventions.ts'
import { TRACE_LIMITS } from '../../src/traces/limits.ts'
import { JSON_ENCODING, PROTOBUF_ENCODING } from '../../src/traces/otlp-encodings.ts'
import { parseExportRequest } from '../../src/traces/otlp-spans.ts'
import { toSpanRow } from '../../src/traces/span-row.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'

const genAi = (operation, rest = {}) => ({ 'gen_ai.operation.name': operation, ...rest })
const inference = (kind, rest = {}) => ({ 'openinference.span.kind': kind, ...rest })

const rowWith = (attributes, rest = {}, redact = createRedactor([])) =>
  toSpanRow(parseExportRequest(otlpRequest([otlpSpan('a'.repeat(32), 1, attributes, rest)]))[0], {
    redact,
    headerNames: [],
  })

test.each([
  ['MODEL', genAi('generate_content')],
  ['MODEL', inference('llm')],
  ['MODEL', { 'gen_ai.request.model': 'm' }],
  ['EMBEDDING', genAi('embeddings', { 'gen_ai.request.model': 'm' })],
  ['AGENT', genAi('invoke_agent', { 'gen_ai.request.model': 'm' })],
  ['AGENT', inference('CHAIN')],
  ['PARSER', inference('CHAIN'), 'StrOutputParser'],
  ['TOOL', inference('TOOL'), 'parser'],
  ['MEMORY_WRITE', genAi('delete_memory')],
  ['RERANKER', inference('RERANKER')],
  ['PROMPT', { 'gen_ai.prompt.name': 'p' }],
  ['OTHER', inference('GUARDRAIL', { 'gen_ai.request.model': 'm' })],
  ['OTHER', genAi('constructor')],
])('a span is %s by %j', (kind, attributes, name = 'step') => {
  expect(classifySpan(name, attributes)).toBe(kind)
})

test.each([
  [
    genAi('chat', { 'gen_ai.usage.prompt_tokens': '7', 'gen_ai.usage.output_tokens': '-1' }),
    { inputTokens: 7, outputTokens: null },
  ],
  [
    inference('TOOL', { 'tool.name': 't', 'input.value': 'a', 'output.value': '' }),
    { subject: 't', input: 'a', output: '' },
  ],
  [
    inference('LLM', {
      'llm.input_messages.10.message.content': 'last',
      'llm.input_messages.2.message.role': 'user',
      'llm.input_messages.2.message.content': 'first',
      'llm.token_count.completion': '3',
    }),
    { input: 'user: first\n\nlast', output: null, outputTokens: 3 },
  ],
])('%j is read as %j', (attributes, read) => {
  expect(interpretSpan('step', attributes)).toMatchObject(read)
})

test.each([
  ['[{"id":12345678901234567890,"score":0}]', [{ id: '12345678901234567890', score: 0 }]],
  [
    '[{"score":"high"},{"score":1e999},{"score":""},"text",null]',
    [{ score: null }, { score: null }, { score: null }, { content: 'text' }, { id: null }],
  ],
  ['[]', []],
  ['[{"id":"cut', null],
])('the documents %s', (listed, documents) => {
  expect(splitDocuments({ 'gen_ai.retrieval.documents': listed })).toMatchObject({ documents })
})

test('the count and the best score are of all documents, not of those that fit', () => {
  const documents = Array.from({ length: 150 }, (_, score) => ({ score, content: 'x'.repeat(2000) }))
  const { row, wasCut } = rowWith(genAi('retrieval', { 'gen_ai.retrieval.documents': JSON.stringify(documents) }))
  expect([row.documentCount, row.bestScore, row.documents.length, wasCut]).toEqual([150, 149, 100, true])
  expect(row.documents[99].content).toHaveLength(641)
})

test('a span of any size fits the limits and keeps its kind', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(30_000), { maxLength: 300, size: 'max' }), (lengths) => {
      const messages = lengths.map((length, n) => [`llm.input_messages.${n}.message.content`, 'x'.repeat(length)])
      const { attributes } = rowWith({ ...Object.fromEntries(messages), ...inference('LLM') }).row
      const values = Object.values(attributes).map((value) => value.replace('…', ''))
      expect(classifySpan('', attributes)).toBe('MODEL')
      expect(values.length).toBeLessThanOrEqual(TRACE_LIMITS.attributes)
      expect(values.join('').length).toBeLessThanOrEqual(TRACE_LIMITS.spanLength)
    }),
    { numRuns: 40 },
  )
})

test('no text leaves a secret, a NUL or a lone surrogate in a row', () => {
  const redact = createRedactor([['x-key', 'hunter22']])
  const text = fc.string({ unit: fc.constantFrom('hunter22', '\0', '\ud800', '😀', '"', 'x'.repeat(99)) })
  fc.assert(
    fc.property(text, text, (a, b) => {
      const attributes = {
        [a]: b,
        list: [{ [b]: a }],
        'gen_ai.retrieval.documents': JSON.stringify([{ id: a, content: b }]),
      }
      const { row } = rowWith(attributes, { name: a, status: { code: 2, message: b } }, redact)
      expect(JSON.stringify(row).replaceAll('\\\\', '')).not.toMatch(/hunter|\\u0000|\\ud[89a-f]/)
    }),
  )
})

test('any body gives spans or a refusal, and never a fault', () => {
  function isHandled(encoding, body) {
    try {
      return Array.isArray(parseExportRequest(encoding.decode(Buffer.from(body))))
    } catch (error) {
      return error instanceof ForgeError
    }
  }
  const field = fc.constantFrom('traceId', 'name', 'startTimeUnixNano', 'attributes', 'events', 'status')
  const kind = fc.constantFrom('stringValue', 'intValue', 'doubleValue', 'arrayValue', 'kvlistValue', 'bytesValue')
  fc.assert(
    fc.property(fc.uint8Array(), field, kind, fc.jsonValue(), (bytes, name, type, value) => {
      const spans = [{ [name]: value }, { attributes: [{ key: 'k', value: { [type]: value } }] }]
      expect(isHandled(PROTOBUF_ENCODING, bytes)).toBe(true)
      for (const span of spans) expect(isHandled(JSON_ENCODING, JSON.stringify(otlpRequest([span])))).toBe(true)
    }),
  )
  expect(() => rowWith({ deep: JSON.parse(`${'['.repeat(40)}${']'.repeat(40)}`) })).toThrow('32 levels')
})
