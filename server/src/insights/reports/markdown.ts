// For a pull request's comment or a step's summary.
import { clip } from '@broks-forge/sdk/format'
import type { Document, Table, Value } from './document.ts'
import { escaped } from './markup.ts'

const MAX_CELL_LENGTH = 140
const SIGNS: Record<string, string> = { PASS: '✅', FAIL: '❌', UNDECIDED: '⚠️' }

/** Keeps text on one line, and from becoming markup, a link, a mention or an emoji. */
export const plain = (value: Value) =>
  escaped(
    String(value ?? '')
      .replace(/\s+/g, ' ')
      .trim(),
  )
    .replace(/&quot;/g, '"')
    .replace(/&#39;/g, "'")
    .replace(/[\\`*_[\]|~$]|^[-+=]|^#/g, '\\$&')
    .replace(/^(\d+)([.)](?: |$))/, '$1\\$2')
    .replace(/@(?=\S)|#(?=\w)|\bGH(?=-\d)|:(?=\/\/|[\w\\+-]+:)|www(?=\.)/gi, '$&\u200b')

const rowOf = (cells: readonly Value[]) =>
  `| ${cells.map((cell) => plain(clip(String(cell ?? ''), MAX_CELL_LENGTH))).join(' | ')} |\n`

async function* tableOf({ title, columns, pages, note }: Table) {
  yield `\n#### ${plain(title)}\n\n${rowOf(columns)}|${' --- |'.repeat(columns.length)}\n`
  for await (const rows of pages) yield rows.map(rowOf).join('')
  if (note) yield `\n${plain(note)}\n`
}

export async function* asMarkdown({ title, state, sentences, facts, tables, url }: Document) {
  yield `### ${SIGNS[state] ?? ''} ${state}: ${plain(title)}\n\n${sentences.map(plain).join('\n\n')}\n\n`
  yield facts.map(([name, value]) => `- **${plain(name)}:** ${plain(value)}\n`).join('')
  for (const table of tables) yield* tableOf(table)
  yield `\n[Open in Forge](<${encodeURI(url)}>)\n`
}
