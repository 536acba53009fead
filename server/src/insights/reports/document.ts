// What a report says, before it has a format. Every string in it may be a user's or a model's, and is only text.

export type Value = string | number | boolean | null

export interface Table {
  title: string
  columns: readonly string[]
  /** In pages, so that a long one is never held whole. */
  pages: AsyncIterable<Value[][]> | Value[][][]
  /** Says what a table that shows only some rows leaves out. */
  note?: string | undefined
}

export interface Document {
  title: string
  /** Such as PASS. */
  state: string
  sentences: string[]
  facts: [name: string, value: string][]
  tables: Table[]
  url: string
}

/** A report in each form that it has. `rows` is its one full table. */
export interface Subject {
  document(): Promise<Document>
  rows(): Table
  json(): AsyncIterable<string>
}

export async function* mapPages<Row>(pages: AsyncIterable<Row[]>, toCells: (row: Row) => Value[]) {
  for await (const rows of pages) yield rows.map(toCells)
}
