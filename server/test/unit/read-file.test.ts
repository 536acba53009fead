import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import fc from 'fast-check'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { fileInMemory } from '../../src/datasets/formats/file.ts'
import { ItemBuilder } from '../../src/imports/item-builder.ts'
import { createItemLookups } from '../../src/datasets/items/item.ts'
import { readRows } from '../../src/datasets/formats/read-file.ts'

type Content = string | Buffer | Iterable<Uint8Array>

async function load(name: string, content: Content, options: ReadOptions = {}) {
  const chunks = typeof content === 'string' || Buffer.isBuffer(content) ? [Buffer.from(content)] : content
  const builder = new ItemBuilder(options)
  // A generator can be read only once, and here it is always text.
  const head = Array.isArray(chunks) ? Buffer.concat(chunks) : Buffer.from('text')
  const items = []
  for await (const rows of readRows({ ...fileInMemory(name, head), bytes: () => chunks }, options))
    for (const row of rows) items.push(builder.add(row))
  return { items, ...builder.finish() }
}

const pairs = async (...args: Parameters<typeof load>) =>
  (await load(...args)).items.map(({ input, expected }) => [input, expected])

const CLEAN = 'input,expected\nCafé,€5\nb,007\n'
const LINES = '{"input":"Café","expected":"€5"}\n{"input":"b","expected":"007"}\n'
const LIST = `[${LINES.trim().replace('\n', ',\n')}]`

describe('a file as people save it gives the same version as a clean one', () => {
  test.each<[string, string, Content, ReadOptions?]>([
    ['byte-order mark', 'a.csv', `\ufeff${CLEAN}`],
    ['CRLF', 'a.csv', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', 'a.csv', CLEAN.replaceAll('\n', '\r')],
    ['no last line break', 'a.csv', CLEAN.trim()],
    ['semicolons', 'a.csv', CLEAN.replaceAll(',', ';')],
    ['sep=;', 'a.csv', `sep=;\n${CLEAN.replaceAll(',', ';')}`],
    ['tabs', 'a.tsv', CLEAN.replaceAll(',', '\t')],
    ['a space after each comma', 'a.csv', '"input", "expected"\nCafé, "€5"\nb, 007\n'],
    ['padded header', 'a.csv', ' Input , EXPECTED \nCafé,€5\nb,007\n'],
    ['blank rows', 'a.csv', `\n${CLEAN.replaceAll('\n', '\n,\n\n')}`],
    ['blank columns', 'a.csv', CLEAN.replaceAll('\n', ',,\n')],
    ['title', 'a.csv', `Refund cases,\n${CLEAN}`],
    ['wide title set apart', 'a.csv', `Refunds, March, draft\n\n${CLEAN}`],
    ['row numbers', 'a.csv', ',input,expected\n0,Café,€5\n1,b,007\n'],
    ['moved columns', 'a.csv', 'expected,input\n€5,Café\n007,b\n'],
    ['gzip', 'A.CSV.GZ', gzipSync(CLEAN)],
    ['windows-1252', 'a.csv', Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'), { encoding: 'windows-1252' }],
    ['UTF-16', 'a.txt', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), { encoding: 'utf-16le', format: 'CSV' }],
    ['JSON Lines', 'a.jsonl', LINES],
    ['JSON Lines with CR and blank lines', 'a.jsonl', `\ufeff${LINES.replaceAll('\n', '\r\r')}`],
    ['JSON Lines named .json', 'a.json', LINES],
    ['a list', 'a.json', LIST],
    ['a list named .jsonl', 'a.jsonl', LIST],
    ['a list under a key', 'a.json', `{"version":1,"items":${LIST}}`],
  ])('%s', async (_what, name, content, options) => {
    expect(await pairs(name, content, options)).toEqual([
      ['Café', '€5'],
      ['b', '007'],
    ])
    expect((await load(name, content, options)).identity).toEqual((await load('a.csv', CLEAN)).identity)
  })
})

describe('values are kept as written', () => {
  test.each<[string, string, string, string | null]>([
    ['a.csv', 'input,expected\n42,007', '42', '007'],
    ['a.csv', 'input,expected\n a , 1.10', ' a ', ' 1.10'],
    ['a.csv', 'input,expected\n5" nail, ', '5" nail', null],
    ['a.csv', 'input,expected\n"""A"", he said\r\nto me",你好 🙂', '"A", he said\nto me', '你好 🙂'],
    ['a.tsv', 'input\texpected\n"Hamlet" is by?\ta, b', '"Hamlet" is by?', 'a, b'],
    ['a.csv', 'sep=;\ninput\na,b', 'a,b', null],
    ['a.csv', 'My cases\n\ninput\na; b', 'a; b', null],
    ['a.json', '["a"]', 'a', null],
    ['a.json', '[{"input":{"order":9007199254740993},"expected":1.10}]', '{"order":9007199254740993}', '1.10'],
    ['a.jsonl', '{"input":{"order":9007199254740993},"expected":false}', '{"order":9007199254740993}', 'false'],
    ['a.json', '[{"input":{"__proto__":{"a":1}}}]', '{"__proto__":{"a":1}}', null],
    ['a.jsonl', '{"input":{"__proto__":{"a":1}}}', '{"__proto__":{"a":1}}', null],
    ['a.jsonl', '{"input":"a\\u0000b\\ud800"}', 'a␀b\ufffd', null],
  ])('%s %j', async (name, text, input, expected) => {
    expect(await pairs(name, text)).toEqual([[input, expected]])
  })
})

describe('a refusal names the cause', () => {
  test.each<[string, Content, RegExp, ReadOptions?]>([
    ['a.csv', 'input,expected\na,b,c\nd\n', /line 2 has 3 values, line 3 has 1 value/],
    ['a.csv', 'input,expected\n"a\nb",c\nd\n', /line 4 has 1 value/],
    ['a.csv', 'input\nWell, why?\n', /line 2 has 2 values.*quotes/],
    ['a.csv', 'input,expected\na,b\n"c,d\n', /line 3 opens a quote/],
    ['a.csv', 'input,expected\n"a,b\nc,d\n"e",f\n', /line 2 opens a quote/],
    ['a.csv', '"input,expected\na,b\n', /line 1 opens a quote/],
    ['a.csv', CLEAN + CLEAN, /line 4 repeats the header/],
    ['a.csv', 'input,,expected\na,x,b\n', /line 2 has a value in column 2/],
    ['a.csv', 'input,a,a\n1,2,3\n', /"a" twice/],
    ['a.csv', 'My cases\ninput\na\n', /If the header is line 2/],
    ['a.csv', 'input,expected\n,b\n', /line 2 has no value for its input/],
    ['a.csv', 'question,prompt\na,b\n', /any of "question", "prompt"/],
    ['a.csv', 'city,size\na,b\n', /the columns are "city", "size"/],
    [
      'a.csv',
      'Bot answer;Customer question;Best reply\na;b;c\n',
      /Perhaps .*`input: "Customer question"`\) and .*`expected: "Best reply"`\)\.$/,
    ],
    [
      'a.csv',
      'user_query,answer,Other answer\na,b,c\n',
      /Perhaps the input is "user_query" \(`input: "user_query"`\)\.$/,
    ],
    ['a.csv', CLEAN, /is given as "gold"/, { expected: 'gold' }],
    ['a.csv', CLEAN, /cannot be both/, { input: 'input', expected: 'input' }],
    ['a.csv', 'input,expected\n', /no items/],
    ['a.csv', '\n', /empty/],
    ['a.csv', Buffer.from('input\nCafé\n', 'latin1'), /not UTF-8.*`encoding`/],
    ['a.csv', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), /not UTF-8.*utf-16le/],
    ['a.csv', Buffer.from('input\nhi\n', 'utf16le'), /`encoding`/],
    ['a.csv', CLEAN, /not a known encoding/, { encoding: 'runes' }],
    ['a.csv.gz', gzipSync(CLEAN).subarray(0, 25), /cut short/],
    ['a.pdf', CLEAN, /Forge reads \.csv/],
    ['a.jsonl', '{"input":"a"}\n\n{"input":\n', /Line 3 is not valid JSON/],
    ['a.jsonl', '{"id":1}\n{"input":"a"}\n', /item at line 1/],
    ['a.jsonl', '{"Q":"a"}\n{"q":"b"}\n', /line 2 has "q" where earlier items have "Q"/, { input: 'q' }],
    ['a.json', '[\n{"input":"a"},\n{\n"id":2\n}\n]', /line 3 has no value for its input/],
    ['a.json', '[\n{"input":None}]', /^Line 2 is not valid JSON: Unexpected "N"\.$/],
    ['a.json', '[{"input":"a"},\n{"input"', /stops at line 2/],
    ['a.json', '[{"input":"a",\n"input":"b"}]', /Line 2 repeats the key "input"/],
    ['a.json', '{"data":[{"input":[{"k":1,"j":{"k":2},"k":3}]}]}', /repeats the key "k"/],
    ['a.jsonl', '{"input":"a","input":"b"}', /Line 1 .*key 'input'/],
    ['a.json', '[\n5]', /line 2 must be an object/],
    ['a.json', '{"items":["a"],"data":["b"]}', /lists under "items", "data"/],
    ['a.json', '{"things":["a"]}', /is a list of items/],
    ['a.json', `[{"input":${'['.repeat(20_000)}${']'.repeat(20_000)}}]`, /nested over 200 deep/],
  ])('%# %s', async (name, content, message, options) => {
    await expect(load(name, content, options)).rejects.toMatchObject({
      code: 'BAD_INPUT',
      message: expect.stringMatching(message),
    })
  })
})

test.each([
  ['city\n\nParis\n\nRome\n', ['{"city":"Paris"}', '{"city":"Rome"}']],
  ['Cities\n\ncity,size\nParis,2\n', ['{"city":"Paris","size":"2"}']],
])('with no input column, %j only feeds templates', async (text, columns) => {
  const { items } = await load('a.csv', text, { input: null })
  expect(items).toMatchObject(columns.map((each) => ({ input: null, columns: each })))
})

test.each<[string, (input: string) => string]>([
  ['a.csv', (input) => `input\na\n"${input}"\n`],
  ['a.jsonl', (input) => `{"input":"a"}\n\n{"input":"${input}"}\n`],
  ['a.json', (input) => `[\n{"input":"a"},\n{"input":"${input}"}]`],
])('an item of %s may be 1 MB and no more', async (name, fileOf) => {
  const largest = 'é'.repeat(500_000)
  expect((await load(name, fileOf(largest))).items[1]?.input).toBe(largest)
  await expect(load(name, fileOf(`${largest}x`))).rejects.toThrow(/line 3 is over the limit/)
  await expect(load(name, fileOf('x'.repeat(7_000_000)))).rejects.toThrow(/line 3 is over the limit/)
})

test('a file that is refused early is closed', async () => {
  let isClosed = false
  function* endless() {
    try {
      for (;;) yield Buffer.from('a,a\n'.repeat(1000))
    } finally {
      isClosed = true
    }
  }
  await expect(load('a.csv', endless())).rejects.toThrow(/twice/)
  expect(isClosed).toBe(true)
})

test('a JSON list keeps each U+FEFF, and a key that several objects have', async () => {
  const list = '[{"input":"\ufeffa\\n\ufeffb\\ufeff"},{"expected":{"input":{"input":1}},"input":"input"}]'
  expect(await pairs('a.json', list)).toEqual([
    ['\ufeffa\n\ufeffb\ufeff', null],
    ['input', '{"input":{"input":1}}'],
  ])
})

describe('any values, split anywhere into chunks, come back', () => {
  const unit = fc.constantFrom('a', ' ', ',', ';', '"', '\n', '\t', '\\', 'é', '你', '🙂')
  const value = fc.string({ unit }).filter((text) => text.trim() !== '')
  const objects = (rows: string[][]) => rows.map(([input, expected]) => ({ input, expected }))
  const quoted = (row: string[]) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`)
  // Readers take their first 64 KB in one piece, so a long first item moves the others past it.
  const long = ['x'.repeat(66_000), 'y']

  test.each<[string, (rows: string[][]) => string]>([
    ['a.csv', (rows) => ['input,expected', ...rows.map((row) => quoted(row).join(','))].join('\r\n')],
    ['b.csv', (rows) => ['input, expected', ...rows.map((row) => quoted(row).join(', '))].join('\n')],
    ['a.jsonl', (rows) => objects(rows).reduce((text, item) => `${text}${JSON.stringify(item)}\r\n`, '')],
    ['a.json', (rows) => JSON.stringify(objects(rows), null, 1)],
  ])('%s', async (name, write) => {
    const table = fc.array(fc.tuple(value, value), { minLength: 1 })
    const property = fc.asyncProperty(table, fc.boolean(), fc.integer({ min: 1, max: 9 }), async (some, pad, size) => {
      const rows = pad ? [long, ...some] : some
      const bytes = Buffer.from(write(rows))
      const start = pad ? 66_000 : 0
      const chunks = [bytes.subarray(0, start)]
      for (let at = start; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size))
      expect(await pairs(name, chunks)).toEqual(rows)
    })
    await fc.assert(property, { numRuns: 40 })
  })
})

describe('NaN and Infinity, as Python writes them', () => {
  const item = String.raw`{"input": {"a": [NaN, Infinity, -Infinity, 1.10], "NaN": "\\\": NaN, \\"}, "expected": NaN}`
  const read = [String.raw`{"a":[null,"Infinity","-Infinity",1.10],"NaN":"\\\": NaN, \\"}`, null]

  test.each([
    ['a.jsonl', `${item}\n${item}`],
    ['a.json', `${item}\n${item}\n`],
    ['b.json', `[${item},\n${item}]`],
  ])('are a missing value and text in %s', async (name, text) => {
    expect(await pairs(name, text)).toEqual([read, read])
  })

  test.each(['NaNa', '1NaN', 'nan'])('but %s is no value', async (word) => {
    await expect(load('a.jsonl', `{"input":"a","n":${word}}`)).rejects.toThrow(/Line 1 is not valid JSON/)
    await expect(load('a.json', `[{"input":"a","n":${word}}]`)).rejects.toThrow(/Line 1 is not valid JSON/)
  })

  test.each([
    ['a.jsonl', '', '\n', ''],
    ['a.json', '[', ',', ']'],
  ])('never change a text of %s, wherever it is split', async (name, open, between, close) => {
    const text = fc.string({ unit: fc.constantFrom('NaN', '-Infinity', '"', '\\', ':', ',', 'é', 'N'), minLength: 1 })
    const start = Buffer.from(`${open}{"input":"${'x'.repeat(66_000)}"}${between}`)
    const property = fc.asyncProperty(text, fc.integer({ min: 1, max: 12 }), async (value, size) => {
      const bytes = Buffer.from(`{"n":NaN,"input":${JSON.stringify(value)},"expected":[-Infinity,NaN]}${close}`)
      const chunks = [start]
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size))
      expect((await pairs(name, chunks))[1]).toEqual([value, '["-Infinity",null]'])
    })
    await fc.assert(property, { numRuns: 60 })
  })
})

test('a request cannot reach the expected value under any name', async () => {
  const { items, content } = await load('a.jsonl', '{"ID":7,"Question":"q","Answer":"a","__proto__":"p"}')
  const names = ['input', 'question', '__proto__', 'constructor', 'expected', 'Answer', 'answer']
  const values = (withExpected: boolean) =>
    items.flatMap((item) => names.map(createItemLookups(content, { withExpected })(item)))
  expect(items[0]?.key).toBe('7')
  expect(values(true)).toEqual(['q', 'q', 'p', undefined, 'a', 'a', 'a'])
  expect(values(false)).toEqual(['q', 'q', 'p', undefined, undefined, undefined, undefined])
})
