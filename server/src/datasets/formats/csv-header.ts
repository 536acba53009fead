// Finds a table's separator and header row in the first lines of its text.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { parse, type Options } from 'csv-parse/sync'
import { countLineBreaks } from './rows.ts'
import { findTableHeader, requireUsableHeader, ROWS_SEARCHED } from './table.ts'

export const csvDialect = (separators: string[]): Options => ({
  delimiter: separators,
  record_delimiter: '\n',
  relax_column_count: true,
  // A quote inside an unquoted value, as in `5" nail`, is part of the value.
  relax_quotes: true,
})

export const countRecordLines = (record: string[]) => record.reduce((lines, cell) => lines + countLineBreaks(cell), 1)

export const unclosedQuoteError = (line: number) =>
  badInput(`The row at line ${line} opens a quote that is never closed. A quote inside quotes is written twice: "".`)

const withSpace = (delimiter: string) => [`${delimiter} `, delimiter]

function tryDelimiter(head: string, delimiter: string, options: ReadOptions) {
  // The head may end inside a quoted value. Real errors are reported when the whole file is read.
  const records = parse(head, { ...csvDialect(withSpace(delimiter)), to: ROWS_SEARCHED, skip_records_with_error: true })
  let line = 1
  const placed = records.map((values) => {
    const record = { line, values }
    line += countRecordLines(values)
    return record
  })
  const header = findTableHeader(placed, options)
  if (!header) return undefined
  const fittingRows = header.width > 1 ? records.filter((values) => values.length === header.width).length : 0
  return { ...header, delimiter, fittingRows }
}

type HeaderCandidate = NonNullable<ReturnType<typeof tryDelimiter>>

const chooseByNames = (readings: HeaderCandidate[]) =>
  readings.toSorted((a, b) => Number(b.namesInput) - Number(a.namesInput) || b.width - a.width)[0]

/** With no names to go by, the separator is the one that splits the most rows alike. */
function chooseByRows(readings: HeaderCandidate[]) {
  const most = Math.max(...readings.map(({ fittingRows }) => fittingRows))
  const best = readings.filter(({ fittingRows }) => fittingRows === most)
  const tabbed = best.find(({ delimiter }) => delimiter === '\t')
  if (most === 0 || best.length === 1) return best[0]
  if (tabbed) return tabbed
  const delimiters = best.map(({ delimiter }) => delimiter)
  throw badInput(
    `The separator could be any of ${formatQuotedList(delimiters)}. Say which in a first line, such as sep=${delimiters.at(-1)}`,
  )
}

export function findCsvHeader(head: string, delimiters: string[], options: ReadOptions) {
  const declared = /^"?sep=(.)/i.exec(head)?.[1]
  const readings = (declared ? [declared] : delimiters).flatMap(
    (delimiter) => tryDelimiter(head, delimiter, options) ?? [],
  )
  const best = options.header === false ? chooseByRows(readings) : chooseByNames(readings)
  if (!best) {
    const isOpen = head.split('"').length % 2 === 0
    throw isOpen
      ? unclosedQuoteError(1 + countLineBreaks(head.slice(0, head.indexOf('"'))))
      : badInput('The file is empty.')
  }
  requireUsableHeader(best, options)
  // Under a header typed as `input, expected`, the space after a separator is no part of the value.
  const [first = '', ...others] = head.split('\n')[best.line - 1]?.split(best.delimiter) ?? []
  const isSpaced = others.length > 0 && !first.startsWith(' ') && others.every((name) => name.startsWith(' '))
  return { ...best, separators: isSpaced ? withSpace(best.delimiter) : [best.delimiter] }
}
