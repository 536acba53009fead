// Finds a table's separator and header row in the first lines of its text.
import { parse, type Options } from 'csv-parse/sync'
import { badInput } from '../platform/errors.ts'
import type { ReadOptions } from './import-schema.ts'
import { candidatesFor } from './mapping.ts'
import { countLineBreaks } from './rows.ts'

const ROWS_SEARCHED = 30

export const dialect = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: '\n',
  relax_column_count: true,
  // A quote inside an unquoted value, as in `5" nail`, is part of the value.
  relax_quotes: true,
})

export const linesOf = (record: string[]) => record.reduce((lines, cell) => lines + countLineBreaks(cell), 1)

function headerFor(head: string, delimiter: string, options: ReadOptions) {
  // The head may end inside a quoted value. Real faults are reported when the whole file is read.
  const records = parse(head, { ...dialect(delimiter), to: ROWS_SEARCHED, skip_records_with_error: true })
  let line = 1
  const rows = records.map((record) => {
    const names = record.map((cell) => cell.trim())
    const row = { delimiter, line, names, width: /^sep=/i.test(names[0] ?? '') ? 0 : names.filter(Boolean).length }
    line += linesOf(record)
    return { ...row, namesInput: candidatesFor('input', names, options).length > 0 }
  })
  // Only a row that is narrower than the header is a title. A wider one could be data, which is never dropped.
  const isBelowTitles = (width: number, index: number) => rows.slice(0, index).every((above) => above.width < width)
  const named = rows.find((row, index) => row.namesInput && isBelowTitles(row.width, index))
  if (named) return named
  // With no input column to go by, a lone cell is a title only if a blank row follows it.
  const header =
    rows.find(({ width }, index) => width > 1 || (width === 1 && rows[index + 1]?.width !== 0)) ??
    rows.find(({ width }) => width > 0)
  return header && { ...header, namesInput: false }
}

export function findHeader(head: string, delimiters: string[], options: ReadOptions) {
  const [best] = delimiters
    .flatMap((delimiter) => headerFor(head, delimiter, options) ?? [])
    .sort((a, b) => Number(b.namesInput) - Number(a.namesInput) || b.width - a.width)
  if (!best) throw badInput('The file is empty.')
  const twice = best.names.find((name, index) => name && best.names.indexOf(name) !== index)
  if (twice) throw badInput(`The header at line ${best.line} has the column "${twice}" twice.`)
  return best
}
