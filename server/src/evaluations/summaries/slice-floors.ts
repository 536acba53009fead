// The items that each of `gate.sliceFloors` covers.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList, truncate } from '@broks-forge/sdk/format'
import type { SliceFloor } from '@broks-forge/sdk/schema/job'
import { formatWhere } from '@broks-forge/sdk/schema/where'
import { formatSliceValue } from '@broks-forge/sdk/slice-wording'
import { Prisma, type EvaluationJob, type Version } from '../../../generated/prisma/client.ts'
import { datasetContent, type VariableSource } from '../../datasets/items/item.ts'
import { cellSql, cellValuesSql, matchesWhereSql, requireColumn } from '../../datasets/items/where.ts'
import type { Db } from '../../platform/database/database.ts'
import { cellsSql, selectCellCounts, SLICE_SUMS, type SliceCounts } from './slices.ts'

const { sql, raw, join } = Prisma

const OFFERED_VALUES = 10

const formatPlace = (index: number) => `gate.sliceFloors[${index}].where`

/** A condition for each floor, on the `cellsSql` of `sources`. One pass over the items then serves them all. */
function matchFloors(dataset: Version, floors: SliceFloor[]) {
  const sources = new Map<string, VariableSource>()
  function toCell(source: VariableSource) {
    const key = JSON.stringify(source)
    return raw(`c${[...sources.set(key, source).keys()].indexOf(key)}::json`)
  }
  const conditions = floors.map(({ where }, index) =>
    matchesWhereSql(datasetContent(dataset), where, formatPlace(index), toCell),
  )
  return { conditions, sources: [...sources.values()] }
}

async function describeValues(db: Db, dataset: Version, column: string) {
  const cell = cellSql(requireColumn(datasetContent(dataset), column, 'gate.sliceFloors'))
  const rows = await db.$queryRaw<{ value: string }[]>`
    SELECT left(value, 41) AS value FROM (
      SELECT (${cell})::text AS written, count(*) AS items FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid GROUP BY 1
    ) cells, LATERAL (${cellValuesSql(sql`written::json`)}) entries
    GROUP BY 1 ORDER BY sum(items) DESC, 1 LIMIT ${OFFERED_VALUES + 1}`
  const values = rows.slice(0, OFFERED_VALUES).map(({ value }) => formatSliceValue(truncate(value, 40) || null))
  return `The ${rows.length > OFFERED_VALUES ? 'commonest ' : ''}values of "${column}" are ${formatQuotedList(values)}.`
}

/** Refuses a floor that names a column which the dataset lacks, or that matches no item. */
export async function requireSliceFloors(db: Db, dataset: Version, floors: SliceFloor[] = []) {
  if (floors.length === 0) return
  const { conditions, sources } = matchFloors(dataset, floors)
  const [{ matched }] = await db.$queryRaw<[{ matched: boolean[] }]>`
    WITH cells AS MATERIALIZED (
      SELECT DISTINCT ${cellsSql(sources)} FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid)
    SELECT ARRAY[${join(conditions.map((condition) => sql`EXISTS (SELECT FROM cells WHERE ${condition})`))}] AS matched`
  const index = matched.indexOf(false)
  const where = floors[index]?.where
  if (!where) return
  const [column, ...others] = Object.keys(where)
  const offered = column !== undefined && others.length === 0 ? ` ${await describeValues(db, dataset, column)}` : ''
  const place = formatPlace(index)
  throw badInput(`${place} matches no item: none has ${truncate(formatWhere(where), 200)}.${offered}`, place)
}

/** In the order of the floors. */
export async function countSliceFloors(db: Db, job: EvaluationJob, floors: SliceFloor[] = []) {
  if (floors.length === 0) return undefined
  const dataset = await db.version.findUniqueOrThrow({ where: { id: job.datasetVersionId } })
  const { conditions, sources } = matchFloors(dataset, floors)
  const sums = conditions.map(
    (condition) => sql`(SELECT to_json(sums) FROM (SELECT ${SLICE_SUMS} FROM cells WHERE ${condition}) sums)`,
  )
  const [{ counts }] = await db.$queryRaw<[{ counts: SliceCounts[] }]>`
    WITH cells AS MATERIALIZED (${selectCellCounts(job, sources)}) SELECT to_json(ARRAY[${join(sums)}]) AS counts`
  return counts
}
