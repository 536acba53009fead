import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { CallFailed } from '../../src/platform/send.ts'
import type { Answer } from '../../src/agents/answer.ts'
import { graderFor, outcomeOf } from '../../src/metrics/grade.ts'
import { lastNumber } from '../../src/metrics/last-number.ts'
import { metricSchema, type Metric } from '../../src/metrics/metric-schema.ts'
import type { Sample } from '../../src/metrics/scorer.ts'
import { scorerFor } from '../../src/metrics/scorers.ts'
import type { Json } from '../../src/platform/json.ts'

const metricOf = (type: string, options: object = {}) =>
  ({ label: type, ...metricSchema.parse({ type, ...options }) }) as Metric

function sampleOf(answer: Partial<Answer>, values: Record<string, Json | undefined> = {}): Sample {
  const expected = typeof values.expected === 'string' ? values.expected : null
  const usage = { inputTokens: null, outputTokens: null, cachedTokens: null, reasoningTokens: null, costUsd: null }
  return {
    item: { sequence: 1, key: null, input: 'q', inputIsJson: false, expected, expectedIsJson: false, columns: null },
    input: 'q',
    answer: {
      ...usage,
      output: '',
      reasoning: null,
      toolCalls: null,
      finishReason: null,
      firstTokenMs: null,
      ...answer,
    },
    latencyMs: 100,
    lookUp: (name) => values[name],
  }
}

const score = async (type: string, options: object, sample: Sample) => scorerFor(metricOf(type, options)).score(sample)

const UNIQUE = { schema: { uniqueItems: true } }
const PATTERNS = { schema: { required: ['a'], properties: { a: { pattern: '^x' }, b: { pattern: '^y' } } } }

type Case = [output: string, expected: string | undefined, passed: boolean | null, options?: object]

const CASES: Record<string, Case[]> = {
  EXACT_MATCH: [
    [' Paris\n', 'paris', true],
    ['Paris', 'paris', false, { caseSensitive: true }],
    ['Paris.', 'Paris', false],
    ['cafe\u0301', 'café', true],
    ['STRASSE', 'straße', true],
    ['a\r\nb', 'a\nb', true],
    ['x²', 'x2', false],
    ['7', '007', false],
    ['', undefined, null],
    ['in Rome', undefined, true, { value: 'in {{city}}' }],
  ],
  CONTAINS: [
    ['A REFUND is due', ' refund ', true],
    ['refunds', 'x', false, { value: 'refund ' }],
    ['A REFUND', 'refund', false, { caseSensitive: true }],
    ['sorry', 'x', false, { value: 'sorry', negate: true }],
    ['ΟΔΟΣΗΜΑΝΣΗ', 'οδος', true],
    ['anything', undefined, null, { negate: true }],
    ['anything', 'x', null, { value: '{{note?}}' }],
  ],
  REGEX_MATCH: [
    ['42', undefined, true, { pattern: '^\\d+$' }],
    ['a 42', undefined, false, { pattern: '\\d+', fullMatch: true }],
    ['ab', undefined, true, { pattern: 'a|ab', fullMatch: true }],
    ['yes', undefined, true, { pattern: '\\Ayes\\Z' }],
    ['\\Z', undefined, true, { pattern: '\\\\Z' }],
    ['YES', undefined, true, { pattern: '(?i)yes' }],
    ['42', undefined, false, { pattern: '\\d', negate: true }],
  ],
  NUMERIC_MATCH: [
    ['Answer: 125', '25', false],
    ['$1,250.00', '1250', true],
    ['3 + 4 makes 7.', 'Add 3 and 4\n#### 7', true],
    ['-5', '5', false],
    ['9007199254740993', '9007199254740992', false],
    ['1e3', '1000', true],
    ['0.3', '0.4', true, { tolerance: 0.1 }],
    ['0.29', '0.4', false, { tolerance: 0.1 }],
    ['10', undefined, true, { min: 0, max: 10 }],
    ['-0.1', undefined, false, { min: 0 }],
    ['none', '5', false],
    ['5', 'five', null],
  ],
  JSON_VALID: [
    [' {"a":1}\n', undefined, true],
    ['```json\n{}\n```', undefined, false],
    ['', undefined, false],
    ['{"a":"x","b":"y"}', undefined, true, PATTERNS],
    ['{"a":"x","b":"x"}', undefined, false, PATTERNS],
    ['{}', undefined, false, { schema: { required: ['constructor'] } }],
    ['1', undefined, false, { schema: { $async: true, type: 'string' } }],
    ['[{"a":1,"b":2},{"b":2,"a":1.0}]', undefined, false, UNIQUE],
    ['[1,"1",[1],{"a":1}]', undefined, true, UNIQUE],
    ['19.99', undefined, true, { schema: { multipleOf: 0.01 } }],
    ['19.999', undefined, false, { schema: { multipleOf: 0.01 } }],
    ['1e999', undefined, false, { schema: { multipleOf: 3 } }],
    ['[1,1]', undefined, true, { schema: { uniqueItems: false } }],
  ],
  JSON_MATCH: [
    ['{"b":[1.0],"a":null}', '{"a":null,"b":[1]}', true],
    ['{}', '{"a":null}', false],
    ['[2,1]', '[1,2]', false],
    ['"1"', '1', false],
    ['9007199254740993', '9007199254740992', false],
    ['{"a":{"b":1,"c":2}}', '{"a":{"b":1}}', false],
    ['{"a":{"b":1,"c":2}}', '{"a":{"b":1}}', true, { subset: true }],
    ['{"said":"\\"C:\\\\new\\""}', '"C:\\new"', true, { value: '{"said":"{{expected}}"}' }],
    ['{"ids":[1]}', '[1]', true, { value: '{"ids":{{expected}}}' }],
    ['no', '{}', false],
    ['{}', 'no', null],
  ],
  TOKEN_F1: [
    ['The cat!', 'the dog', true],
    ['cat cat cat cat', 'cat', false],
    ['我爱北京', '北京', true],
    ['', 'cat', false],
    ['cat', '?', null],
  ],
  NON_EMPTY: [
    ['0', undefined, true],
    [' \n\u200b', undefined, false],
  ],
  LENGTH: [
    ['🙂🙂', undefined, true, { min: 2, max: 2 }],
    ['abc', undefined, false, { max: 2 }],
    ['', undefined, false, { min: 1 }],
  ],
}

describe.each(Object.entries(CASES))('%s', (type, cases) => {
  test.each(cases)('%j against %j is %s', async (output, expected, passed, options = {}) => {
    expect(await score(type, options, sampleOf({ output }, { expected, city: 'Rome' }))).toMatchObject({ passed })
  })
})

test.each([
  ['-$1,250.50', '-1250.50'],
  ['$-5', '-5'],
  ['\\boxed{-\\$5}', '-5'],
  ['-US$5', '-5'],
  ['-€ 5', '-5'],
  ['- $5', '5'],
  ['答案是-5', '-5'],
  ['－１２．５', '-12.5'],
  ['−3', '-3'],
  ['16-3', '3'],
  ['COVID-19', '19'],
  ['1,2,3', '3'],
  ['12,34,567', '1234567'],
  ['\\boxed{10{,}000}', '10000'],
  ['\\boxed{10,\\!000}', '10000'],
  ['1\u202f000 €', '1000'],
  ['about .5', '.5'],
  ['No.5', '5'],
  ['**18%**.', '18'],
  ['2eggs', '2'],
])('the last number of %j is %s', (text, number) => {
  expect(lastNumber(text)).toBe(number)
})

test('any integer is found with its thousands commas', () => {
  fc.assert(
    fc.property(fc.bigInt(), (n) => {
      expect(lastNumber(`Step 1 gives ${n.toLocaleString('en-US')}.`)).toBe(String(n))
    }),
  )
})

test.each<[string, number, Partial<Answer>, boolean | null]>([
  ['LATENCY', 100, {}, true],
  ['LATENCY', 99, {}, false],
  ['COST', 0, { costUsd: 0 }, true],
  ['COST', 0.01, { costUsd: 0.02 }, false],
  ['COST', 1, {}, null],
  ['TOKEN_COUNT', 10, { inputTokens: 6, outputTokens: 4 }, true],
  ['TOKEN_COUNT', 10, { inputTokens: 6, outputTokens: 5 }, false],
  ['TOKEN_COUNT', 10, { inputTokens: 6 }, null],
])('%s under %d with %j is %s', async (type, threshold, answer, passed) => {
  expect(await score(type, { threshold }, sampleOf(answer))).toMatchObject({ passed })
})

test.each<[object, Json | undefined, boolean | null]>([
  [{ tools: ['pay', 'find'] }, undefined, true],
  [{ tools: ['pay', 'find'], ordered: true }, undefined, false],
  [{ tools: ['find', 'pay'], ordered: true }, undefined, true],
  [{ tools: ['pay', 'pay'] }, undefined, false],
  [{ tools: ['find', { name: 'find', arguments: { id: 1 } }] }, undefined, true],
  [{ tools: [{ name: 'find', arguments: { id: 3 } }] }, undefined, false],
  [{ tools: [{ name: 'pay', arguments: {} }] }, undefined, true],
  [{ tools: [] }, undefined, false],
  [{ column: 'tools' }, 'find, pay', true],
  [{ column: 'tools' }, '[{"name":"find","arguments":{"id":2.0}}]', true],
  [{ column: 'tools' }, ['refund'], false],
  [{ column: 'tools' }, '[oops', null],
])('TOOL_CALL_MATCH %j with the cell %j is %s', async (options, tools, passed) => {
  const toolCalls = [
    { name: 'find', arguments: { id: 1, deep: true } as Json },
    { name: 'find', arguments: { id: 2 } },
    { name: 'pay', arguments: null },
  ]
  expect(await score('TOOL_CALL_MATCH', options, sampleOf({ toolCalls }, { tools }))).toMatchObject({ passed })
})

test.each([
  [{ text: '{"score":0.5,"detail":"fair"}' }, { passed: true, score: 0.5, detail: 'fair' }],
  [{ text: '{"score":0.4}' }, { passed: false }],
  [{ text: '{"score":1,"passed":false}' }, { passed: false }],
  [{ text: '{"score":8}' }, { passed: null }],
  [{ text: 'Looks fine to me' }, { passed: null }],
  [{ error: 'HTTP 500.' }, { passed: null, detail: 'The scorer failed. HTTP 500.' }],
])('CUSTOM reads %j', async (reply, result) => {
  const sample = {
    ...sampleOf({}),
    post: async () => reply.text ?? Promise.reject(new CallFailed({ message: reply.error })),
  }
  expect(await score('CUSTOM', { url: 'http://scorer.test' }, sample)).toMatchObject(result)
})

test.each<[string, object, string]>([
  ['CONTAINS', { value: '{{city}}' }, 'The item has no "city".'],
  ['CONTAINS', {}, 'The item has no expected value.'],
  ['JSON_MATCH', { value: '[1,2]' }, '$[1] differs.'],
  ['JSON_VALID', UNIQUE, 'output must NOT have duplicate items.'],
])('%s %j says why', async (type, options, detail) => {
  expect(await score(type, options, sampleOf({ output: '[1,1]' }))).toMatchObject({ detail })
})

test.each<[string, object, RegExp]>([
  ['REGEX_MATCH', { pattern: '(' }, /pattern cannot be used/],
  ['REGEX_MATCH', { pattern: 'a(?=b)' }, /no lookaround/],
  ['JSON_VALID', { schema: { type: 'strng' } }, /not valid JSON Schema/],
  ['JSON_VALID', { schema: { multipleOf: 0 } }, /not valid JSON Schema/],
  ['JSON_MATCH', { value: '{a}' }, /value is not JSON/],
  ['LENGTH', { min: 2, max: 1 }, /min above its max/],
  ['NUMERIC_MATCH', { min: 1, tolerance: 1 }, /either min and max/],
  ['TOOL_CALL_MATCH', {}, /either tools or a column/],
])('%s %j is refused beforehand', (type, options, message) => {
  expect(() => scorerFor(metricOf(type, options))).toThrow(message)
})

// Each of these would take minutes or more if it were not linear.
test.each<[string, object, () => string, boolean]>([
  ['EXACT_MATCH', {}, () => `a${'\u0301\u0316'.repeat(1_000_000)}`, false],
  ['REGEX_MATCH', { pattern: '^(a+)+$' }, () => `${'a'.repeat(100_000)}!`, false],
  ['NUMERIC_MATCH', {}, () => '1'.repeat(10_000_000), false],
  ['JSON_VALID', UNIQUE, () => JSON.stringify(Array.from({ length: 200_000 }, (_, id) => ({ id }))), true],
])('%s finishes on a pathological output', async (type, options, write, passed) => {
  expect(await score(type, options, sampleOf({ output: write() }, { expected: '5' }))).toMatchObject({ passed })
})

describe('the outcome of a run', () => {
  const outcome = (passes: (boolean | null)[], passThreshold?: number, weights: number[] = []) =>
    outcomeOf(
      { metrics: passes.map((_, index) => metricOf('NON_EMPTY', { weight: weights[index] })), passThreshold },
      passes.map((passed) => ({ passed, score: null, detail: null })),
    )

  test.each<[(boolean | null)[], number | undefined, string, number[]?]>([
    [[true, true], undefined, 'PASSED'],
    [[true, null], undefined, 'UNSCORED'],
    [[false, null], undefined, 'FAILED'],
    [[true, null], 0.5, 'PASSED'],
    [[false, null], 0.5, 'UNSCORED'],
    [[false, null], 0.6, 'FAILED'],
    [[true, true, false], 0.8, 'PASSED', [0.1, 0.7, 0.2]],
    [[true, false], 1, 'FAILED', [1e12, 1]],
  ])('%j at %s is %s', (passes, threshold, wanted, weights) => {
    expect(outcome(passes, threshold, weights)).toBe(wanted)
  })

  test('is UNSCORED exactly when the missing results could change it', () => {
    const results = fc.array(fc.constantFrom(true, false, null), { minLength: 1 })
    fc.assert(
      fc.property(results, fc.constantFrom(undefined, 0.1, 0.5, 0.75, 1), (passes, threshold) => {
        const assuming = (guess: boolean) =>
          outcome(
            passes.map((passed) => passed ?? guess),
            threshold,
          )
        expect(outcome(passes, threshold)).toBe(assuming(true) === assuming(false) ? assuming(true) : 'UNSCORED')
      }),
    )
  })

  test('leaves out a default metric that needs an expected value the item lacks', async () => {
    const grade = graderFor({ metrics: [metricOf('NON_EMPTY'), { ...metricOf('EXACT_MATCH'), ifExpected: true }] })
    expect(await grade(sampleOf({ output: 'a' }))).toMatchObject({ outcome: 'PASSED', results: [{}, null] })
    expect(await grade(sampleOf({ output: 'a' }, { expected: 'b' }))).toMatchObject({ outcome: 'FAILED' })
  })

  test('is UNSCORED when a metric overflows the stack', async () => {
    const grade = graderFor({ metrics: [metricOf('JSON_VALID', { schema: { items: { $ref: '#' } } })] })
    const output = '['.repeat(100_000) + ']'.repeat(100_000)
    expect(await grade(sampleOf({ output }))).toMatchObject({ outcome: 'UNSCORED' })
  })
})

test.each([
  ['Refunds take 5 business days.', true],
  ['New York City', false],
  ['{"a": 1, "b": 2}', false],
])('a missed exact match of %j points to metrics for free text: %s', async (expected, doesPoint) => {
  const { passed, detail } = await score('EXACT_MATCH', {}, sampleOf({ output: 'other' }, { expected }))
  expect([passed, detail.includes('TOKEN_F1')]).toEqual([false, doesPoint])
})
