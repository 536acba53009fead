import fc from 'fast-check'
import { expect, test } from 'vitest'
import { load, loadPairs, workbook } from '../support/files.ts'

/** Model-written, in MMLU's shape. */
const QUIZ = [
  ['Of these, which is a prime?', '1', '4', '7', 'C'],
  ['What names a bare string?', 'text', 'char', 'rope', 'A'],
  ['x = 1; y = 2; x + y', '1', '2', '3', 'C'],
]
const PAIRS = QUIZ.map((row) => [row[0], row[4]])
const NUMBERED = { header: false, input: '1', expected: 'column5' }

const written = (rows, separator = ',') =>
  rows
    .map((row) => row.map((cell) => (/[,;|"\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(separator))
    .join('\n')

test.each([
  ['a.csv', written(QUIZ)],
  ['a.csv', `\ufeff\r\n${written(QUIZ, ';')}`],
  ['a.csv', `sep=|\n${written(QUIZ, '|')}`],
  ['a.tsv', written(QUIZ, '\t')],
  ['a.xlsx', workbook({ Quiz: [[], ...QUIZ] })],
])('%s with no header is refused for that cause, and read whole with `header: false` (%#)', async (name, content) => {
  const refusal = /seems to have no header.*`header: false`.*`input: 1` and `expected: 5`/
  for (const options of [{}, { input: null }, { input: '1' }, { input: QUIZ[0][0] }])
    await expect(load(name, content, options)).rejects.toThrow(refusal)
  expect(await loadPairs(name, content, NUMBERED)).toEqual(PAIRS)
})

test.each([
  ['France,Paris\nPeru,Lima', {}],
  ['France,Paris\nPeru,Lima', { input: '1' }],
  ['Peru,Peru\nChad,Mali', {}],
  ['Peru,,Lima\nMali,x,Bamako', {}],
  ['Peru,Lima\ntext,Oslo', {}],
])('%j could be a header, so the advice starts with the other case', async (text, options) => {
  await expect(load('a.csv', text, options)).rejects.toThrow(
    /^[^`]*(`input`\) is given[^`]*)?If line 1 is an item and not a header, say so \(`header: false`\)/,
  )
})

test.each([
  ['When,What would you like to ask?\nMay,Why', { input: 'What would you like to ask?' }],
  ['0,1\nWhy,5', { input: '0' }],
  ['question,What did you think of it?\nWhy,Good', {}],
  ['What would you like to ask?,2024\nWhy,5', { input: 'What would you like to ask?', header: true }],
])('the unusual header of %j is still a header', async (text, options) => {
  expect(await loadPairs('a.csv', text, options)).toEqual([['Why', null]])
})

test('a lone column is the input, and no row is taken for a title', async () => {
  expect((await loadPairs('a.csv', 'Hello\n\ninput\n', { header: false })).flat()).toEqual([
    'Hello',
    null,
    'input',
    null,
  ])
})

test.each([
  ['a.csv', 'a,b\nc,d', { header: false }, /"column1", "column2". Name the input column by its number \(`input: 1`\)/],
  ['a.csv', 'a,b\nc,d', { header: false, input: '3' }, /is given as "3"/],
  ['a.csv', 'Title\na,b\nc,d', { header: false }, /first row at line 1 has 1 column, but line 2 has 2 values/],
  ['a.csv', 'a;1,5\nb;2,5', NUMBERED, /separator could be any of ",", ";".*sep=;/],
  ['a.jsonl', '{"input":"a"}', { header: false }, /`header`\) is for CSV, TSV and workbooks/],
])('%s %j is refused with its cause', async (name, text, options, message) => {
  await expect(load(name, text, options)).rejects.toThrow(message)
})

test('a table with no header is the same version as with a header of numbered columns', async () => {
  const cell = fc.string({ unit: fc.constantFrom('a', '1', '?', '"', '\n', ',', 'input') }).map((text) => `x${text}`)
  const property = fc.asyncProperty(fc.array(fc.tuple(cell, cell), { minLength: 1 }), async (rows) => {
    const bare = await load('a.csv', written(rows), { header: false, input: '1', expected: '2' })
    const named = await load('a.csv', `column1,column2\n${written(rows)}`, { input: 'column1', expected: 'column2' })
    expect(bare).toEqual(named)
  })
  await fc.assert(property, { numRuns: 60 })
})
