import type { Json } from '@broks-forge/sdk/json'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { CallFailed } from '../../src/platform/network/send.ts'
import type { Answer } from '../../src/agents/replies/answer.ts'
import { createGrader, decideOutcome } from '../../src/metrics/grade.ts'
import { defaultProfile } from '../../src/metrics/profiles.ts'
import { createScorer } from '../../src/metrics/scorers.ts'
import { metricOf, sampleOf, score } from '../support/samples.ts'

const DRAFT_7 = 'https://json-schema.org/draft-07/schema'
const DRAFT_2019 = 'https://json-schema.org/draft/2019-09/schema'
const UNIQUE = { schema: { uniqueItems: true } }
const PATTERNS = { schema: { required: ['a'], properties: { a: { pattern: '^x' }, b: { pattern: '^y' } } } }

type Case = [output: string, expected: Json | undefined, passed: boolean | null, options?: object]

const CASES: Record<string, Case[]> = {
  EXACT_MATCH: [
    [' Paris\n', 'paris', true],
    ['Paris', 'paris', false, { caseSensitive: true }],
    ['Paris.', 'Paris', false],
    ['cafe\u0301', 'café', true],
    ['STRASSE', 'straße', true],
    ['a\r\nb', 'a\nb', true],
    ['x²', 'x2', false],
    ['PARIS', 'paris', true, { verbatim: true }],
    ['Paris\n', 'Paris', false, { verbatim: true }],
    ['cafe\u0301', 'café', false, { verbatim: true }],
    [' paris', 'Paris', false, { negate: true }],
    ['Berne', ['Bern', 'Berne'], false, { negate: true }],
    ['Basel', ['Bern', 'Berne'], true, { negate: true }],
    ['Basel', undefined, null, { negate: true }],
    ['7', '007', false],
    ['', undefined, null],
    ['in Rome', undefined, true, { value: 'in {{city}}' }],
    ['Berne', ['Bern', 'Berne'], true],
    ['Basel', ['Bern', 'Berne'], false],
    ['Berne', '["Bern", "Berne"]', true],
    ["Côte d'Or", `['Dijon', "Côte d'Or"]`, true],
    ['Berne', undefined, true, { value: ['Bern', 'Berne'] }],
    ['Rome', undefined, true, { value: ['Roma', '{{city}}'] }],
    ['Bern', undefined, false, { value: '["Bern"]' }],
    ['["Bern", "Berne"]', ['Bern', 'Berne'], true],
    ['["Bern"]', ['Bern', 'Berne'], false],
    ['["Bern", "Berne"]', '["Bern", "Berne"]', true],
    ["['a', 'b']", "['a', 'b']", true],
    ['Bern', ['Bern', 'Berne'], false, { list: 'WHOLE' }],
    ['["a"]', [['a'], ['b']], true, { list: 'ANY' }],
    ['{"a":1}', [{ a: 1 }, { b: 2 }], false],
    ['Denver', { text: ['Denver Broncos', 'Denver'], answer_start: [1, 1] }, true],
    ['Denver', [{ text: 'Denver', answer_start: 1 }], true],
    ['', ['', 'a'], false],
    ['', [], null],
    ['[]', [], true],
  ],
  CONTAINS: [
    ['A REFUND is due', ' refund ', true],
    ['refunds', 'x', false, { value: 'refund ' }],
    ['A REFUND', 'refund', false, { caseSensitive: true }],
    ['sorry', 'x', false, { value: 'sorry', negate: true }],
    ['STRASSE', 'straße', false, { verbatim: true }],
    ['cafe\u0301', 'CAFE', true, { verbatim: true }],
    ['a refund', 'refund ', false, { verbatim: true }],
    ['ΟΔΟΣΗΜΑΝΣΗ', 'οδος', true],
    ['anything', undefined, null, { negate: true }],
    ['anything', 'x', null, { value: '{{note?}}' }],
    ['It is Berne.', ['Basel', 'Berne'], true],
    ['You are stupid.', ['idiot', 'stupid'], false, { negate: true }],
    ['["stupid"]', ['idiot', 'stupid'], false, { negate: true }],
    ['You are right.', ['idiot', 'stupid'], true, { negate: true }],
    ['anything', [], true, { negate: true }],
    ['red and blue', ['red', 'blue'], true, { all: true }],
    ['red', undefined, false, { value: ['red', 'blue'], all: true }],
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
    ['It is 60', ['60', '0.6'], true],
    ['It is 60', [0.6, 60], true],
    ['61', ['60', 'sixty'], false],
    ['2', '[1, 2]', false],
    ['[1.0, 2]', [1, 2], true],
    ['0.33', '1/3', true, { tolerance: 0.01 }],
    ['7/2', undefined, false, { min: 0, max: 3 }],
  ],
  CHOICE_MATCH: [
    ['The answer is (B).', 'b', true],
    ['B', 'B) Paris', true],
    ['C', ['B', 'C'], true],
    ['A', 'B', false],
    ['B or C', 'B', false],
    ['Paris', 'B', false],
    ['B', '1', null],
    ['B', 'Paris', null],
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
    ['["a"]', undefined, true, { schema: { $schema: DRAFT_7, items: [{ type: 'string' }] } }],
    ['[1]', undefined, false, { schema: { $schema: DRAFT_7, items: [{ type: 'string' }] } }],
    ['{"a":1}', undefined, false, { schema: { $schema: DRAFT_2019, dependentRequired: { a: ['b'] } } }],
    ['1', undefined, true, { schema: { 'x-order': 1, example: 1, propertyOrdering: [], format: 'int32' } }],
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
    ['14.3', '3.14', false],
    ['3,000', '3000', true],
    ['2.50', '2.5', true],
    ['100', '1', false],
    ['-5', '5', false],
    ['2/1', '1/2', false],
    ['2024-01-02', '2024-02-01', false],
    ['COVID-19', 'covid 19', true, { threshold: 1 }],
    ['the Broncos', ['Denver', 'Broncos'], true],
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
  [{ column: 'tools' }, undefined, null],
  [{ column: '{{tools?}}' }, 'find', true],
  [{ column: '{{tools?}}' }, undefined, false],
  [{ column: 'tools?' }, undefined, false],
  [{ column: '{{tools}}' }, undefined, null],
  [{ column: 'tools' }, [{ name: 'find', input_parameters: { id: 3 }, output: null }], false],
  [{ column: 'tools' }, [{ name: 'find', kwargs: { id: 2 } }], true],
  [{ column: 'tools' }, [{ id: 'c', type: 'function', function: { name: 'find', arguments: '{"id":2}' } }], true],
  [{ column: 'tools' }, [{ name: 'find', with: { id: 3 } }], null],
  [{ column: 'tools' }, [{ name: 'find', args: { id: 2 }, input: { id: 3 } }], null],
])('TOOL_CALL_MATCH %j with the cell %j is %s', async (options, tools, passed) => {
  const toolCalls = [
    { name: 'find', arguments: { id: 1, deep: true } as Json },
    { name: 'find', arguments: { id: 2 } },
    { name: 'pay', arguments: null },
  ]
  expect(await score('TOOL_CALL_MATCH', options, sampleOf({ toolCalls }, { tools }))).toMatchObject({ passed })
})

test.each([[[]], [['find']]])('TOOL_CALL_MATCH of %j is unscored where the reply shows no tools', async (tools) => {
  expect(await score('TOOL_CALL_MATCH', { tools }, sampleOf({ toolCalls: null }))).toMatchObject({
    passed: null,
    detail: expect.stringContaining('`tool_calls`'),
  })
  expect(await score('TOOL_CALL_MATCH', { tools }, sampleOf({ toolCalls: [] }))).toMatchObject({ passed: !tools[0] })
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
  ['REGEX_MATCH', { pattern: '(?i){{banned}}', negate: true }, /\{\{banned\}\} would not be filled in/],
  ['JSON_VALID', { schema: { requierd: ['a'] } }, /Did you mean "required"/],
  ['JSON_VALID', { schema: { $schema: DRAFT_7, prefixItems: [] } }, /draft-07 would ignore/],
  ['JSON_VALID', { schema: { $schema: 'http://json-schema.org/draft-04/schema#' } }, /declares .*draft-04/],
  ['CONTAINS', { all: true, negate: true }, /either all or negate/],
  ['JSON_MATCH', { value: '{a}' }, /value is not JSON/],
  ['LENGTH', { min: 2, max: 1 }, /min above its max/],
  ['NUMERIC_MATCH', { min: 1, tolerance: 1 }, /either min and max/],
  ['TOOL_CALL_MATCH', {}, /expected calls \(`tools`\) or a column/],
])('%s %j is refused beforehand', (type, options, message) => {
  expect(() => createScorer(metricOf(type, options))).toThrow(message)
})

// Each of these would take minutes or more if it were not linear.
test.each<[string, object, () => string, boolean]>([
  ['EXACT_MATCH', {}, () => `a${'\u0301\u0316'.repeat(1_000_000)}`, false],
  ['REGEX_MATCH', { pattern: '^(a+)+$' }, () => `${'a'.repeat(100_000)}!`, false],
  ['NUMERIC_MATCH', {}, () => '1'.repeat(10_000_000), false],
  ['NUMERIC_MATCH', {}, () => `1${'(\\boxed{ '.repeat(500_000)}`, false],
  ['NUMERIC_MATCH', {}, () => 'The answer is 1 or '.repeat(100_000), false],
  ['TOKEN_F1', {}, () => '1,111'.repeat(500_000), false],
  ['JSON_VALID', UNIQUE, () => JSON.stringify(Array.from({ length: 200_000 }, (_, id) => ({ id }))), true],
])('%s finishes on a pathological output', async (type, options, write, passed) => {
  expect(await score(type, options, sampleOf({ output: write() }, { expected: '5' }))).toMatchObject({ passed })
})

describe('the outcome of a run', () => {
  const outcome = (passes: (boolean | null | 'n/a')[], passThreshold?: number, weights: number[] = []) =>
    decideOutcome(
      {
        metrics: passes.map((_, index) => metricOf('NON_EMPTY', { label: `${index}`, weight: weights[index] })),
        passThreshold,
      },
      { ...passes.map((passed) => (passed === 'n/a' ? null : { passed, score: null })) },
    )

  test.each<[(boolean | null | 'n/a')[], number | undefined, string, number[]?]>([
    [[true, true], undefined, 'PASSED'],
    [[true, null], undefined, 'UNSCORED'],
    [[false, null], undefined, 'FAILED'],
    [[true, 'n/a'], undefined, 'PASSED'],
    [[true, false, 'n/a'], 0.5, 'PASSED'],
    [['n/a', 'n/a'], undefined, 'UNSCORED'],
    [['n/a'], 0.5, 'UNSCORED'],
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

  test('is UNSCORED under the default metrics where the item has no expected value', async () => {
    const grade = createGrader(defaultProfile())
    expect(await grade(sampleOf({ output: 'a' }))).toMatchObject({ outcome: 'UNSCORED' })
    expect(await grade(sampleOf({ output: '' }))).toMatchObject({ outcome: 'FAILED' })
    expect(await grade(sampleOf({ output: 'a' }, { expected: 'a' }))).toMatchObject({ outcome: 'PASSED' })
  })

  test('is UNSCORED when a metric overflows the stack', async () => {
    const grade = createGrader({ metrics: [metricOf('JSON_VALID', { schema: { items: { $ref: '#' } } })] })
    const output = '['.repeat(100_000) + ']'.repeat(100_000)
    expect(await grade(sampleOf({ output }))).toMatchObject({ outcome: 'UNSCORED' })
  })
})

test.each([
  ['Refunds take 5 business days.', true],
  ['New York City', false],
  ['{"a": 1, "b": 2}', false],
])('a missed exact match of %j points to a judge: %s', async (expected, doesPoint) => {
  const { passed, detail } = await score('EXACT_MATCH', {}, sampleOf({ output: 'other' }, { expected }))
  expect([passed, detail.includes('LLM_JUDGE')]).toEqual([false, doesPoint])
})
