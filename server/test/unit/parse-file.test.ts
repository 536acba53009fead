import { expect, test } from 'vitest'
import { parseForgeFile } from '../../src/cli/forge-file/parse.ts'

const ENV = { GIT_SHA: '1234e56', TOKEN: 'hunter2', N: '4', LOW: '-1.5', BLANK: '', TRICKY: '${N}: #x' }
const parse = (source: string) => parseForgeFile(source, 'forge.yaml', ENV)

/** What follows starts at line 6, inside `agent` if it is indented. */
const HEAD = 'project: p\ndataset: { name: d, file: d.csv }\nagent:\n  name: a\n  url: http://agent.test\n'

test('a full file', () => {
  const file = parse(String.raw`
project: support
agent:
  name: refund-bot
  url: http://127.0.0.1:8000/chat
  version: ${'${GIT_SHA}'}   # label
  notes: Softer tone after complaints
  protocol: JSON
  headers: { Authorization: "Bearer ${'${TOKEN}'}" }
  body: { question: "{{input}}" }
  output: $.answer
prompt: { name: refund, template: "Answer briefly: {{input}}", notes: First draft }
dataset: { name: refunds, file: cases.csv, input: question, expected: answer }
metrics:
  - { type: EXACT_MATCH }
  - { type: CONTAINS, value: refund }
  - { type: REGEX_MATCH, pattern: '^\d+$' }
  - { type: NUMERIC_MATCH }
concurrency: 16
trials: 1
retries: 3
timeoutMs: 60000
maxCostUsd: 5
gate: { minPassRate: 0.9 }
`)
  expect(file).toMatchObject({
    agent: { version: '1234e56', headers: { Authorization: 'Bearer hunter2' }, body: '{"question":"{{input}}"}' },
    dataset: { input: 'question', expected: 'answer' },
    metrics: [{ caseSensitive: false }, { value: 'refund' }, { pattern: '^\\d+$' }, { tolerance: 0 }],
    gate: { minPassRate: 0.9 },
  })
})

test('JSON is accepted', () => {
  const file = {
    project: 'p',
    agent: { name: 'a', url: 'http://a.test' },
    dataset: { name: 'd', file: 'f', input: null },
  }
  expect(parse(JSON.stringify(file, null, '\t'))).toMatchObject({ ...file, concurrency: 16 })
})

test.each<[string, object]>([
  ['  version: 1.10', { agent: { version: '1.10' } }],
  ['  headers: { X-Key: 007 }', { agent: { headers: { 'X-Key': '007' } } }],
  ['  notes: $${N} ${TRICKY}', { agent: { notes: '${N} ${N}: #x' } }],
  ['  parameters: { seed: 9007199254740991 }', { agent: { parameters: { seed: 9007199254740991 } } }],
  ['  parameters: { seed: 1234567890123456789 }', { agent: { parameters: '{"seed":1234567890123456789}' } }],
  ['  body: &b { n: 1.10 }\n  parameters: { <<: *b }', { agent: { body: '{"n":1.10}', parameters: { n: 1.1 } } }],
  ['  parameters: { seed: 10000000000000000 }', { agent: { parameters: '{"seed":10000000000000000}' } }],
  [
    'metrics: [{ type: LLM_JUDGE, provider: j, parameters: { temperature: 0.0 } }]',
    { metrics: [{ parameters: { temperature: 0 } }] },
  ],
  [
    'metrics: [{ type: TOOL_CALL_MATCH, tools: [a, { name: b, arguments: { id: [-9007199254740993] } }] }]',
    { metrics: [{ tools: ['a', { arguments: '{"id":[-9007199254740993]}' }] }] },
  ],
  ['trials: ${N}', { trials: 4 }],
  ['metrics: [{ type: NUMERIC_MATCH, min: "${LOW}" }]', { metrics: [{ min: -1.5 }] }],
  ['prompt: { name: p, template: "${TOKEN} ${{price}}" }', { prompt: { template: '${TOKEN} ${{price}}' } }],
  [
    'metrics:\n- &m { type: CONTAINS, value: 1.10 }\n- { <<: *m, negate: true }',
    { metrics: [{ value: '1.10' }, { value: '1.10', negate: true }] },
  ],
])('%j', (tail, settings) => {
  expect(parse(HEAD + tail)).toMatchObject(settings)
})

test.each([
  ['  body: { n: 1.10, id: 12345678901234567890, zip: 00501 }', '{"n":1.10,"id":12345678901234567890,"zip":"00501"}'],
  ['  parameters: &p { n: 1.10 }\n  body: { <<: *p, q: x }', '{"n":1.10,"q":"x"}'],
  [`  body: '{"q": "{{input}}"}'`, '{"q": "{{input}}"}'],
  ['  body: "{{input}}"', '"{{input}}"'],
  ['  body:', undefined],
])('%j sends %s', (tail, body) => {
  expect(parse(HEAD + tail).agent.body).toBe(body)
})

test.each([
  ['concurency: 3', /:6: The file has the unknown key "concurency" \(did you mean "concurrency"\?\)/],
  ['metrics:\n- type: REGEX_MATCH\n  patern: a', /:8: metrics\[0\] .*did you mean "pattern"/],
  ['metrics: [{ type: EXACT }]', /must be one of EXACT_MATCH/],
  ['gate: { minPassRate: 90 }', /:6: gate.minPassRate must be at most 1/],
  ['trials:\u00a02\nretries: 1', /:6: This line has a no-break space/],
  ['gate:\n\u00a0\u00a0minPassRate: 1', /:7: This line has a no-break space/],
  ['```', /:6: This is a Markdown code fence/],
  ['gate:', /:6: gate has no value/],
  ['  parameters: [1]', /:6: agent.parameters must be a set of keys and values\.$/],
  ['  parameters: hunter2', /:6: agent.parameters must be a set of keys and values, or the JSON text of one/],
  ['  parameters: { a: "\\0", n: 1.10 }', /:6: agent.parameters must not hold a NUL/],
  ['passThreshold: 0.5', /needs metrics/],
  ['  version: ${MISSING}', /:6: The environment variable MISSING is not set/],
  ['  version: ${BLANK}', /BLANK is empty/],
  ['  version: ${MISSING:-hunter2}', /takes no default/],
  ['  body:\n    q: {{input}}', /:7: A value needs quotes/],
  ['  body: &b { a: *b }', /:6: This alias is inside/],
  ['  <<: 5', /Merge sources must be maps/],
  ['  name: b', /:6: This key appears twice/],
  ['  notes: "\\d hunter2"', /Use single quotes/],
  ['trials: ${TOKEN}', /trials must be a whole number/],
  ['  protocol: ${TOKEN}', /must be one of JSON/],
  ['  headers: { A: ${TOKEN} }', /needs quotes/],
  ['  headers: { A: "hunter2 é" }', /one line of ASCII/],
  ['  headers: { Bearer hunter2 }', /agent.headers has a key that is not a valid header name/],
  ['  headers: { Authorization:Bearer hunter2 }', /colon needs a space/],
  ['  headers:\n    A: *hunter2', /:7: No anchor/],
  ['  headers:\n    A: |hunter2', /:7: .*needs quotes/],
  ['  headers:\n    A: !hunter2 x', /:7: .*needs quotes/],
  ['  headers:\n    A: "hunter2', /closing quote/],
])('%j is refused without showing a secret', (tail, message) => {
  const refusal = (text: unknown) => expect.objectContaining({ code: 'BAD_INPUT', message: text })
  expect(() => parse(HEAD + tail)).toThrow(refusal(expect.stringMatching(message)))
  expect(() => parse(HEAD + tail)).toThrow(refusal(expect.not.stringContaining('hunter2')))
})

test('an empty file points to forge init', () => {
  expect(() => parse('# nothing\n')).toThrow(/forge init/)
})

test('a column is given by its number, with or without quotes', () => {
  const source = HEAD.replace('file: d.csv', "file: d.csv, header: false, input: 1, expected: '6'")
  expect(parse(source).dataset).toMatchObject({ header: false, input: '1', expected: '6' })
})
