// What CSV and a worksheet share: a header below any titles, or none, then an item a row.
import { badInput } from '@broks-forge/sdk/errors'
import { pluralize, formatQuotedList } from '@broks-forge/sdk/format'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { unescapeFormula } from './formula-guard.ts'
import { findColumnCandidates, numberedColumn } from '../mapping.ts'
import { formatRecordLocation, headerlessHint, type RecordLocation, type FileRow, type RowBatches } from './rows.ts'

export const ROWS_SEARCHED = 30
const FAULTS_LISTED = 10

export interface TableRecord extends RecordLocation {
  values: string[]
  isHidden?: boolean
}

export const isBlankRecord = (values: string[]) => values.every((value) => value.trim() === '')

export interface TableHeader extends RecordLocation {
  names: string[]
  width: number
  /** The line of the first row that may be an item. With no header, it is `line` itself. */
  firstItem: number
  namesInput: boolean
  /** The first row that names an input column. */
  inputPlace?: RecordLocation | undefined
  /** Whether it is taken for a header only because it comes first. */
  isAssumed: boolean
  /** How many of two signs of an item it has: it holds a sentence, and it holds a value like those below it. */
  itemSigns: number
}

const isSeparatorLine = ([first = '']: string[]) => /^sep=/i.test(first.trim())
const isSentence = (cell: string) => cell.split(/\s+/).length >= (/[.?:]$/.test(cell) ? 3 : 7) || /[？。]/.test(cell)
const isNumber = (cell: string) => /^-?\d[\d.,]*$/.test(cell)

function countItemSigns(names: string[], below: string[][]) {
  const others = below.filter((cells) => cells.some((cell, index) => cell !== names[index]))
  const isLikeBelow = (name: string, index: number) =>
    name !== '' && others.some((cells) => cells[index] === name || (isNumber(name) && isNumber(cells[index] ?? '')))
  return Number(names.some(isSentence)) + Number(names.some(isLikeBelow))
}

/** Numbers the columns of a table that has no header. No row is taken for a title. */
function numberedHeader(records: TableRecord[]): TableHeader | undefined {
  const first = records.find(({ values }) => !isBlankRecord(values) && !isSeparatorLine(values))
  if (!first) return undefined
  const { line, unit, values } = first
  const names = values.map((_, index) => numberedColumn(index + 1))
  return { line, unit, names, width: names.length, firstItem: line, namesInput: false, isAssumed: false, itemSigns: 0 }
}

export function findTableHeader(records: TableRecord[], options: ReadOptions): TableHeader | undefined {
  if (options.header === false) return numberedHeader(records)
  const rows = records.map(({ values, ...place }) => {
    const names = values.map((cell) => unescapeFormula(cell).trim())
    const width = isSeparatorLine(names) ? 0 : names.filter(Boolean).length
    return { ...place, names, width, namesInput: findColumnCandidates('input', names, options).length > 0 }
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
  if (!header) return undefined
  const below = rows.filter(({ line }) => line > header.line).map(({ names }) => names)
  return {
    ...header,
    firstItem: header.line + 1,
    inputPlace: named ?? rows.find((row) => row.namesInput),
    isAssumed: !options.header && !header.namesInput,
    itemSigns: options.header ? 0 : countItemSigns(header.names, below),
  }
}

const caution = (header: TableHeader) => (header.isAssumed ? ` ${headerlessHint(header)}` : '')

export function requireUsableHeader(header: TableHeader, options: ReadOptions) {
  const { names, namesInput, inputPlace, itemSigns } = header
  // One sign is enough where the file would be refused anyway. A survey's header has sentences too.
  if (itemSigns >= (inputPlace || options.input === null ? 2 : 1)) {
    throw badInput(
      `The file seems to have no header: ${formatRecordLocation(header)} looks like an item, with ${formatQuotedList(names.slice(0, 6))}. ` +
        'Say that the first row is an item (`header: false`) and give the columns by number' +
        (names.length > 1 ? ` (\`input: 1\` and \`expected: ${names.length}\`)` : ' (`input: 1`)') +
        `. Only if that row names the columns, say so (\`header: true\`).`,
      'header',
    )
  }
  if (!namesInput && inputPlace) {
    throw badInput(
      `The header at ${formatRecordLocation(header)} has no input column: it has ${formatQuotedList(names)}.${caution(header)} ` +
        `If the header is ${formatRecordLocation(inputPlace)}, delete the ${header.unit ?? 'line'}s above it. If not, name the input column (\`input\`).`,
      'input',
    )
  }
  const twice = names.find((name, index) => name && names.indexOf(name) !== index)
  if (twice)
    throw badInput(`The header at ${formatRecordLocation(header)} has the column "${twice}" twice.${caution(header)}`)
}

/** The rows below the header. `advice` says how to fix one that does not fit it. */
export async function* readTableRows(
  header: TableHeader,
  batches: AsyncIterable<TableRecord[]> | Iterable<TableRecord[]>,
  advice: string,
): RowBatches {
  const { names, unit, firstItem } = header
  const assumedHeader = header.isAssumed ? header : undefined
  const columns = names.flatMap((name, index) => (name ? [{ name, index }] : []))
  const width = names.findLastIndex(Boolean) + 1

  // Spreadsheets pad rows with blank cells, and data frames write their row numbers in a first column with no name.
  const isStray = (value: string, index: number) =>
    !names[index] && value.trim() !== '' && !(index === 0 && /^\d+$/.test(value))
  function describeRowFault(values: string[]) {
    const stray = values.findIndex(isStray)
    if (values.length < width || stray >= names.length) return `has ${pluralize(values.length, 'value')}`
    if (stray >= 0) return `has a value in column ${stray + 1}, which has no name`
    return width > 1 && columns.every(({ name, index }) => name === values[index]?.trim()) ? 'repeats the header' : null
  }

  const faults: string[] = []
  for await (const records of batches) {
    const rows: FileRow[] = []
    for (const record of records) {
      const { line, values, isHidden } = record
      if (line < firstItem || isBlankRecord(values)) continue
      const fault = describeRowFault(values)
      if (fault) faults.push(`${formatRecordLocation(record)} ${fault}`)
      else {
        rows.push({
          line,
          unit,
          isHidden,
          assumedHeader,
          cells: columns.map(({ name, index }) => [name, unescapeFormula(values[index] ?? '') || null]),
        })
      }
    }
    if (faults.length > FAULTS_LISTED) break
    if (faults.length === 0) yield rows
  }
  if (faults.length > 0) {
    const listed = faults.slice(0, FAULTS_LISTED).join(', ') + (faults.length > FAULTS_LISTED ? ', and more' : '')
    const first = `The ${firstItem === header.line ? 'first row' : 'header'} at ${formatRecordLocation(header)}`
    throw badInput(`${first} has ${pluralize(columns.length, 'column')}, but ${listed}.${caution(header)} ${advice}`)
  }
}
