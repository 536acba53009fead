// Finds a table's separator and header row in the first lines of its text.
import { parse, type Options } from 'csv-parse/sync'
import { badInput } from '../platform/errors.ts'
import { quoteList } from '../platform/text.ts'
import type { ReadOptions } from './import-schema.ts'
import { candidatesFor } from './mapping.ts'
import { countLineBreaks } from './rows.ts'

const ROWS_SEARCHED = 30

export const dialect = (separators: string[]): Options => ({
  delimiter: separators,
  record_delimiter: '\n',
  relax_column_count: true,
  // A quote inside an unquoted value, as in `5" nail`, is part of the value.
  relax_quotes: true,
})

export const linesOf = (record: string[]) => record.reduce((lines, cell) => lines + countLineBreaks(cell), 1)

export const unclosedQuote = (line: number) =>
  badInput(`The row at line ${line} opens a quote that is never closed. A quote inside quotes is written twice: "".`)

const withSpace = (delimiter: string) => [`${delimiter} `, delimiter]

function headerFor(head: string, delimiter: string, options: ReadOptions) {
  // The head may end inside a quoted value. Real faults are reported when the whole file is read.
  const records = parse(head, { ...dialect(withSpace(delimiter)), to: ROWS_SEARCHED, skip_records_with_error: true })
  let line = 1
  const rows = records.map((record) => {
    const names = record.map((cell) => cell.trim())
    const row = { delimiter, line, names, width: /^sep=/i.test(names[0] ?? '') ? 0 : names.filter(Boolean).length }
    line += linesOf(record)
    return { ...row, namesInput: candidatesFor('input', names, options).length > 0 }
  })
  // Rows that are narrower than the header are titles, and so is one row that a blank row sets apart. Any other could be
  // data, which is never dropped.
  function isBelowTitles(width: number, index: number) {
    const above = rows.slice(0, index).filter((row) => row.width > 0)
    return above.every((row) => row.width < width) || (above.length === 1 && rows[index - 1]?.width === 0)
  }
  const named = rows.find((row, index) => row.namesInput && isBelowTitles(row.width, index))
  // With no input column to go by, a lone cell is a title only if a blank row follows it and a wider row comes later.
  const isTable = rows.some(({ width }) => width > 1)
  const header =
    named ?? rows.find(({ width }, index) => width > 1 || (width === 1 && !(isTable && rows[index + 1]?.width === 0)))
  return header && { ...header, inputLine: named?.line ?? rows.find((row) => row.namesInput)?.line }
}

export function findHeader(head: string, delimiters: string[], options: ReadOptions) {
  const declared = /^"?sep=(.)/i.exec(head)?.[1]
  const [best] = (declared ? [declared] : delimiters)
    .flatMap((delimiter) => headerFor(head, delimiter, options) ?? [])
    .sort((a, b) => Number(b.namesInput) - Number(a.namesInput) || b.width - a.width)
  if (!best) {
    const isOpen = head.split('"').length % 2 === 0
    throw isOpen ? unclosedQuote(1 + countLineBreaks(head.slice(0, head.indexOf('"')))) : badInput('The file is empty.')
  }
  if (!best.namesInput && best.inputLine) {
    throw badInput(
      `The header at line ${best.line} has no input column: it has ${quoteList(best.names)}. ` +
        `If the header is line ${best.inputLine}, delete the lines above it. If not, name the column with \`input\`.`,
      'input',
    )
  }
  const twice = best.names.find((name, index) => name && best.names.indexOf(name) !== index)
  if (twice) throw badInput(`The header at line ${best.line} has the column "${twice}" twice.`)
  // Under a header typed as `input, expected`, the space after a separator is no part of the value.
  const [first = '', ...others] = head.split('\n')[best.line - 1]?.split(best.delimiter) ?? []
  const isSpaced = others.length > 0 && !first.startsWith(' ') && others.every((name) => name.startsWith(' '))
  return { ...best, separators: isSpaced ? withSpace(best.delimiter) : [best.delimiter] }
}
