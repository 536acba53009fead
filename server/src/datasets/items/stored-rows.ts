// Reads a whole version back, in memory that does not grow with it.
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { Prisma, type Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import {
  parseItemColumns,
  datasetContent,
  parseItemExpected,
  parseItemInput,
  type DatasetContent,
  type Item,
} from './item.ts'
import type { FileRow } from '../formats/rows.ts'

const PAGE_ITEMS = 5000
const PAGE_BYTES = 2_000_000
/** A version of this size may be read without measuring its items first. */
const SMALL_BYTES = 16_000_000

/** An item's size. `octet_length` reads it without fetching a long value. */
export const ITEM_BYTES = Prisma.sql`(coalesce(octet_length(input), 0) + coalesce(octet_length(expected), 0) + coalesce(octet_length(columns), 0))`

/** Splits the version into runs of sequences that are each small enough to hold. */
export async function loadSequenceRanges(db: Db, version: Version) {
  const { itemCount, bytes } = datasetContent(version)
  if (bytes <= SMALL_BYTES) {
    return Array.from({ length: Math.ceil(itemCount / PAGE_ITEMS) }, (_, page) => ({
      first: page * PAGE_ITEMS + 1,
      last: (page + 1) * PAGE_ITEMS,
    }))
  }
  return db.$queryRaw<{ first: number; last: number }[]>`
    SELECT min(sequence) AS first, max(sequence) AS last FROM (
      SELECT sequence, sum(${ITEM_BYTES} + ${PAGE_BYTES / PAGE_ITEMS}::int) OVER (ORDER BY sequence) / ${PAGE_BYTES}::int AS page
      FROM "DatasetItem" WHERE "versionId" = ${version.id}::uuid
    ) sized GROUP BY page ORDER BY page`
}

export async function* loadItemPages(db: Db, version: Version) {
  for (const { first, last } of await loadSequenceRanges(db, version)) {
    // As one JSON value, which Prisma passes on several times faster than rows.
    const [{ items }] = await db.$queryRaw<[{ items: string }]>`
      SELECT json_agg(page)::text AS items FROM (
        SELECT sequence, key, input, "inputIsJson", expected, "expectedIsJson", columns FROM "DatasetItem"
        WHERE "versionId" = ${version.id}::uuid AND sequence BETWEEN ${first} AND ${last} ORDER BY sequence
      ) page`
    yield JSON.parse(items) as Item[]
  }
}

export const toMappingOptions = ({ inputColumn, expectedColumn }: DatasetContent): ReadOptions => ({
  input: inputColumn,
  expected: expectedColumn,
})

/** The row that gives this item again under the version's mapping, with a cell for each of the version's columns. */
export function itemToRow(item: Item, { inputColumn, expectedColumn, columns }: DatasetContent): FileRow {
  const values = new Map(Object.entries(parseItemColumns(item)))
  const cells: FileRow['cells'] = []
  if (inputColumn !== null) cells.push([inputColumn, parseItemInput(item)])
  if (expectedColumn !== null) cells.push([expectedColumn, parseItemExpected(item)])
  for (const { name } of columns) cells.push([name, values.get(name) ?? null])
  return { line: item.sequence, unit: 'position', cells }
}
