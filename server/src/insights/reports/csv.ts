import { guarded } from '../../datasets/formula-guard.ts'
import type { Table, Value } from './document.ts'

/** A spreadsheet may also split at a semicolon or a tab. */
const NEEDS_QUOTES = /[",;\t\r\n]/

function cellOf(value: Value) {
  if (typeof value !== 'string') return value ?? ''
  const text = guarded(value)
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

const lineOf = (cells: readonly Value[]) => `${cells.map(cellOf).join()}\r\n`

export async function* asCsv({ columns, pages }: Table) {
  // Excel needs the byte-order mark to read UTF-8.
  yield `\ufeff${lineOf(columns)}`
  for await (const rows of pages) yield rows.map(lineOf).join('')
}
