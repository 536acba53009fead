// For a pull request's comment or a step's summary.
import { truncate } from '@broks-forge/sdk/format'
import { escapeMarkup, type ReportDocument, type ReportTable, type ReportValue } from './document.ts'

const MAX_CELL_LENGTH = 140
const SIGNS: Record<string, string> = { PASS: '✅', FAIL: '❌', UNDECIDED: '⚠️' }

/** Keeps text on one line, and from becoming markup, a link, a mention or an emoji. */
export const escapeMarkdown = (value: ReportValue) =>
  escapeMarkup(
    String(value ?? '')
      .replace(/\s+/g, ' ')
      .trim(),
  )
    .replace(/&quot;/g, '"')
    .replace(/&#39;/g, "'")
    .replace(/[\\`*_[\]|~$]|^[-+=]|^#/g, '\\$&')
    .replace(/^(\d+)([.)](?: |$))/, '$1\\$2')
    .replace(/@(?=\S)|#(?=\w)|\bGH(?=-\d)|:(?=\/\/|[\w\\+-]+:)|www(?=\.)/gi, '$&\u200b')

const renderRow = (cells: readonly ReportValue[]) =>
  `| ${cells.map((cell) => escapeMarkdown(truncate(String(cell ?? ''), MAX_CELL_LENGTH))).join(' | ')} |\n`

async function* renderTable({ title, columns, pages, note }: ReportTable) {
  yield `\n#### ${escapeMarkdown(title)}\n\n${renderRow(columns)}|${' --- |'.repeat(columns.length)}\n`
  for await (const rows of pages) yield rows.map(renderRow).join('')
  if (note) yield `\n${escapeMarkdown(note)}\n`
}

export async function* renderMarkdownReport({ title, state, sentences, facts, tables, url }: ReportDocument) {
  yield `### ${SIGNS[state] ?? ''} ${state}: ${escapeMarkdown(title)}\n\n${sentences.map(escapeMarkdown).join('\n\n')}\n\n`
  yield facts.map(([name, value]) => `- **${escapeMarkdown(name)}:** ${escapeMarkdown(value)}\n`).join('')
  for (const table of tables) yield* renderTable(table)
  yield `\n[Open in Forge](<${encodeURI(url)}>)\n`
}
