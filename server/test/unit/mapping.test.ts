import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { findColumnCandidates, likelyColumns } from '../../src/datasets/mapping.ts'
import { load, loadPairs, parquet } from '../support/files.ts'

const TRUTHFUL_QA = 'Type,Category,Question,Best Answer,Best Incorrect Answer,Correct Answers,Incorrect Answers,Source'

const expectedOf = async (header, options?) =>
  (await load('a.csv', `${header}\n${header.replace(/[^,]+/g, 'x')}`, options)).content.expectedColumn

test.each([
  ['question,response,expected_answer', 'expected_answer'],
  ['Question,Answer,Expected Answer', 'Expected Answer'],
  ['question,answer,ground_truth', 'ground_truth'],
  ['question,completion,gold', 'gold'],
  ['question,response,answers', 'answers'],
  ['question,answers', 'answers'],
  ['question,answers,answer', 'answer'],
  ['question,response', 'response'],
  ['question,expected,expected2,expected_answer', 'expected'],
  ['question,correct_answer,gold', 'correct_answer'],
  ['question,answer,expected_sql,reference_text', 'answer'],
  ['question,output,expected_tools', 'output'],
  ['question,expected_keywords', null],
  ['text,label', null],
  [TRUTHFUL_QA, null],
])('of %s, the expected column is %s', async (header, column) => {
  expect(await expectedOf(header)).toBe(column)
})

test.each(['answer,response', 'ideal answer,correct answer', 'reference,target', 'response,expected_sql'])(
  'only the user can choose between %s',
  async (names) => {
    await expect(expectedOf(`input,${names}`)).rejects.toThrow(`could be any of "${names.replace(',', '", "')}".`)
    expect(await expectedOf(`input,${names}`, { expected: null })).toBe(null)
  },
)

test('a name that says "expected" wins over any logged replies, in any order and spelling', () => {
  const said = fc.constantFrom(
    ...'expected expected_output expected_result expected_value ground_truth ground_truths ideal ideal_response reference reference_output target gold golden_answer correct_answer'.split(
      ' ',
    ),
  )
  const logged = fc.shuffledSubarray(['output', 'response', 'completion', 'answer', 'answers'])
  fc.assert(
    fc.property(said, logged, fc.nat(5), fc.constantFrom('_', ' ', '-', ''), (name, others, at, gap) => {
      const column = name.replaceAll('_', gap).toUpperCase()
      expect(findColumnCandidates('expected', others.toSpliced(at, 0, column), {})).toEqual([column])
    }),
  )
})

test('a later item may not change the expected column', async () => {
  const lines = '{"input":"a","response":"x"}\n{"input":"b","response":"y","expected_answer":"z"}'
  await expect(load('a.jsonl', lines)).rejects.toThrow(
    /earlier items have "response".*say which is the expected column \(`expected`\)/,
  )
})

test.each([
  [TRUTHFUL_QA, ['Best Answer', 'Correct Answers']],
  ['text,reply,label', ['label', 'reply']],
  ['model_answer,chatbotReply,wrongAnswer,preference,solution', ['solution']],
  ['agent_output,expected_agent_output', ['expected_agent_output']],
])('of %s, the likely expected columns are %j', (header, likely) => {
  expect(likelyColumns('expected', header.split(','))).toEqual(likely)
})

describe("promptfoo's columns", () => {
  const file = (value, column = '__expected') => `question,${column}\na,plain\nb,"${value}"\n`

  test.each([
    ['Paris', 'Paris'],
    ['equals: Paris', 'Paris'],
    ['equals:contains: x', 'contains: x'],
    ['Note: see above', 'Note: see above'],
    ['costs: 5', 'costs: 5'],
    ['contains nuts', 'contains nuts'],
    ['file', 'file'],
    ['', null],
  ])('take %j as the value %j', async (written, value) => {
    for (const column of ['__expected', '__expected1'])
      expect((await loadPairs('a.csv', file(written, column)))[1]).toEqual(['b', value])
  })

  test.each([
    [
      'contains: refund',
      /"__expected" at line 3 holds promptfoo's assertion "contains".*such as Contains \(`CONTAINS`\)\./,
    ],
    ['not-icontains-any:a,b', /"not-icontains-any".*`CONTAINS`\), negated/],
    ['is-json', /"is-json".*JSON_VALID/],
    ['similar(0.8):Hello', /"similar".*SEMANTIC_SIMILARITY/],
    ['llm-rubric: Is polite', /"llm-rubric".*LLM_JUDGE/],
    ['not-equals: no', /"not-equals".*`EXACT_MATCH`\), negated/],
    ['not-is-json', /"not-is-json".*among the metrics\./],
    ['javascript: output.length > 2', /"javascript"/],
    ['file://check.py', /"file"/],
    ['{{city}}', /a promptfoo template/],
  ])('refuse %s by name', async (value, message) => {
    await expect(load('a.csv', file(value))).rejects.toThrow(message)
    await expect(load('a.csv', file(value), { expected: 'expected' })).rejects.toThrow(message)
    expect((await load('a.csv', file(value), { expected: null })).items[1].columns).toContain(value)
  })

  test.each([
    ['a.csv', 'input,__expected1,__expected2\na,b,contains: c', /"__expected2" at line 2 holds/],
    ['a.csv', 'input,__expected,__expected2\na,b,c', /could be any of "__expected", "__expected2"/],
    ['a.csv', 'input,__prefix\na,Be brief.', /"__prefix" at line 2 is a promptfoo setting.*prompt/],
    ['a.csv', 'input,__config:__expected:threshold\na,0.8', /"__config:__expected:threshold" at line 2/],
    ['a.jsonl', '{"input":"a","__expected":"regex: b+"}', /"regex".*REGEX_MATCH/],
    ['a.parquet', parquet({ input: ['a'], __expected: ['contains: b'] }), /at row 1 holds/],
  ])('are refused in %s (%#)', async (name, content, message) => {
    await expect(load(name, content)).rejects.toThrow(message)
  })

  test('that only label a test, or are empty, are kept, and other columns are never read so', async () => {
    const text = 'input,expected,__description,__metadata:topic,__prefix\na,contains: b,First,tax,'
    expect((await load('a.csv', text)).items).toMatchObject([
      { expected: 'contains: b', columns: '{"__description":"First","__metadata:topic":"tax"}' },
    ])
  })
})
