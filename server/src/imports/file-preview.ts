// What an import would make of the start of a file.
import { ForgeError } from '@broks-forge/sdk/errors'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import type { DatasetFile } from '../datasets/formats/file.ts'
import { ItemBuilder } from './item-builder.ts'
import type { Item } from '../datasets/items/item.ts'
import { findColumnCandidates, type ColumnMapping } from '../datasets/mapping.ts'
import { detectFileFormat, readRows } from '../datasets/formats/read-file.ts'
import { countHiddenRows, readSheets } from '../datasets/workbook/read-xlsx.ts'
import type { FileRow } from '../datasets/formats/rows.ts'

const ROWS_READ = 100
const ITEMS_SHOWN = 5

/** The first rows, and the error that stopped the reading, if any. */
export async function readFirstRows(file: DatasetFile, options: ReadOptions, most: number) {
  const rows: FileRow[] = []
  try {
    for await (const batch of readRows(file, options, most)) {
      rows.push(...batch.slice(0, most - rows.length))
      if (rows.length === most) break
    }
    return { rows }
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error
    return { rows, refusal: error }
  }
}

function buildPreviewItems(rows: FileRow[], options: ReadOptions): { items: Item[]; refusal?: ForgeError } {
  const builder = new ItemBuilder({ ...options, givenFiles: 'unread' })
  try {
    const items = rows.map((row) => builder.add(row))
    // In a longer file, a named column may still turn up.
    if (rows.length < ROWS_READ) builder.finish()
    return { items: items.slice(0, ITEMS_SHOWN) }
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error
    return { items: [], refusal: error }
  }
}

export async function previewFile(file: DatasetFile, options: ReadOptions) {
  const read = await readFirstRows(file, options, ROWS_READ)
  const { items, refusal } = read.refusal ? { items: [], refusal: read.refusal } : buildPreviewItems(read.rows, options)
  const option = refusal?.details.fields?.[0]?.path ?? null
  // A header that was refused for want of an input still has the columns to choose from.
  const { rows } = option === 'input' && read.refusal ? await readFirstRows(file, { ...options, input: null }, 1) : read
  const columns = [...new Set(rows.flatMap(({ cells }) => cells.map(([name]) => name)))]
  function columnFor(part: keyof ColumnMapping) {
    const [only = null, other] = findColumnCandidates(part, columns, options)
    return other === undefined ? only : null
  }
  const format = detectFileFormat(file, options) ?? null
  // A workbook that cannot be opened is the problem that is reported.
  const sheets = format === 'XLSX' ? await readSheets(file).catch(() => undefined) : undefined
  return {
    format,
    hiddenRows: sheets && !refusal ? await countHiddenRows(file, options) : 0,
    sheets: [...(sheets?.keys() ?? [])],
    columns,
    inputColumn: columnFor('input'),
    expectedColumn: columnFor('expected'),
    turnsColumn: columnFor('turns'),
    goalColumn: columnFor('goal'),
    checksColumn: columnFor('checks'),
    items,
    problem: refusal ? { message: refusal.message, option } : null,
  }
}

export type DatasetPreview = Awaited<ReturnType<typeof previewFile>>
