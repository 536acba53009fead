import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { groupBy } from '../../platform/graphql/loaders.ts'
import type { DatasetFile } from '../formats/file.ts'
import { findColumnsNamed } from '../mapping.ts'
import { inBatches, type RowBatches } from '../formats/rows.ts'
import {
  findTableHeader,
  isBlankRecord,
  requireUsableHeader,
  ROWS_SEARCHED,
  readTableRows,
  type TableRecord,
} from '../formats/table.ts'
import type { MergedCell } from './worksheet.ts'

async function readWorkbookSheets(file: DatasetFile) {
  const { openWorkbook } = await import('./workbook.ts')
  const sheets = await openWorkbook(file)
  return new Map(sheets.filter(([, { records }]) => records.some(({ values }) => !isBlankRecord(values))))
}

const opened = new WeakMap<DatasetFile, ReturnType<typeof readWorkbookSheets>>()

/** The sheets that hold anything. A workbook can only be read whole, so it is read once however often it is asked for. */
export function readSheets(file: DatasetFile) {
  const sheets = opened.get(file) ?? readWorkbookSheets(file)
  opened.set(file, sheets)
  return sheets
}

/** A merged cell holds its value in its first row alone, and shows it beside every row that it spans. */
function fillMergedCells(records: TableRecord[], merged: MergedCell[]) {
  if (merged.length === 0) return records
  const starting = groupBy(merged, ({ firstRow }) => firstRow)
  const latest = new Map<number, { value: string; lastRow: number }>()
  return records.map((record) => {
    const { line, values } = record
    for (const { column, lastRow } of starting.get(line) ?? [])
      latest.set(column - 1, { value: values[column - 1] ?? '', lastRow })
    // Rows that were merged in every column are one tall row.
    if (isBlankRecord(values)) return record
    const shown = values.map((own, index) => {
      const above = latest.get(index)
      return above && line <= above.lastRow ? above.value : own
    })
    return { ...record, values: shown }
  })
}

async function findTable(file: DatasetFile, options: ReadOptions) {
  const sheets = await readSheets(file)
  const names = [...sheets.keys()]
  if (names.length === 0) throw badInput('The workbook is empty.')
  const [name, other] = options.sheet === undefined ? names : findColumnsNamed(options.sheet, names)
  if (name === undefined) {
    throw badInput(
      `The sheet (\`sheet\`) is given as "${options.sheet}", but the sheets with data are ${formatQuotedList(names)}.`,
      'sheet',
    )
  }
  if (other !== undefined)
    throw badInput(`The workbook has the sheets ${formatQuotedList(names)}. Say which (\`sheet\`).`, 'sheet')

  const { records = [], merged = [] } = sheets.get(name) ?? {}
  const start = records.findIndex(({ values }) => !isBlankRecord(values))
  const header = findTableHeader(records.slice(start, start + ROWS_SEARCHED), options)
  if (!header) throw badInput(`The sheet "${name}" has no header row.`)
  requireUsableHeader(header, options)
  return { header, records, merged }
}

export async function* readXlsx(file: DatasetFile, options: ReadOptions): RowBatches {
  const { header, records, merged } = await findTable(file, options)
  const amongItems = merged.filter(({ firstRow }) => firstRow >= header.firstItem)
  yield* readTableRows(
    header,
    inBatches(fillMergedCells(records, amongItems)),
    'Give each column a name, and keep one table on the sheet.',
  )
}

/** How many of the sheet's items are in hidden rows, without reading the items. */
export async function countHiddenRows(file: DatasetFile, options: ReadOptions) {
  const { header, records } = await findTable(file, options)
  return records.filter(({ line, values, isHidden }) => isHidden && line >= header.firstItem && !isBlankRecord(values))
    .length
}
