import { text as whole } from 'node:stream/consumers'
import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { marked } from 'marked'
import { Parser } from 'saxen'
import { expect, test } from 'vitest'
import { unescapeFormula } from '../../src/datasets/formats/formula-guard.ts'
import { renderCsv } from '../../src/insights/reports/csv.ts'
import { renderMarkdownReport, escapeMarkdown } from '../../src/insights/reports/markdown.ts'
import { escapeMarkup } from '../../src/insights/reports/document.ts'

const PIECES = [
  ...'<>&"\'`|\\*_[]()!#@:;,=+-~$. \t\r\n\0\u001b\u0085\uffff',
  '&amp;',
  ']]>',
  '</td>',
  'a',
  '1',
  '🙂',
  'www.',
  '//',
]
const hostile = fc.string({
  unit: fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: 'binary', maxLength: 1 })),
  maxLength: 20,
})

test('markup gives text back to a parser, with a mark for each character that XML cannot hold', () =>
  fc.assert(
    fc.property(hostile, (text) => {
      const parser = new Parser()
      const seen = { tags: [], attribute: '', text: '' }
      parser.on(
        'openTag',
        (name, attributes, decode) => (seen.tags.push(name), (seen.attribute = decode(attributes().b))),
      )
      parser.on('text', (piece, decode) => (seen.text += decode(piece)))
      parser.parse(`<a b="${escapeMarkup(text)}">${escapeMarkup(text)}</a>`)
      const held = [...text].map((mark) =>
        /[\p{Cc}\ufffe\uffff]/u.test(mark) && !'\t\n\r'.includes(mark) ? '\ufffd' : mark,
      )
      expect(seen).toEqual({ tags: ['a'], attribute: held.join(''), text: held.join('') })
      expect(escapeMarkup(text)).not.toMatch(/[<>"']/)
    }),
  ))

test('CSV gives every cell back, and none is a formula, whichever delimiter a spreadsheet splits at', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(hostile, hostile), { minLength: 1 }), async ([columns, ...rows]) => {
      const file = await whole(renderCsv({ title: '', columns, pages: [rows, []] }))
      const cells = parse(`\ufeff${file.replace(/^\ufeff/, '')}`, { bom: true, record_delimiter: '\r\n' })
      expect(cells.map((row) => row.map(unescapeFormula))).toEqual([columns, ...rows])
      expect(cells.flat().filter((cell) => /^\s*[-=+@]|^\t/.test(cell) && !/^-\d+(\.\d+)?$/.test(cell))).toEqual([])
      expect(file.replace(/"[^"]*"/g, '').replaceAll('\r\n', '')).not.toMatch(/[;\t\r\n]/)
    }),
  ))

test('CSV writes numbers and booleans bare, and nothing for null', async () => {
  const file = await whole(
    renderCsv({ title: '', columns: ['a', 'b', 'c', 'd'], pages: [[[-1.5, false, null, '-7']]] }),
  )
  expect(file).toContain('a,b,c,d\r\n-1.5,false,,-7\r\n')
})

test('Markdown leaves no sign unescaped, and loses no visible character', () =>
  fc.assert(
    fc.property(hostile, (text) => {
      const written = escapeMarkdown(text)
      expect(written.replace(/\\./g, 'x')).not.toMatch(
        /[\\`*_[\]|~$<>\n\r]|^[-+=#]|^\d+[.)]( |$)|@[^\u200b ]|:\/\/|www\./,
      )
      const read = written
        .replace(/\\(.)/g, '$1')
        .replace(/&(lt|gt|amp);/g, (_, name) => ({ lt: '<', gt: '>', amp: '&' })[name])
      const visible = (value) => value.replace(/[\s\p{Cc}\u200b\ufffd-\uffff]/gu, '')
      expect(visible(read)).toBe(visible(text))
    }),
  ))

test.each([
  '@octocat',
  '@org/team',
  '#12',
  'GH-12',
  ':smile:',
  ':white_check_mark:',
  'https://a.test',
  'www.a.test',
  'a@b.test',
])('Markdown breaks up %s', (text) => expect(escapeMarkdown(text)).toContain('\u200b'))

test("Markdown leaves a job's id fit to be copied", () => {
  const id = 'evaluation:0199c2a4-7b1e-7c3d-9f00-1a2b00000000'
  expect(escapeMarkdown(id)).toBe(id)
})

async function parsedReport(text) {
  const tables = [{ title: text, columns: [text, 'b'], pages: [[[text.repeat(20), text]]], note: text }]
  const document = {
    title: text,
    state: 'PASS',
    sentences: [text],
    facts: [[text, text]],
    tables,
    url: 'http://a.test',
  }
  const html = marked.parse(await whole(renderMarkdownReport(document)), { gfm: true })
  return html.match(/<[^>]*>/g)
}

test("a Markdown parser finds the report's own structure in it, whatever the text", async () => {
  const structure = await parsedReport('a')
  expect(structure.join('')).toMatch(/^<h3>.*<li><strong>.*<h4>.*<table>.*(<td><\/td>){2}.*<a href="http:\/\/a.test">/)
  const examples = [
    '---',
    '1. a',
    '> a',
    '![a](b)',
    '<b>',
    'a@b.test',
    'mailto:a@b.test',
    'www.a.test',
    'a\\',
    '[^1]: a',
  ]
  await fc.assert(
    fc.asyncProperty(
      hostile.filter((text) => escapeMarkdown(text) !== ''),
      async (text) => void expect(await parsedReport(text)).toEqual(structure),
    ),
    { examples: examples.map((text) => [text]), numRuns: 500 },
  )
})
