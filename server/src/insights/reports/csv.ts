import { guarded } from '../../datasets/formula-guard.ts'
import type { Table, Value } from './document.ts'

const cellOf = (value: Value) => (typeof value === 'string' ? guarded(value) : value === null ? '' : String(value))

export async function* asCsv({ columns, pages }: Table) {
  const { stringify } = await import('csv-stringify/sync')
  // A spreadsheet may also split at a semicolon or a tab, and Excel needs the byte-order mark to read UTF-8.
  const options = { record_delimiter: '\r\n', quoted_match: /[;\t\r\n]/ }
  yield stringify([columns.map(cellOf)], { ...options, bom: true })
  for await (const rows of pages)
    yield stringify(
      rows.map((row) => row.map(cellOf)),
      options,
    )
}
