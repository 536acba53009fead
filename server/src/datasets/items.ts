// Reading a version's items.
import { Prisma, type DatasetItem, type Version } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import type { Db } from '../platform/database.ts'
import { badInput } from '../platform/errors.ts'
import { splitChildUuid, uuidOf } from '../platform/ids.ts'
import { batched } from '../platform/loaders.ts'
import { pageByNumber, type PageArgs } from '../platform/paging.ts'
import type { Placeholder } from '../platform/template.ts'
import { likeLiteral, plural, quoteList, storable } from '../platform/text.ts'
import { visibleArtifacts } from '../versions/artifacts.ts'
import { readHeads, readItems } from './item-heads.ts'
import { datasetContent, sourceOf } from './item.ts'

export const loadItem = batched(readItems)

export async function findItem(ctx: Context, id: string) {
  const version = { artifact: visibleArtifacts(ctx) }
  const uuid = uuidOf('item', id)
  const key = uuid && splitChildUuid(uuid)
  return key ? ctx.db.datasetItem.findFirst({ where: { versionId: key.parent, sequence: key.number, version } }) : null
}

export function itemsOf(ctx: Context, version: Version, args: PageArgs & { search?: string | null | undefined }) {
  const { db } = ctx
  const match = args.search ? ({ contains: likeLiteral(storable(args.search)), mode: 'insensitive' } as const) : null
  const where: Prisma.DatasetItemWhereInput = {
    versionId: version.id,
    ...(match && { OR: [{ input: match }, { expected: match }, { columns: match }] }),
  }
  return pageByNumber<DatasetItem>(args, {
    keyOf: (item) => item.sequence,
    async load(take, after = 0) {
      const select = { versionId: true, sequence: true }
      return readHeads(
        ctx,
        await db.datasetItem.findMany({
          select,
          where: { ...where, sequence: { gt: after } },
          orderBy: { sequence: 'asc' },
          take,
        }),
      )
    },
    count: () => (match ? db.datasetItem.count({ where }) : datasetContent(version).itemCount),
  })
}

export interface DatasetStatistics {
  duplicateCount: number
  minInputLength: number | null
  meanInputLength: number | null
  maxInputLength: number | null
}

export async function statisticsOf({ db }: Context, versionId: string) {
  const [statistics] = await db.$queryRaw<[DatasetStatistics]>`
    SELECT (count(*) - count(DISTINCT md5(coalesce(input, columns, ''))::uuid))::int AS "duplicateCount",
      min(length(input)) AS "minInputLength", avg(length(input))::float8 AS "meanInputLength",
      max(length(input)) AS "maxInputLength"
    FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid`
  return statistics
}

/** An item's other columns in SQL. A nested NUL or lone surrogate would make PostgreSQL refuse the JSON. */
export const COLUMNS_JSON = Prisma.sql`(CASE WHEN strpos(columns, '\\u') = 0 THEN columns
  ELSE regexp_replace(columns, '(?<!\\\\)((?:\\\\\\\\)*)\\\\u(0000|d[89a-f]..)', '\\1\\\\ufffd', 'g') END)::json`

async function firstItemWithout(db: Db, versionId: string, column: string) {
  const [item] = await db.$queryRaw<{ sequence: number }[]>`
    SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid AND ${COLUMNS_JSON} -> ${column}::text IS NULL
    ORDER BY sequence LIMIT 1`
  return item?.sequence
}

/** Refuses a template that some item could not fill. `user` names the template in the message. */
export async function requireVariables(
  db: Db,
  version: Version,
  placeholders: Placeholder[],
  { user, withExpected }: { user: string; withExpected: boolean },
) {
  const dataset = datasetContent(version)
  for (const { name, optional } of placeholders) {
    const source = sourceOf(name, dataset)
    if (source?.from === 'expected' && !withExpected) {
      throw badInput(`${user} uses {{${name}}}, which is the expected value. That is never sent to the agent.`)
    }
    if (source?.from === 'expected' && dataset.expectedCount === 0) {
      const others = dataset.columns.map((column) => column.name)
      const choice = others.length > 0 ? ` The other columns are ${quoteList(others)}.` : ''
      throw badInput(
        `${user} needs an expected value, and no item has one. Add a column named "expected", or name yours with \`expected\`.${choice}`,
      )
    }
    if (!source && !optional) {
      const offered = [
        ...(dataset.inputColumn === null ? [] : ['input']),
        ...dataset.columns.map((column) => column.name),
      ]
      throw badInput(
        `${user} uses {{${name}}}, but item 1 has no "${name}", and neither has any other. The variables are ${quoteList(offered)}.`,
      )
    }
    if (source?.from !== 'column' || optional) continue
    const lacking = dataset.itemCount - (dataset.columns.find((column) => column.name === source.name)?.count ?? 0)
    if (lacking === 0) continue
    const others = lacking > 1 ? ` (nor ${lacking === 2 ? 'has' : 'have'} ${plural(lacking - 1, 'other item')})` : ''
    throw badInput(
      `${user} uses {{${name}}}, but item ${await firstItemWithout(db, version.id, source.name)} has no "${name}"${others}. ` +
        `Fill it in, or write {{${name}?}} if it may be blank.`,
    )
  }
}
