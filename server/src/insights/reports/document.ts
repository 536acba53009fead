// What a report says, before it has a format. Every string in it may be a user's or a model's, and is only text.

export type ReportValue = string | number | boolean | null

export interface ReportTable {
  title: string
  columns: readonly string[]
  /** In pages, so that a long one is never held whole. */
  pages: AsyncIterable<ReportValue[][]> | ReportValue[][][]
  /** Says what a table that shows only some rows leaves out. */
  note?: string | undefined
}

export interface ReportDocument {
  title: string
  /** Such as PASS. */
  state: string
  sentences: string[]
  facts: [name: string, value: string][]
  tables: ReportTable[]
  url: string
}

/** A report in each form that it has. `rows` is its one full table. */
export interface ReportContent {
  document(): Promise<ReportDocument>
  rows(): ReportTable
  json(): AsyncIterable<string>
}

export async function* mapPages<Row>(pages: AsyncIterable<Row[]>, toCells: (row: Row) => ReportValue[]) {
  for await (const rows of pages) yield rows.map(toCells)
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

/**
 * Those five, controls other than tabs and line ends, and the two non-characters that XML refuses. As one class it
 * scans four times as fast as alternatives do.
 */
const UNSAFE = /[^\t\n\r !#-%(-;=?-~\u00a0-\ufffd]/g

/** For HTML and XML, in text and in attributes. A character that XML cannot hold becomes a visible mark. */
export function escapeMarkup(value: ReportValue) {
  if (typeof value !== 'string') return String(value ?? '')
  return value.search(UNSAFE) < 0 ? value : value.replace(UNSAFE, (mark) => ENTITIES[mark] ?? '\ufffd')
}
