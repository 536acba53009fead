import { CsvError, parse } from 'csv-parse'
import { finished } from 'node:stream/promises'
import { badInput } from '../platform/errors.ts'
import { plural } from '../platform/text.ts'
import { dialect, findHeader, linesOf } from './csv-header.ts'
import type { ReadOptions } from './import-schema.ts'
import { itemTooLarge, MAX_RAW_ITEM_LENGTH } from './limits.ts'
import { lookAhead, prepend, type Row, type Rows } from './rows.ts'

const HEAD_LENGTH = 64 * 1024
const FAULTS_LISTED = 10

/** Windows and old Mac line ends become `\n`, inside values too, so a file reads the same however it was checked out. */
async function* withPlainLineEnds(text: AsyncIterable<string>) {
  let afterReturn = false
  for await (const piece of text) {
    if (piece === '') continue
    yield (afterReturn && piece.startsWith('\n') ? piece.slice(1) : piece).replace(/\r\n?/g, '\n')
    afterReturn = piece.endsWith('\r')
  }
}

/** The records of each piece of text, with the line on which each starts. */
async function* recordsOf(text: AsyncIterable<string>, delimiter: string, firstLine: number) {
  const records: { line: number; values: string[] }[] = []
  let line = firstLine
  const parser = parse({ ...dialect(delimiter), max_record_size: MAX_RAW_ITEM_LENGTH })
  parser.on('data', (values: string[]) => {
    records.push({ line, values })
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
  if (error instanceof CsvError) throw badInput(`The row at line ${line} opens a quote that is never closed.`)
  if (error) throw error
  yield records
}

export async function* readCsv(text: AsyncIterable<string>, delimiters: string[], options: ReadOptions): Rows {
  const { head, rest } = await lookAhead(withPlainLineEnds(text), HEAD_LENGTH)
  const { names, delimiter, line: headerLine } = findHeader(head, delimiters, options)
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
  for await (const records of recordsOf(table, delimiter, headerLine)) {
    const rows: Row[] = []
    for (const { line, values } of records) {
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
