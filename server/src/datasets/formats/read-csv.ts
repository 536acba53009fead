import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { CsvError, parse } from 'csv-parse'
import { finished } from 'node:stream/promises'
import { csvDialect, findCsvHeader, countRecordLines, unclosedQuoteError } from './csv-header.ts'
import { itemTooLargeError, MAX_RAW_ITEM_LENGTH } from '../limits.ts'
import { lookAhead, prepend, type RowBatches } from './rows.ts'
import { readTableRows } from './table.ts'

const HEAD_LENGTH = 64 * 1024

/**
 * A quote that is left open ends at the next one, which may be rows later, and the parser then keeps both in the value.
 * `"Hamlet" is by whom?` begins with a quote too, but it is one line and is kept as it was written.
 */
const isMisquoted = (value: string, raw: string) =>
  value.startsWith('"') &&
  !raw.includes(`"${value.replaceAll('"', '""')}"`) &&
  (value.includes('\n') || !raw.includes(value))

/** The records of each piece of text, with the line on which each starts. */
async function* parseRecords(text: AsyncIterable<string>, separators: string[], firstLine: number) {
  const records: { line: number; values: string[]; raw: string }[] = []
  let line = firstLine
  const parser = parse({ ...csvDialect(separators), raw: true, max_record_size: MAX_RAW_ITEM_LENGTH })
  parser.on('data', ({ record: values, raw }: { record: string[]; raw: string }) => {
    records.push({ line, values, raw })
    line += countRecordLines(values)
  })
  function take() {
    const open = records.find(({ values, raw }) => values.some((value) => isMisquoted(value, raw)))
    if (open) throw unclosedQuoteError(open.line)
    return records.splice(0)
  }
  const outcome = finished(parser).catch((error: unknown) => error)
  for await (const piece of text) {
    if (await new Promise((resolve) => parser.write(piece, resolve))) break
    yield take()
  }
  parser.end()
  const error = await outcome
  if (error instanceof CsvError && error.code === 'CSV_MAX_RECORD_SIZE') throw itemTooLargeError({ line })
  if (error instanceof CsvError) throw unclosedQuoteError(line)
  if (error) throw error
  yield take()
}

export async function* readCsv(text: AsyncIterable<string>, delimiters: string[], options: ReadOptions): RowBatches {
  const { head, rest } = await lookAhead(text, HEAD_LENGTH)
  const header = findCsvHeader(head, delimiters, options)
  const table = prepend(
    head
      .split('\n')
      .slice(header.line - 1)
      .join('\n'),
    rest,
  )
  const advice = `Give each row one value a column, and put quotes around a value that holds ${JSON.stringify(header.delimiter)}.`
  yield* readTableRows(header, parseRecords(table, header.separators, header.line), advice)
}
