import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ARTICLES, load } from '../support/files.ts'

const SQUAD = JSON.stringify(ARTICLES)
const LINES = ARTICLES.data.map((article) => JSON.stringify(article)).join('\n')
const QUESTIONS = '$.data[*].paragraphs[*].qas[*]'

const columnsIn = ({ items }) => items.map(({ columns }) => JSON.parse(columns))

test('each question is an item, with the plain fields of what encloses it', async () => {
  const dataset = await load('a.json', SQUAD, { records: QUESTIONS })
  expect(dataset.items[0]).toMatchObject({ input: 'Which river?', expected: '[{"text":"Aare","answer_start":12}]' })
  expect(columnsIn(dataset)).toEqual([
    { id: 'q1', level: 1, context: 'Bern is on the Aare.', title: 'Bern', version: '1.1' },
    { id: 'q2', level: 3, context: 'Bern is on the Aare.', title: 'Bern', version: '1.1' },
    { id: 'q3', level: 2, context: 'Oslo is in Norway.', title: 'Oslo', version: '1.1' },
  ])
})

test.each([
  ['a.json', SQUAD, '$..qas[*]', ['q1', 'q2', 'q3']],
  ['a.json', SQUAD, 'data[*].paragraphs[*].qas', ['q1', 'q2', 'q3']],
  ['a.json', SQUAD, '$.data[-1]..qas', ['q3']],
  ['a.json', SQUAD, '$..qas[?@.level > 1]', ['q2', 'q3']],
  ['a.jsonl', LINES, '$.paragraphs[*].qas[*]', ['q1', 'q2', 'q3']],
])('%s is read by a path (%#)', async (name, text, records, keys) => {
  expect((await load(name, text, { records })).items.map(({ key }) => key)).toEqual(keys)
})

test.each(['$.groups[*].qas[*]', '$.groups[*].qas', '$.groups[?@.qas].qas[*]'])(
  'an empty list is no break in %s',
  async (records) => {
    const text = '{"groups":[]}\n{"groups":[{"qas":[]},{"qas":["a"]}]}'
    expect((await load('a.jsonl', text, { records })).items).toHaveLength(1)
  },
)

test('an outer field is neither lost nor taken for the id, and values are kept as written', async () => {
  const text = '{"id":9007199254740993,"topic":"outer","n":NaN,"qas":[{"input":"a","topic":1.10},"b"]}'
  expect((await load('a.json', text, { records: '$.qas' })).items).toMatchObject([
    { key: null, input: 'a', columns: '{"parent_id":9007199254740993,"parent_topic":"outer","topic":1.10}' },
    { key: null, input: 'b', columns: '{"parent_id":9007199254740993,"topic":"outer"}' },
  ])
})

test.each([
  ['a.json', SQUAD, {}, QUESTIONS, 3],
  ['a.json', SQUAD, { input: null }, QUESTIONS, 3],
  ['a.json', SQUAD, { input: 'title' }, QUESTIONS, 3],
  ['a.json', JSON.stringify(ARTICLES.data), {}, '$[*].paragraphs[*].qas[*]', 3],
  ['a.jsonl', LINES, {}, '$.paragraphs[*].qas[*]', 3],
  ['a.jsonl', `{"text":"t","Bob's list":[{"question":"a","answer":1}]}`, {}, "$['Bob\\'s list'][*]", 1],
])(
  'without `records`, groups in %s are refused with paths that work (%#)',
  async (name, text, options, path, count) => {
    const { message } = await load(name, text, options).catch((error) => error)
    const [items, groups] = [...message.matchAll(/`records: (.+?)`/g)].map(([, quoted]) => JSON.parse(quoted))
    expect(items).toBe(path)
    expect((await load(name, text, { records: items, input: 'question' })).items).toHaveLength(count)
    expect((await load(name, text, { records: groups, input: null })).items).toHaveLength(Math.min(count, 2))
  },
)

test.each([
  [{ question: 'a', examples: [{ question: 'b', answer: 'c' }] }, {}],
  [{ messages: [{ role: 'user', text: 'a' }] }, {}],
  [{ ticket: 'a', history: [{ question: 'b', answer: 'c' }] }, { input: 'ticket' }],
  [{ topic: 'a', documents: [{ text: 'b' }] }, { input: null }],
])('%j is one item, although it holds a list', async (item, options) => {
  expect((await load('a.jsonl', JSON.stringify(item), options)).content.itemCount).toBe(1)
})

test.each([
  ['a.json', SQUAD, '$.data[', /records is not a JSONPath/],
  [
    'a.json',
    SQUAD,
    '$.data[*].qas[*]',
    `finds nothing at $.data[*].qas[*]. Perhaps ${QUESTIONS} (\`records: "${QUESTIONS}"\`).`,
  ],
  ['a.json', SQUAD, '$..level', 'The item at $.data[0].paragraphs[0].qas[0].level must be an object'],
  ['a.jsonl', '{"qas":["a"]}\n{"qas":[{"n":1}]}', '$.qas', 'The item at $.qas[0] of line 2 has no value for its input'],
  ['a.jsonl', '{"qas":["a"]}\n{"QAs":["b"]}', '$.qas[*]', 'cannot follow $.qas[*]: line 2 has no "qas".'],
  ['a.jsonl', '{"QAs":["a"]}\n{"qas":["b"]}', '$..qas[*]', 'line 1 has no "qas".'],
  ['a.jsonl', '{"qas":["a"]}\n{"qas":null}', '$.qas[*]', '$.qas of line 2 is not a list.'],
  ['a.json', '{"data":[{"qas":["a"]},{"QAs":["b"]}]}', '$.data[*].qas', '$.data[1] has no "qas".'],
  ['a.json', SQUAD.slice(0, -1), QUESTIONS, /stops at line 1/],
  ['a.json', '{"qas":[{"input":"a","input":"b"}]}', '$.qas', /repeats the key "input"/],
  ['a.json', `{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}`, '$.a', /nested over 200 deep/],
  ['a.json', `{"a":${'['.repeat(100)}${']'.repeat(100)}}`, '$..qas', /`records`\) cannot be followed/],
  ['a.csv', 'input\na', QUESTIONS, /`records`\) is for JSON and JSON Lines/],
])('%s is refused with its cause (%#)', async (name, text, records, message) => {
  await expect(load(name, text, { records })).rejects.toThrow(message)
})

test.each([
  [/at most 100 MB/, () => Buffer.alloc(100_000_001, ' ').fill('{', 0, 1)],
  [/at most 1,000,000 items/, () => JSON.stringify({ qas: Array(1_000_001).fill('') })],
  [/\$\.qas\[0\] is over the limit of 1 MB/, () => JSON.stringify({ context: 'x'.repeat(1_000_000), qas: ['a'] })],
  [/over 500 MB once each has/, () => JSON.stringify({ context: 'x'.repeat(900_000), qas: Array(600).fill('a') })],
])('a file is refused as %s', async (message, content) => {
  await expect(load('a.json', content(), { records: '$.qas[*]' })).rejects.toThrow(message)
})

test('nested items are the same version as the flat ones', async () => {
  const groups = fc.array(
    fc.record({ context: fc.string(), qas: fc.array(fc.record({ input: fc.string() }), { minLength: 1 }) }),
    { minLength: 1 },
  )
  const property = fc.asyncProperty(groups, async (data) => {
    const flat = data.flatMap(({ context, qas }) => qas.map((item) => ({ ...item, context })))
    const nested = await load('a.json', JSON.stringify({ data }, null, 1), { records: '$.data[*].qas[*]' })
    expect(nested).toEqual(await load('a.json', JSON.stringify(flat)))
  })
  await fc.assert(property, { numRuns: 50 })
})
