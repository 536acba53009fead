// Pages of an artifact's versions and of its pointer log, with the same few statements for any number of artifacts.
import { Prisma, type PointerMove, type Version } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { defineLoader, defineIdLoader } from '../platform/graphql/loaders.ts'
import { pageByNumber, type PageArgs } from '../platform/graphql/paging.ts'
import { visibleMoveReasonSql } from './move-reason-sql.ts'

interface Slice {
  artifactId: string
  take: number
  before: number
}

function createHistoryPager<Row extends { number: number }>(tableName: 'Version' | 'PointerMove') {
  const table = Prisma.raw(`"${tableName}"`)
  const loadSlice = defineLoader(async ({ db }, slices: readonly Slice[]) => {
    const rows = await db.$queryRaw<(Row & { slice: number })[]>`
      SELECT s.slice, r.*
      FROM json_to_recordset(${JSON.stringify(slices.map((slice, index) => ({ ...slice, slice: index })))}::json)
        AS s(slice int, "artifactId" uuid, take int, before int),
      LATERAL (SELECT * FROM ${table} WHERE "artifactId" = s."artifactId" AND number < s.before
               ORDER BY number DESC LIMIT s.take) r
      ORDER BY r.number DESC`
    const pages = slices.map((): Row[] => [])
    for (const row of rows) pages[row.slice]?.push(row)
    return pages
  })
  const loadCount = defineLoader(async ({ db }, ids: readonly string[]) => {
    const rows = await db.$queryRaw<{ count: number }[]>`
      SELECT (SELECT coalesce(max(number), 0) FROM ${table} WHERE "artifactId" = a.id) AS count
      FROM unnest(${ids}::uuid[]) WITH ORDINALITY AS a(id, position) ORDER BY position`
    return rows.map(({ count }) => count)
  })
  return (ctx: Context, artifactId: string, args: PageArgs) =>
    pageByNumber<Row>(args, {
      keyOf: (row) => row.number,
      load: (take, before = 2 ** 31 - 1) => loadSlice(ctx, { artifactId, take, before }),
      count: () => loadCount(ctx, artifactId),
    })
}

export const loadMoveReason = defineIdLoader(
  (ctx, ids) => ctx.db.$queryRaw<Pick<PointerMove, 'id' | 'reason'>[]>`
    SELECT id, ${visibleMoveReasonSql(ctx)} AS reason FROM "PointerMove" m WHERE id = ANY (${ids}::uuid[])`,
)

export const listVersions = createHistoryPager<Version>('Version')
export const listPointerMoves = createHistoryPager<PointerMove>('PointerMove')
