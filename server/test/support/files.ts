import { parquetWriteBuffer } from 'hyparquet-writer'
import writeXlsxFile from 'write-excel-file/node'

/** Sheets by name, each a list of rows. */
export const workbook = (sheets) =>
  writeXlsxFile(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBuffer()

/** Columns by name, each a list of values. */
export const parquet = (columns, options = {}) =>
  Buffer.from(
    parquetWriteBuffer({ columnData: Object.entries(columns).map(([name, data]) => ({ name, data })), ...options }),
  )
