import { CsvError, parse } from 'csv-parse'
import { finished } from 'node:stream/promises'
import { badInput } from '../platform/errors.ts'
import { plural } from '../platform/text.ts'
import { dialect, findHeader, linesOf, unclosedQuote } from './csv-header.ts'
import type { ReadOptions } from './import-schema.ts'
import { itemTooLarge, MAX_RAW_ITEM_LENGTH } from './limits.ts'
import { lookAhead, prepend, type Row, type Rows } from './rows.ts'

const HEAD_LENGTH = 64 * 1024
const FAULTS_LISTED = 10

/**
 * A quote that is left open ends at the next one, which may be rows later, and the parser then keeps both in the value.
 * `"Hamlet" is by whom?` begins with a quote too, but it is one line and is kept as it was written.
 */
const isMisquoted = (value: string, raw: string) =>
  value.startsWith('"') &&
  !raw.includes(`"${value.replaceAll('"', '""')}"`) &&
  (value.includes('\n') || !raw.includes(value))

/** The records of each piece of text, with the line on which each starts. */
async function* recordsOf(text: AsyncIterable<string>, separators: string[], firstLine: number) {
  const records: { line: number; values: string[]; raw: string }[] = []
  let line = firstLine
  const parser = parse({ ...dialect(separators), raw: true, max_record_size: MAX_RAW_ITEM_LENGTH })
  parser.on('data', ({ record: values, raw }: { record: string[]; raw: string }) => {
    records.push({ line, values, raw })
    line += linesOf(values)
  })
  const outcome = finished(parser).catch((error: unknown) => error)
  for await (const piece of text) {
    if (await new Promise((resolve) => parser.write(piece, resolve))) break
    yield records.splice(0)
  }
  parser.end()
  const error = await outcome
  if (error instanceof CsvError && error.code === 'CSV_MAX_RECORD_SIZE') throw itemTooLarge(line)
  if (error instanceof CsvError) throw unclosedQuote(line)
  if (error) throw error
  yield records
}

export async function* readCsv(text: AsyncIterable<string>, delimiters: string[], options: ReadOptions): Rows {
  const { head, rest } = await lookAhead(text, HEAD_LENGTH)
  const { names, delimiter, separators, line: headerLine } = findHeader(head, delimiters, options)
  const columns = names.flatMap((name, index) => (name ? [{ name, index }] : []))
  const width = names.findLastIndex(Boolean) + 1

  // Spreadsheets pad rows with blank cells, and data frames write their row numbers in a first column with no name.
  const isStray = (value: string, index: number) =>
    !names[index] && value.trim() !== '' && !(index === 0 && /^\d+$/.test(value))
  function faultOf(values: string[]) {
    const stray = values.findIndex(isStray)
    if (values.length < width || stray >= width) return `has ${plural(values.length, 'value')}`
    if (stray >= 0) return `has a value in column ${stray + 1}, which has no name`
    return width > 1 && columns.every(({ name, index }) => name === values[index]?.trim()) ? 'repeats the header' : null
  }

  const faults: string[] = []
  const table = prepend(
    head
      .split('\n')
      .slice(headerLine - 1)
      .join('\n'),
    rest,
  )
  for await (const records of recordsOf(table, separators, headerLine)) {
    const rows: Row[] = []
    for (const { line, values, raw } of records) {
      if (values.some((value) => isMisquoted(value, raw))) throw unclosedQuote(line)
      if (line === headerLine || values.every((value) => value.trim() === '')) continue
      const fault = faultOf(values)
      if (fault) faults.push(`line ${line} ${fault}`)
      else rows.push({ line, cells: columns.map(({ name, index }) => [name, values[index] || null]) })
    }
    if (faults.length > FAULTS_LISTED) break
    if (faults.length === 0) yield rows
  }
  if (faults.length > 0) {
    const listed = faults.slice(0, FAULTS_LISTED).join(', ') + (faults.length > FAULTS_LISTED ? ', and more' : '')
    throw badInput(
      `The header at line ${headerLine} has ${plural(width, 'column')}, but ${listed}. ` +
        `Give each row one value a column, and put quotes around a value that holds ${JSON.stringify(delimiter)}.`,
    )
  }
}
