// Finds a value in a `where` that no item has, which is most often a typo.
import { formatQuotedList, truncate } from '@broks-forge/sdk/format'
import { formatWhere, type Where } from '@broks-forge/sdk/schema/where'
import { formatSliceValue } from '@broks-forge/sdk/slice-wording'
import { Prisma, type Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { datasetContent } from './item.ts'
import { cellSql, cellValuesSql, requireColumn, selectFirstUnmatched } from './where.ts'

const { sql } = Prisma

const OFFERED_VALUES = 10

/** The `cellValuesSql` of a column, each with a count of `items`. A value may have several rows. */
const selectValues = (dataset: Version, column: string) => sql`
  SELECT value, is_number, items FROM (
    SELECT (${cellSql(requireColumn(datasetContent(dataset), column, 'where'))})::text AS written, count(*) AS items
    FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid GROUP BY 1
  ) cells, LATERAL (${cellValuesSql(sql`written::json`)}) entries`

async function describeValues(db: Db, dataset: Version, column: string) {
  const rows = await db.$queryRaw<{ value: string }[]>`
    SELECT left(value, 41) AS value FROM (${selectValues(dataset, column)}) present
    GROUP BY 1 ORDER BY sum(items) DESC, 1 LIMIT ${OFFERED_VALUES + 1}`
  const values = rows.slice(0, OFFERED_VALUES).map(({ value }) => formatSliceValue(truncate(value, 40) || null))
  return `The ${rows.length > OFFERED_VALUES ? 'commonest ' : ''}values of "${column}" are ${formatQuotedList(values)}.`
}

/** If some item is known to match the whole `where`, only its lists are left to check. */
export async function findUnmatchedValue(db: Db, dataset: Version, where: Where, hasMatch: boolean) {
  for (const [column, given] of Object.entries(where)) {
    const values = [given].flat()
    if (hasMatch && values.length === 1) continue
    const [first] = await db.$queryRaw<{ index: number }[]>(selectFirstUnmatched(selectValues(dataset, column), values))
    if (!first) continue
    const condition = truncate(formatWhere({ [column]: values[first.index] ?? null }), 200)
    return { condition, offer: await describeValues(db, dataset, column) }
  }
  return undefined
}
