// What CSV and a worksheet share: a header below any titles, then an item a row.
import { badInput } from '../platform/errors.ts'
import { plural, quoteList } from '../platform/text.ts'
import { unguarded } from './formula-guard.ts'
import type { ReadOptions } from './import-schema.ts'
import { candidatesFor } from './mapping.ts'
import { placeOf, type Place, type Row, type Rows } from './rows.ts'

export const ROWS_SEARCHED = 30
const FAULTS_LISTED = 10

export interface TableRecord extends Place {
  values: string[]
}

export const isBlankRecord = (values: string[]) => values.every((value) => value.trim() === '')

export function headerAmong(records: TableRecord[], options: ReadOptions) {
  const rows = records.map(({ values, ...place }) => {
    const names = values.map((cell) => unguarded(cell).trim())
    const width = /^sep=/i.test(names[0] ?? '') ? 0 : names.filter(Boolean).length
    return { ...place, names, width, namesInput: candidatesFor('input', names, options).length > 0 }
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
  // Or if a wider row follows at once and an input is wanted. The file is then refused, but with the right columns listed.
  const isTitle = (next?: { width: number }) =>
    isTable && next !== undefined && (next.width === 0 || (next.width > 1 && options.input !== null))
  const header = named ?? rows.find(({ width }, index) => width > 1 || (width === 1 && !isTitle(rows[index + 1])))
  return header && { ...header, inputPlace: named ?? rows.find((row) => row.namesInput) }
}

export type Header = NonNullable<ReturnType<typeof headerAmong>>

export function requireUsable(header: Header) {
  const { names, namesInput, inputPlace } = header
  if (!namesInput && inputPlace) {
    throw badInput(
      `The header at ${placeOf(header)} has no input column: it has ${quoteList(names)}. ` +
        `If the header is ${placeOf(inputPlace)}, delete the ${header.unit ?? 'line'}s above it. If not, name the column with \`input\`.`,
      'input',
    )
  }
  const twice = names.find((name, index) => name && names.indexOf(name) !== index)
  if (twice) throw badInput(`The header at ${placeOf(header)} has the column "${twice}" twice.`)
}

/** The rows below the header. `advice` says how to mend one that does not fit it. */
export async function* rowsUnder(
  header: Header,
  batches: AsyncIterable<TableRecord[]> | Iterable<TableRecord[]>,
  advice: string,
): Rows {
  const { names, unit } = header
  const columns = names.flatMap((name, index) => (name ? [{ name, index }] : []))
  const width = names.findLastIndex(Boolean) + 1

  // Spreadsheets pad rows with blank cells, and data frames write their row numbers in a first column with no name.
  const isStray = (value: string, index: number) =>
    !names[index] && value.trim() !== '' && !(index === 0 && /^\d+$/.test(value))
  function faultOf(values: string[]) {
    const stray = values.findIndex(isStray)
    if (values.length < width || stray >= names.length) return `has ${plural(values.length, 'value')}`
    if (stray >= 0) return `has a value in column ${stray + 1}, which has no name`
    return width > 1 && columns.every(({ name, index }) => name === values[index]?.trim()) ? 'repeats the header' : null
  }

  const faults: string[] = []
  for await (const records of batches) {
    const rows: Row[] = []
    for (const record of records) {
      const { line, values } = record
      if (line <= header.line || isBlankRecord(values)) continue
      const fault = faultOf(values)
      if (fault) faults.push(`${placeOf(record)} ${fault}`)
      else {
        rows.push({
          line,
          unit,
          cells: columns.map(({ name, index }) => [name, unguarded(values[index] ?? '') || null]),
        })
      }
    }
    if (faults.length > FAULTS_LISTED) break
    if (faults.length === 0) yield rows
  }
  if (faults.length > 0) {
    const listed = faults.slice(0, FAULTS_LISTED).join(', ') + (faults.length > FAULTS_LISTED ? ', and more' : '')
    throw badInput(`The header at ${placeOf(header)} has ${plural(columns.length, 'column')}, but ${listed}. ${advice}`)
  }
}
