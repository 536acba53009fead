// Reading a version's items.
import { escapeLike, toStorableText } from '@broks-forge/sdk/text'
import { Prisma, type DatasetItem, type Version } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { splitChildUuid, parseUuid } from '../../platform/ids.ts'
import { defineLoader, countRows } from '../../platform/graphql/loaders.ts'
import { pageByNumber, type PageArgs } from '../../platform/graphql/paging.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import { pairVersionsSql } from './identity.ts'
import { loadHeads, readItems } from './item-heads.ts'
import { datasetContent } from './item.ts'

export const loadItem = defineLoader(readItems)

export async function findItem(ctx: Context, id: string) {
  const version = { artifact: visibleArtifacts(ctx) }
  const uuid = parseUuid('item', id)
  const key = uuid && splitChildUuid(uuid)
  return key ? ctx.db.datasetItem.findFirst({ where: { versionId: key.parent, sequence: key.number, version } }) : null
}

/** Where an item of one version is in another, by the pairing that a diff uses. */
export async function findMatchingSequence({ db }: Context, version: Version, { versionId, sequence }: DatasetItem) {
  if (versionId === version.id) return sequence
  const [pair] = await db.$queryRaw<{ after: number | null }[]>`
    SELECT after FROM (${pairVersionsSql(versionId, version.id)}) pairs WHERE before = ${sequence}`
  return pair?.after ?? null
}

export function pageDatasetItems(
  ctx: Context,
  version: Version,
  args: PageArgs & { search?: string | null | undefined },
) {
  const pattern = args.search && `%${escapeLike(toStorableText(args.search))}%`
  const source = Prisma.sql`"DatasetItem" WHERE "versionId" = ${version.id}::uuid
    ${pattern ? Prisma.sql`AND (input ILIKE ${pattern} OR expected ILIKE ${pattern} OR columns ILIKE ${pattern})` : Prisma.empty}`
  return pageByNumber<DatasetItem>(args, {
    keyOf: (item) => item.sequence,
    load: (take, after = 0) =>
      loadHeads(ctx, Prisma.sql`${source} AND sequence > ${after} ORDER BY sequence LIMIT ${take}`),
    count: () => (pattern ? countRows(ctx, source) : datasetContent(version).itemCount),
  })
}

export interface DatasetStatistics {
  duplicateCount: number
  minInputLength: number | null
  meanInputLength: number | null
  maxInputLength: number | null
}

export async function loadDatasetStatistics({ db }: Context, versionId: string) {
  const [statistics] = await db.$queryRaw<[DatasetStatistics]>`
    SELECT (count(*) - count(DISTINCT md5(coalesce(input, columns, ''))::uuid))::int AS "duplicateCount",
      min(length(input)) AS "minInputLength", avg(length(input))::float8 AS "meanInputLength",
      max(length(input)) AS "maxInputLength"
    FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid
      AND (SELECT "erasedAt" IS NULL FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId" WHERE v.id = ${versionId}::uuid)`
  return statistics
}

/** Stored JSON text as `json`. A nested NUL or lone surrogate would make PostgreSQL refuse it. */
export const textAsJsonSql = (text: Prisma.Sql) => Prisma.sql`(CASE WHEN strpos(${text}, '\\u') = 0 THEN ${text}
  ELSE regexp_replace(${text}, '(?<!\\\\)((?:\\\\\\\\)*)\\\\u(0000|d[89a-f]..)', '\\1\\\\ufffd', 'g') END)::json`

/** An item's other columns in SQL. */
export const COLUMNS_JSON = textAsJsonSql(Prisma.sql`columns`)
