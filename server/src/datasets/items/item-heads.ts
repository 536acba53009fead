// Lists load only the start of each long value. The rest is fetched if the query asks for it.
import { ForgeError } from '@broks-forge/sdk/errors'
import { jsonToText } from '@broks-forge/sdk/json'
import { Prisma, type DatasetItem } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader, loadRows } from '../../platform/graphql/loaders.ts'
import { loadVersion } from '../../versions/versions.ts'
import { datasetContent, listPlainColumns, parseItemColumns, type Item } from './item.ts'
import { inBatches } from '../formats/rows.ts'
import { ITEM_BYTES } from './stored-rows.ts'

const HEAD_LENGTH = 1000
const SHORT_COLUMNS_BYTES = 16_000
const LONG_ITEMS_AT_ONCE = 8
const MAX_WHOLE_BYTES = 64_000_000

export type ItemKey = Pick<DatasetItem, 'versionId' | 'sequence'>

/** Its `input` and `expected` may be cut, and its `columns` left out. `bytes` is the size of the whole. */
type ItemHead = DatasetItem & { bytes: number; hasLongColumns: boolean }

const isHead = (item: DatasetItem): item is ItemHead => 'bytes' in item
const toCacheKey = ({ versionId, sequence }: ItemKey) => `${versionId} ${sequence}`

const itemsByKeySql = (keys: readonly ItemKey[]) => Prisma.sql`
  unnest(${keys.map((key) => key.versionId)}::uuid[], ${keys.map((key) => key.sequence)}::int[])
    WITH ORDINALITY AS k("versionId", sequence, position)
  JOIN "DatasetItem" i USING ("versionId", sequence) ORDER BY position`

export const readItems = ({ db }: Context, keys: readonly ItemKey[]) =>
  db.$queryRaw<DatasetItem[]>`SELECT i.* FROM ${itemsByKeySql(keys)}`

const selectHeads = (source: Prisma.Sql) => Prisma.sql`
  SELECT "versionId", sequence, NULL::text AS key, "inputIsJson", "expectedIsJson", ${ITEM_BYTES} AS bytes,
    substr(input, 1, ${HEAD_LENGTH + 1}::int) AS input, substr(expected, 1, ${HEAD_LENGTH + 1}::int) AS expected,
    CASE WHEN octet_length(columns) <= ${SHORT_COLUMNS_BYTES} THEN columns END AS columns,
    coalesce(octet_length(columns) > ${SHORT_COLUMNS_BYTES}, false) AS "hasLongColumns"
  FROM ${source}`

export const readItemHeads = ({ db }: Context, keys: readonly ItemKey[]) =>
  db.$queryRaw<ItemHead[]>(selectHeads(itemsByKeySql(keys)))

export const loadItemHead = defineLoader(readItemHeads)

/** `source` is what follows FROM. Its rows are found first, so that no long value outside the page is read. */
export const loadHeads = (ctx: Context, source: Prisma.Sql) =>
  loadRows<ItemHead>(ctx, selectHeads(Prisma.sql`(SELECT * FROM ${source}) i ORDER BY sequence`))

const loadWholeItem = defineLoader(async (ctx, heads: readonly ItemHead[]) => {
  const distinct = [...new Map(heads.map((head) => [toCacheKey(head), head])).values()]
  if (distinct.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_WHOLE_BYTES) {
    throw new ForgeError(
      'TOO_LARGE',
      `These items hold over 64 MB. Ask for fewer with first, cut their values with a maxLength up to ${HEAD_LENGTH}, or export the version.`,
    )
  }
  const items = new Map((await readItems(ctx, distinct)).map((item) => [toCacheKey(item), item]))
  return heads.map((head) => items.get(toCacheKey(head)) as DatasetItem)
})

const needsMore = (start: string | null, maxLength: number | null | undefined) =>
  (start?.length ?? 0) > HEAD_LENGTH && (maxLength ?? Infinity) > HEAD_LENGTH

/** The value, or enough of it to be cut to `maxLength`. */
export const loadItemValue = async (
  ctx: Context,
  item: DatasetItem,
  part: 'input' | 'expected',
  maxLength?: number | null,
) => (isHead(item) && needsMore(item[part], maxLength) ? await loadWholeItem(ctx, item) : item)[part]

export const loadWithColumns = (ctx: Context, item: DatasetItem) =>
  isHead(item) && item.hasLongColumns ? loadWholeItem(ctx, item) : item

export interface ItemCell {
  name: string
  value: string
  isJson: boolean
  /** Set if the value may be only the start. */
  of?: ItemHead
}

export const toCells = (item: Item): ItemCell[] =>
  Object.entries(parseItemColumns(item)).map(([name, value]) => ({
    name,
    value: jsonToText(value),
    isJson: typeof value !== 'string',
  }))

/** Through a buffer, because a slice of a string keeps the whole of it in memory. */
const copyStart = (value: string) => Buffer.from(value.slice(0, HEAD_LENGTH + 1), 'utf16le').toString('utf16le')

const loadLongCells = defineLoader(async (ctx, heads: readonly ItemHead[]) => {
  const cells: ItemCell[][] = []
  for (const some of inBatches(heads, LONG_ITEMS_AT_ONCE)) {
    for (const [index, item] of (await readItems(ctx, some)).entries())
      cells.push(toCells(item).map((cell) => ({ ...cell, value: copyStart(cell.value), of: some[index] })))
  }
  return cells
})

/** Without its turns, goal and checks. */
export async function loadCells(ctx: Context, item: DatasetItem) {
  const cells = isHead(item) && item.hasLongColumns ? await loadLongCells(ctx, item) : toCells(item)
  return cells.length > 0 ? listPlainColumns(datasetContent(await loadVersion(ctx, item.versionId)), cells) : cells
}

/** The value, or enough of it to be cut to `maxLength`. */
export async function loadCellValue(ctx: Context, { name, value, of }: ItemCell, maxLength?: number | null) {
  if (!of || !needsMore(value, maxLength)) return value
  return toCells(await loadWholeItem(ctx, of)).find((cell) => cell.name === name)?.value ?? value
}
