import fc from 'fast-check'
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { createNumberFormatter, formatPlainNumber } from '../../src/datasets/workbook/cell-format.ts'
import { escapeFormula, unescapeFormula } from '../../src/datasets/formats/formula-guard.ts'
import { load, parquet, withHiddenRows, workbook } from '../support/files.ts'

const inputs = async (name, content, options?) => (await load(name, content, options)).items.map(({ input }) => input)

const CSV = 'input,expected\nCafé 你好,007\n b ,42\n'
const TABLE = [
  ['input', 'expected'],
  ['Café 你好', '007'],
  [' b ', 42],
]

/** A workbook whose second row is this XML. */
async function withRow(cells) {
  const parts = unzipSync(await workbook({ Cases: [['input'], ['x']] }))
  const path = 'xl/worksheets/sheet1.xml'
  parts[path] = strToU8(strFromU8(parts[path]).replace(/<row r="2".*<\/row>/s, cells))
  return zipSync(parts)
}

describe('a workbook', () => {
  test.each([
    ['a plain table', { Cases: TABLE }],
    ['a title and blank rows', { Cases: [[], ['Refund cases'], [], TABLE[0], TABLE[1], [], TABLE[2]] }],
    ['a table that starts at column C', { Cases: TABLE.map((row) => [null, null, ...row]) }],
    ['empty sheets beside it', { Blank: [[null]], Cases: TABLE }],
    ['a named sheet', { Notes: [['hello']], Cases: TABLE }, { sheet: 'cases' }],
  ])('with %s is the same version as the CSV', async (_, sheets, options?) => {
    expect((await load('a.xlsx', workbook(sheets), options)).identity).toEqual((await load('a.csv', CSV)).identity)
  })

  test('gives the value of a merged cell to each row that it spans, and makes no item of a tall row', async () => {
    const tall = (value, rowSpan = 2) => ({ value, rowSpan })
    const rows = [
      [{ value: 'Refund cases', columnSpan: 3 }, null, null],
      ['topic', 'input', 'expected'],
      [tall('refunds', 3), 'a', tall('yes')],
      [null, 'b', null],
      [null, 'c', null],
      [tall('tax'), tall('d'), tall('no')],
      [null, null, null],
      [null, 'e', 'no'],
    ]
    const csv = 'topic,input,expected\nrefunds,a,yes\nrefunds,b,yes\nrefunds,c,\ntax,d,no\n,e,no\n'
    const file = workbook({ Notes: [['hello']], 'Q&A': rows })
    expect((await load('a.xlsx', file, { sheet: 'Q&A' })).items).toEqual((await load('a.csv', csv)).items)
  })

  test('gives numbers, dates and booleans as they are shown', async () => {
    const cells = [
      [0.1 + 0.2, '0.3'],
      [1e-7, '0.0000001'],
      [1e21, '1000000000000000000000'],
      [true, 'TRUE'],
      [{ value: 7, format: '000' }, '007'],
      [{ value: 1.1, format: '0.00' }, '1.10'],
      [{ value: 1.005, format: '0.00' }, '1.01'],
      [{ value: 0.075, format: '0.0%' }, '7.5%'],
      [{ value: 1250, format: '$#,##0.00' }, '$1,250.00'],
      [{ value: -5, format: '#,##0.00 [$€-407];[Red](0)' }, '-5'],
      [{ value: -5, format: '0.00;[Red]0.00' }, '-5.00'],
      [{ value: 21341234, format: '00000\\-0000' }, '02134-1234'],
      [{ value: 0.5, format: '# ?/?' }, '0.5'],
      [{ value: 12345, format: '0.00E+00' }, '12345'],
      [{ value: 1.5, format: '[h]:mm' }, '36:00'],
      [{ value: 0.5, format: 'hh:mm' }, '12:00:00'],
      [{ value: 0.5, format: 'hh:mm:ss,000' }, '12:00:00'],
      [{ value: 45323, format: 'yyyymmdd' }, '2024-02-01'],
      [{ value: 45323, format: '[NatNum12]d mmmm yyyy' }, '2024-02-01'],
      [{ value: new Date('2024-02-01Z'), format: 'dd/mm/yyyy' }, '2024-02-01'],
      [{ value: new Date('2024-02-01T09:10:11Z'), format: 'dd/mm/yyyy hh:mm' }, '2024-02-01 09:10:11'],
    ]
    const file = workbook({ Cases: [['input'], ...cells.map(([cell]) => [cell])] })
    expect(await inputs('a.xlsx', file)).toEqual(cells.map(([, shown]) => shown))
  })

  test.each([
    ['<c r="A2" t="e"><f>1/0</f><v>#DIV/0!</v></c>', '#DIV/0!'],
    ['<c r="A2"><f>1+1</f><v>2</v></c>', '2'],
    ['<c r="A2"><v>9007199254740993123</v></c>', '9007199254740993123'],
    ['<c><v>1.50</v></c>', '1.5'],
    ['<c r="A2" t="d"><v>2024-02-01T09:10:11</v></c>', '2024-02-01 09:10:11'],
    ['<c r="A2" t="inlineStr"><is><t>&#128512;&#x1F600; &amp;lt; a_x000D_b</t></is></c>', '😀😀 &lt; a\nb'],
    ['<c r="A2" t="inlineStr"><is><t><![CDATA[a <b>]]></t></is></c>', 'a <b>'],
    ['<c r="A2" t="inlineStr"><is><r><t>東</t></r> <r><t>京</t></r><rPh><t>とうきょう</t></rPh></is></c>', '東京'],
    ['<x:c xmlns:x="main" r="A2" t="b"><x:v>0</x:v></x:c>', 'FALSE'],
  ])('reads %s', async (cell, shown) => {
    expect(await inputs('a.xlsx', withRow(`<row r="2">${cell}</row>`))).toEqual([shown])
  })

  test.each([
    ['hidden="1"', 2],
    ['hidden="true"', 2],
    ['hidden="false"', undefined],
  ])('counts the items in rows marked %s, and is the same version', async (mark, hiddenRows) => {
    const rows = [['input'], ['a'], ['b'], [' '], ['c']]
    const { content, identity } = await load('a.xlsx', withHiddenRows(rows, [1, 3, 4, 5], mark))
    expect([content.itemCount, content.hiddenRows]).toEqual([3, hiddenRows])
    expect(identity).toEqual((await load('a.csv', 'input\na\nb\nc')).identity)
  })

  test('reads a hidden sheet, and dates that count from 1904', async () => {
    const parts = unzipSync(
      await workbook({ Cases: [['input'], [{ value: 1, format: 'yyyy-mm-dd' }], [{ value: 0.375, format: 'h:mm' }]] }),
    )
    const xml = strFromU8(parts['xl/workbook.xml']).replace('<sheet ', '<sheet state="hidden" ')
    parts['xl/workbook.xml'] = strToU8(xml.replace('<sheets>', '<workbookPr date1904="true"/><sheets>'))
    expect(await inputs('a.xlsx', zipSync(parts))).toEqual(['1904-01-02', '09:00:00'])
  })

  test('reads a time that is stored as ISO text', async () => {
    expect(await inputs('a.xlsx', withRow('<row r="2"><c r="A2" t="d"><v>09:10:11</v></c></row>'))).toEqual([
      '09:10:11',
    ])
  })

  test('finds shared strings and styles that its relationships do not list', async () => {
    const parts = unzipSync(await workbook({ Cases: [['input'], [{ value: 7, format: '000' }]] }))
    const path = 'xl/_rels/workbook.xml.rels'
    parts[path] = strToU8(strFromU8(parts[path]).replace(/<Relationship [^>]*(styles|sharedStrings)[^>]*>/g, ''))
    expect(await inputs('a.xlsx', zipSync(parts))).toEqual(['007'])
  })

  test('may have empty cells that are styled, far from its table', async () => {
    const rows = '<row r="2"><c r="A2"><v>1</v></c></row><row r="200000"><c r="Z200000" s="0"/></row>'
    expect(await inputs('a.xlsx', withRow(rows))).toEqual(['1'])
  })

  test('that inflates past the limit is refused, whatever sizes it states', async () => {
    const archive = Buffer.from(zipSync({ 'xl/workbook.xml': new Uint8Array(201_000_000) }, { level: 1 }))
    await expect(load('a.xlsx', archive)).rejects.toThrow(/at most 200 MB/)
    archive.writeUInt32LE(1000, archive.lastIndexOf('PK\x01\x02') + 24)
    await expect(load('a.xlsx', archive)).rejects.toThrow(/at most 200 MB/)
  })
})

describe('Parquet', () => {
  test('is the same version as the CSV, across row groups', async () => {
    const file = parquet({ input: ['Café 你好', ' b '], expected: ['007', '42'] }, { rowGroupSize: 1 })
    expect((await load('a.parquet', file)).identity).toEqual((await load('a.csv', CSV)).identity)
  })

  const optional = (name, rest) => ({ name, repetition_type: 'OPTIONAL', ...rest })
  const column = (element, data) =>
    parquet({ input: data }, { schema: [{ name: 'root', num_children: 1 }, optional('input', element)] })
  const decimal = { converted_type: 'DECIMAL', precision: 18, scale: 2 }

  test.each([
    [{ type: 'INT64' }, 9223372036854775807n, '9223372036854775807'],
    [{ type: 'INT64', ...decimal }, 110n, '1.10'],
    [{ type: 'INT32', ...decimal, precision: 9 }, -5n, '-0.05'],
    [
      { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, ...decimal, precision: 38 },
      -1234567890123456789012n,
      '-12345678901234567890.12',
    ],
    [{ type: 'FLOAT' }, 0.1, '0.1'],
    [{ type: 'INT32', converted_type: 'DATE' }, new Date('2024-02-01Z'), '2024-02-01'],
    [
      { type: 'INT64', logical_type: { type: 'TIMESTAMP', unit: 'NANOS', isAdjustedToUTC: true } },
      1_000_000_001n,
      '1970-01-01T00:00:01.000000001Z',
    ],
  ])('keeps a value of %j', async (element, value, text) => {
    expect(await inputs('a.parquet', column(element, [value]))).toEqual([text])
  })

  test('keeps lists of structs, and the numbers in them', async () => {
    const schema = [
      { name: 'root', num_children: 1 },
      optional('messages', { converted_type: 'LIST', num_children: 1 }),
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      optional('element', { num_children: 3 }),
      optional('role', { type: 'BYTE_ARRAY', converted_type: 'UTF8' }),
      optional('order', { type: 'INT64' }),
      optional('price', { type: 'INT64', ...decimal }),
    ]
    const { items } = await load(
      'a.parquet',
      parquet({ messages: [[{ role: 'user', order: 9007199254740993n, price: 110n }]] }, { schema }),
    )
    expect(items).toMatchObject([
      { input: '[{"role":"user","order":9007199254740993,"price":1.10}]', inputIsJson: true },
    ])
  })

  test('names a column of bytes that are not text', async () => {
    const file = column({ type: 'BYTE_ARRAY' }, [new Uint8Array([0xff, 0xd8])])
    await expect(load('a.parquet', file)).rejects.toThrow(/"input" holds bytes that are not text at row 1/)
  })
})

const OLD = Buffer.from('d0cf11e0a1b11ae1', 'hex')
const book = () => workbook({ Cases: TABLE })

test.each([
  ['a.xlsx', () => workbook({ One: TABLE, Two: TABLE }), /sheets "One", "Two". Say which \(`sheet`\)/],
  ['a.xlsx', book, /is given as "Other", but the sheets with data are "Cases"/, { sheet: 'Other' }],
  [
    'a.xlsx',
    () => workbook({ Cases: [...TABLE, ['c', 'd', 'note']] }),
    /row 4 has a value in column 3, which has no name/,
  ],
  ['a.xlsx', () => workbook({ Cases: [...TABLE, [null, 'd']] }), /item at row 4 has no value for its input/],
  ['a.xlsx', () => withRow('<row r="2"><c r="A2"><f>1+1</f><v></v></c></row>'), /cell A2 has no saved result/],
  ['a.xlsx', () => withRow('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'), /as far as cell XFD1048576/],
  ['a.xlsx', () => withRow('<row r="2"><c r="A2" t="s"><v>99</v></c></row>'), /damaged/],
  ['a.xlsx', () => withRow('<row r="2"><c r="A2"><v>1</v></c><c r="A2"><v>2</v></c></row>'), /damaged/],
  ['a.xlsx', () => withRow('<row r="2"><c r="A2"><v>1</v></row>'), /damaged/],
  ['a.xlsx', async () => (await book()).subarray(0, 900), /damaged or cut short/],
  ['a.xlsx', () => zipSync({ 'a.csv': strToU8(CSV) }), /zip archive, but not an Excel workbook/],
  ['a.xlsx', () => workbook({ Cases: [['Title'], ['case', 'rule'], ['a', 1]] }), /the columns are "case", "rule"/],
  ['a.xlsx', () => CSV, /not an Excel workbook. If it is text/],
  ['a.xlsx', () => OLD, /old Excel workbook/],
  ['a.xls', () => OLD, /old Excel workbook/],
  ['a.csv', () => OLD, /old Excel workbook/],
  ['a.csv', book, /It is an Excel workbook/],
  ['a.csv', () => gzipSync(CSV), /compressed with gzip/],
  ['a.json', () => parquet({ input: ['a'] }), /It is Parquet/],
  ['a.parquet', () => CSV, /not Parquet/],
  ['a.parquet', () => parquet({ input: ['a'] }).subarray(0, 40), /damaged, cut short/],
])('%s is refused with its cause (%#)', async (name, content, message, options?) => {
  await expect(load(name, content(), options)).rejects.toThrow(message)
})

const ACCOUNTING = '_($* #,##0.00_);_($* \\(#,##0.00\\);_($* "-"??_);_(@_)'

test.each([
  ['#,##0.00_);(#,##0.00)', -5, '-5.00'],
  ['#,##0.00_);(#,##0.00)', 5, '5.00'],
  [ACCOUNTING, -1250, '-$1,250.00'],
  [ACCOUNTING, 0, '$0.00'],
  ['0.00;0.00-', -5, '-5.00'],
  ['+0.0%;-0.0%', -0.05, '-5.0%'],
  ['0.00;;', -5, '-5.00'],
  ['0;"▼"0', -5, '▼ -5'],
  ['"USD "0', -5, 'USD -5'],
  ['0;"Loss: $"0', -5, 'Loss: -$5'],
  ['0.00', -0.001, '0.00'],
  ['[Red][<0]0.0;0.0', -5, '-5.0'],
  ['[h]:mm', -1.5, '-36:00'],
  ['[mm]:ss', 0.05, '72:00'],
  ['#,##0.00\\ [$€-407]', 1234.5, '1,234.50 €'],
  ['#.##', 5, '5'],
  ['#.00', 0.5, '0.50'],
  ['#,###', 0, '0'],
  ['0" days"', 3, '3 days'],
  ['[<=99999]00000;00000\\-0000', 2134, '02134'],
  ['[<=99999]00000;00000\\-0000', 21341234, '02134-1234'],
  ['000\\-00\\-0000', 1234567, '001-23-4567'],
  ['[<=9999999]###\\-####;\\(###\\)\\ ###\\-####', 2125550123, '(212) 555-0123'],
  ['0#" "##" "##" "##" "##', 123456789, '01 23 45 67 89'],
  ['000\\.000\\.000\\-00', 1234567890, '012.345.678-90'],
  ['#,##0,"K"', 12345, undefined],
  ['"Yes";"Yes";"No"', 1, undefined],
  ['General', 1, undefined],
  ['0.00[', 1, undefined],
  ['', 1, undefined],
])('the format %s shows %d as %s', (code, value, shown) => {
  expect(createNumberFormatter(code)?.(value)).toBe(shown)
})

test('a number keeps its sign and its size, however its format marks a negative one', () => {
  const negative = fc.constantFrom('', ';', ';[Red]0.00', ';(#,##0.00)', ';\\(0.00\\)', ';-0.00', ';0.00-', ';"-"$0.00')
  const code = fc.tuple(fc.constantFrom('0.00', '#,##0.00_)', '$#,##0.00', '[$€-407] #.00'), negative)
  fc.assert(
    fc.property(code, fc.integer(), (sections, cents) => {
      const shown = createNumberFormatter(sections.join(''))(cents / 100)
      expect(Number(shown.replace(/[$€, ]/g, ''))).toBe(cents / 100)
    }),
  )
})

test('any number of up to 15 digits is shown as it was typed', () => {
  const typed = fc.tuple(fc.integer({ min: 0, max: 999_999_999 }), fc.integer({ min: 0, max: 99_999 }))
  fc.assert(
    fc.property(typed, ([whole, part]) => {
      const text = `${whole}.${String(part).padStart(5, '0')}1`
      expect(formatPlainNumber(Number(text).toPrecision(17))).toBe(text)
      expect(createNumberFormatter('0.0000000')(Number(text))).toBe(`${text}0`)
    }),
  )
})

test('a guarded text is no formula, and comes back', () => {
  const unit = fc.constantFrom('=', '+', '-', '@', "'", '\u2060', ' ', '\t', 'a')
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(escapeFormula(text)).not.toMatch(/^\s*[=+\-@]/)
      expect(unescapeFormula(escapeFormula(text))).toBe(text)
    }),
  )
})
