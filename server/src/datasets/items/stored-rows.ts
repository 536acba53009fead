// Reads a whole version back, in memory that does not grow with it.
import type { Json } from '@broks-forge/sdk/json'
import { Prisma, type Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import {
  parseItemColumns,
  datasetContent,
  parseItemExpected,
  parseItemInput,
  listPlainColumns,
  type ColumnNames,
  type DatasetContent,
  type Item,
} from './item.ts'
import type { FileRow } from '../formats/rows.ts'
import { ROLES, type MappingOptions } from '../mapping.ts'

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

/** For a version that is made from this one. */
export const toMappingOptions = ({ inputColumn, expectedColumn, roles, uses }: DatasetContent): MappingOptions => ({
  input: inputColumn,
  expected: expectedColumn,
  ...roles,
  usedLabels: uses?.map(({ label }) => label),
})

/**
 * The row that gives this item again under the mapping of `names`, with a cell for each column of that mapping and of
 * the item's own version.
 */
export function itemToRow(item: Item, content: ColumnNames, names = content): FileRow {
  const values = new Map(Object.entries(parseItemColumns(item)))
  const findValue = (name: string | undefined) => (name === undefined ? null : (values.get(name) ?? null))
  const isConversation = (findValue(content.roles?.turns) ?? findValue(content.roles?.goal)) !== null
  const cells = new Map<string, Json>()
  if (names.inputColumn !== null) cells.set(names.inputColumn, isConversation ? null : parseItemInput(item))
  if (names.expectedColumn !== null) cells.set(names.expectedColumn, parseItemExpected(item))
  for (const { name } of listPlainColumns(content, content.columns))
    if (!cells.has(name)) cells.set(name, findValue(name))
  for (const role of ROLES) {
    const name = names.roles?.[role]
    if (name !== undefined) cells.set(name, findValue(content.roles?.[role]))
  }
  return { line: item.sequence, unit: 'position', cells: [...cells] }
}
