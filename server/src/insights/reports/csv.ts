import { escapeFormula } from '../../datasets/formats/formula-guard.ts'
import type { ReportTable, ReportValue } from './document.ts'

/** A spreadsheet may also split at a semicolon or a tab. */
const NEEDS_QUOTES = /[",;\t\r\n]/

function formatCell(value: ReportValue) {
  if (typeof value !== 'string') return value ?? ''
  const text = escapeFormula(value)
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

const formatLine = (cells: readonly ReportValue[]) => `${cells.map(formatCell).join()}\r\n`

export async function* renderCsv({ columns, pages }: ReportTable) {
  // Excel needs the byte-order mark to read UTF-8.
  yield `\ufeff${formatLine(columns)}`
  for await (const rows of pages) yield rows.map(formatLine).join('')
}
