// Streams a version as a file that imports back as the same version.
import type { Version } from '../../generated/prisma/client.ts'
import type { Services } from '../platform/context.ts'
import type { Db } from '../platform/database.ts'
import { badInput } from '../platform/errors.ts'
import { guarded } from './formula-guard.ts'
import { columnNames, datasetContent } from './item.ts'
import type { Row } from './rows.ts'
import { pagesOf, rangesOf, rowOf } from './stored-rows.ts'
import { isBlankRecord } from './table.ts'

// Stored JSON goes out as it is, so its numbers keep their digits. A part that is null drops out with its name.
const LINES = `
  SELECT string_agg(line, '') AS text FROM (
    SELECT '{' || concat_ws(',',
      $4::text || CASE WHEN "inputIsJson" THEN input ELSE to_json(input)::text END,
      $5::text || CASE WHEN "expectedIsJson" THEN expected ELSE coalesce(to_json(expected)::text, 'null') END,
      substr(columns, 2, length(columns) - 2),
      CASE WHEN sequence = 1 THEN $6::text END
    ) || E'}\\n' AS line
    FROM "DatasetItem" WHERE "versionId" = $1 AND sequence BETWEEN $2 AND $3 ORDER BY sequence
  ) page`

const keyOf = (name: string | null) => (name === null ? null : `${JSON.stringify(name)}:`)

/** The first line names every column, as a header would. */
async function blanksOfFirst(db: Db, version: Version) {
  const content = datasetContent(version)
  const first = await db.datasetItem.findFirstOrThrow({ where: { versionId: version.id, sequence: 1 } })
  const blanks = rowOf(first, content).cells.filter(
    ([name, value]) => value === null && name !== content.expectedColumn,
  )
  return blanks.map(([name]) => `${keyOf(name)}null`).join(',') || null
}

/** Reads the next page while the one before is being sent. */
export async function* exportItemsAsJsonLines({ db, pool }: Services, version: Version) {
  const { inputColumn, expectedColumn } = datasetContent(version)
  const names = [keyOf(inputColumn), keyOf(expectedColumn), await blanksOfFirst(db, version)]
  let reading: Promise<string> | undefined
  for (const { first, last } of await rangesOf(db, version)) {
    const before = reading
    reading = pool
      .query<{ text: string }>(LINES, [version.id, first, last, ...names])
      .then(({ rows }) => rows[0]?.text ?? '')
    reading.catch(() => {})
    if (before) yield await before
  }
  if (reading) yield await reading
}

const beyondCsv = (reason: string) =>
  badInput(`CSV cannot hold this dataset: ${reason}. Export it as JSON Lines, with the format jsonl.`, 'format')

/** Refuses a row that would not come back from CSV as it is. */
function recordOf({ line, cells }: Row) {
  const values = cells.map(([name, value]) => {
    if (value === null) return ''
    if (typeof value === 'string' && value !== '' && !value.includes('\r')) return value
    const what = typeof value !== 'string' ? 'JSON, not text,' : value ? 'a carriage return' : 'an empty text'
    throw beyondCsv(`item ${line} has ${what} in "${name}"`)
  })
  if (isBlankRecord(values)) throw beyondCsv(`item ${line} would be a blank row`)
  if (cells.length > 1 && cells.every(([name], index) => name === values[index]?.trim()))
    throw beyondCsv(`item ${line} would repeat the header`)
  return values.map(guarded)
}

/** Checks every item first, so that a refusal comes in place of the file and not part of the way through it. */
export async function exportItemsAsCsv({ db }: Services, version: Version) {
  const { stringify } = await import('csv-stringify/sync')
  const content = datasetContent(version)
  const names = columnNames(content)
  const odd = names.find((name) => name !== name.trim() || /^$|^sep=|[\r\n]/i.test(name))
  if (odd !== undefined) throw beyondCsv(`a header cannot name the column ${JSON.stringify(odd)}`)
  for await (const items of pagesOf(db, version)) for (const item of items) recordOf(rowOf(item, content))

  async function* lines() {
    // Excel needs the mark to read UTF-8, and may split at a semicolon or a tab that is not in quotes.
    const dialect = { record_delimiter: '\r\n', quoted_match: /[;|\t\n]|^\s/ }
    yield stringify([names.map(guarded)], { ...dialect, bom: true })
    for await (const items of pagesOf(db, version))
      yield stringify(
        items.map((item) => recordOf(rowOf(item, content))),
        dialect,
      )
  }
  return lines()
}
