import { badInput, systemErrorCode, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { parquetMetadataAsync, parquetReadObjects, parquetSchema, type SchemaTree } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { requireFileKind, type DatasetFile } from './file.ts'
import { fileTooLargeError, MAX_FILE_BYTES, MAX_ITEMS, tooManyItemsError } from '../limits.ts'
import { parquetValueToJson, PARQUET_PARSERS, withRawDecimals } from './parquet-values.ts'
import { inBatches, type FileRow, type RowBatches } from './rows.ts'

/** Where a data frame keeps its row numbers. */
const ROW_NUMBERS = '__index_level_0__'

function toRow(record: Record<string, unknown>, columns: SchemaTree[], line: number): FileRow {
  const cells = columns.map((column): FileRow['cells'][number] => {
    const { name } = column.element
    try {
      return [name, parquetValueToJson(record[name], column)]
    } catch (error) {
      if (systemErrorCode(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error
      throw badInput(`The column "${name}" holds bytes that are not text at row ${line}. Drop that column.`)
    }
  })
  return { line, unit: 'row', cells }
}

/** Holds one row group at a time, and reads no more than `most` rows. */
export async function* readParquet(source: DatasetFile, most = Infinity): RowBatches {
  requireFileKind(await source.slice(0, 8), 'PARQUET')
  // A storage error must not be reported as a damaged file.
  let storeFault: unknown
  const file = {
    byteLength: source.size,
    slice: (start: number, end = source.size) =>
      source.slice(start, end).then(
        (bytes) => new Uint8Array(bytes).buffer,
        (error: unknown) => Promise.reject((storeFault = error)),
      ),
  }
  try {
    const stated = await parquetMetadataAsync(file)
    const groups = stated.row_groups
    if (stated.num_rows > MAX_ITEMS) throw tooManyItemsError()
    if (groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0) > MAX_FILE_BYTES)
      throw fileTooLargeError()
    const columns = parquetSchema(stated).children.filter(({ element }) => element.name !== ROW_NUMBERS)
    const metadata = { ...stated, schema: withRawDecimals(stated.schema) }
    let read = 0
    for (const group of groups) {
      const range = { rowStart: read, rowEnd: Math.min(most, read + Number(group.num_rows)) }
      if (range.rowEnd <= read) continue
      const records = await parquetReadObjects({
        file,
        metadata,
        compressors,
        parsers: PARQUET_PARSERS,
        utf8: false,
        ...range,
      })
      for (const batch of inBatches(records)) yield batch.map((record) => toRow(record, columns, ++read))
    }
  } catch (error) {
    if (error instanceof ForgeError || error === storeFault) throw error
    throw badInput(
      `The Parquet file is damaged, cut short or of a kind that Forge cannot read (${truncate(errorMessage(error), 200)}).`,
    )
  }
}
