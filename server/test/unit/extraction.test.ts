import { stringifyJson } from '@broks-forge/sdk/json'
import { expect, test } from 'vitest'
import { readDocuments } from '../../src/agents/documents.ts'
import { createExtractor } from '../../src/agents/extraction.ts'
import { createGrader } from '../../src/metrics/grade.ts'
import { metricOf, sampleOf, score } from '../support/samples.ts'

const toReply = (type, text) => ({
  status: 200,
  headers: { 'content-type': type },
  chunks: [{ bytes: Buffer.from(text), atMs: 0 }],
})
const whole = (value) => toReply('application/json', typeof value === 'string' ? value : JSON.stringify(value))
const stream = (...events) =>
  toReply(
    'text/event-stream',
    events.map((event) => (typeof event === 'string' ? `${event}\n\n` : `data: ${JSON.stringify(event)}\n\n`)).join(''),
  )
const extract = (path, reply) => createExtractor({ extract: { value: path } })(reply).extracted?.value
const retrieve = (path, reply) =>
  createExtractor({ extract: { documents: path } })(reply).documents?.map(({ id }) => id)

test.each([
  ['$.a', { a: [1] }, '[1]'],
  ['a.b', { a: { b: null } }, 'null'],
  ['$.a', {}, undefined],
  ['$.a[*].id', { a: [{ id: 'x' }] }, '["x"]'],
  ['$.a[*].id', { a: [] }, '[]'],
  ['$.a[*].id', { a: [{ name: 'x' }] }, undefined],
  ['$.a[*].id', { a: null }, undefined],
  ['$.a[*].b[*]', { a: [{ b: [] }] }, '[]'],
  ['$.a[?@.n > 0.5].n', { a: [{ n: 0.25 }] }, '[]'],
  ['$.a[?@.n > 0.5].n', { a: [{ n: 0.75 }] }, '[0.75]'],
  ["$.a[?@.n == '0.5' || @.n == 0.0].n", { a: [{ n: '0.5' }, { n: 0 }, { n: 1 }] }, '["0.5",0]'],
  ['$..id', { a: {} }, undefined],
  ['$.a', '{"a":[1.10,12345678901234567891]}', '[1.10,12345678901234567891]'],
  ['$', 'not JSON', undefined],
])('%s in %j', (path, document, wanted) => {
  const value = extract(path, whole(document))
  expect(value === undefined ? value : stringifyJson(value)).toBe(wanted)
})

test('in a stream the last value counts, and a filter chooses events', () => {
  const events = stream(
    { type: 's', data: 'a' },
    { type: 's', data: 'b' },
    { type: 't', data: 'c' },
    { data: null },
    'event: state\ndata: ["d"]',
  )
  const paths = ['$.data', "$[?@.type == 's'].data", "$[?@.event == 'state'].data", "$[?@.type == 'none'].data"]
  expect(paths.map((path) => extract(path, events))).toEqual(['c', 'b', ['d'], undefined])
})

test('documents gather over a stream, and an empty list is known', () => {
  expect(retrieve('$.sources', stream({ sources: ['a'] }, { sources: ['a', 'b'] }, { sources: [] }))).toEqual([
    'a',
    'b',
  ])
  const source = (sourceId) => ({ type: 'source-url', sourceId })
  expect(retrieve("$[?@.type == 'source-url']", stream(source('a'), { type: 'finish' }, source('b')))).toEqual([
    'a',
    'b',
  ])
  expect([[], null, undefined].map((sources) => retrieve('$.sources', whole({ sources })))).toEqual([
    [],
    undefined,
    undefined,
  ])
})

test.each([
  ['LangChain', { id: null, page_content: 't', metadata: { source: 'd' }, type: 'Document' }],
  [
    'LangChain, serialized',
    { lc: 1, id: ['langchain', 'Document'], kwargs: { page_content: 't', metadata: { id: 'd' } } },
  ],
  ['LangChain, with a score', [{ id: 'd', page_content: 't' }, 0.5]],
  ['LlamaIndex', { node: { id_: 'd', text: 't', metadata: { file_name: 'f' } }, score: 0.5 }],
  ['a LlamaIndex document', { id_: 'd', text_resource: { text: 't' } }],
  ['Dify', { position: 1, dataset_id: 's', document_id: 'd', segment_id: 'g', content: 't' }],
  ['Flowise', { pageContent: 't', metadata: { source: 'd', loc: {} } }],
])('a document of %s', (_name, document) => expect(readDocuments([document])).toEqual([{ id: 'd', text: 't' }]))

test('a value that is too long or too deep makes the reply unreadable', () => {
  expect(() => extract('$.a', whole({ a: 'x'.repeat(2_000_001) }))).toThrow(
    /2 MB a reply\. Give "value" \(`extract\.value`\)/,
  )
  expect(() => extract('$.a', whole(`{"a":${'['.repeat(300)}${']'.repeat(300)}}`))).toThrow(/nested over 200/)
})

test.each([
  ['EXACT_MATCH', { value: 'open' }, 'open', true],
  ['NUMERIC_MATCH', { min: 3 }, 2, false],
  ['JSON_MATCH', { value: '"open"' }, 'open', true],
  ['JSON_MATCH', { value: 'null' }, null, true],
  ['JSON_MATCH', { value: '{"a":1}' }, '{"a": 1}', true],
  ['CONTAINS', { value: 'null' }, null, false],
  ['NON_EMPTY', {}, [], false],
  ['NON_EMPTY', {}, 10, true],
  ['CONTAINS', { value: 'x', negate: true }, undefined, null],
])('%s %j of %j is %s', async (type, options, state, passed) => {
  const sample = sampleOf({ output: 'other', extracted: state === undefined ? {} : { state } })
  expect((await score(type, { ...options, of: 'state' }, sample)).passed).toBe(passed)
})

test('values, documents and the calls of some turns reach the grading thread', async () => {
  const sample = sampleOf(
    { extracted: { state: `${'x'.repeat(400_000)}!` }, documents: readDocuments(['a']) },
    { ids: 'a' },
  )
  const turns = [{ toolCalls: null }, { toolCalls: [{ name: 'drop', arguments: null }] }]
  sample.transcript.conversation = { turns, ending: 'SCRIPT_ENDED' }
  const metrics = [
    metricOf('REGEX_MATCH', { of: 'state', pattern: '!$' }),
    metricOf('RETRIEVAL', { column: 'ids' }),
    metricOf('TOOL_CALL_MATCH', { forbidden: ['drop'] }),
  ]
  const { scores } = await createGrader({ metrics })(sample)
  expect(Object.values(scores).map(({ passed }) => passed)).toEqual([true, true, false])
})
