// The items that each of `gate.sliceFloors` covers.
import { badInput } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import type { SliceFloor } from '@broks-forge/sdk/schema/job'
import { formatWhere } from '@broks-forge/sdk/schema/where'
import { Prisma, type EvaluationJob, type Version } from '../../../generated/prisma/client.ts'
import { datasetContent, type VariableSource } from '../../datasets/items/item.ts'
import { findUnmatchedValue } from '../../datasets/items/unmatched-values.ts'
import { matchesWhereSql } from '../../datasets/items/where.ts'
import type { Db } from '../../platform/database/database.ts'
import { cellsSql, selectCellCounts, SLICE_SUMS, type SliceCounts } from './slices.ts'

const { sql, raw, join } = Prisma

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

/** Refuses a floor that names a column which the dataset lacks, lists a value that no item has, or matches no item. */
export async function requireSliceFloors(db: Db, dataset: Version, floors: SliceFloor[] = []) {
  if (floors.length === 0) return
  const { conditions, sources } = matchFloors(dataset, floors)
  const [{ matched }] = await db.$queryRaw<[{ matched: boolean[] }]>`
    WITH cells AS MATERIALIZED (
      SELECT DISTINCT ${cellsSql(sources)} FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid)
    SELECT ARRAY[${join(conditions.map((condition) => sql`EXISTS (SELECT FROM cells WHERE ${condition})`))}] AS matched`
  for (const [index, { where }] of floors.entries()) {
    const [place, hasMatch] = [formatPlace(index), matched[index] === true]
    const unmatched = await findUnmatchedValue(db, dataset, where, hasMatch)
    const fault = hasMatch ? 'lists a value that matches no item' : 'matches no item'
    if (unmatched) throw badInput(`${place} ${fault}: none has ${unmatched.condition}. ${unmatched.offer}`, place)
    if (!hasMatch) throw badInput(`${place} ${fault}: none has ${truncate(formatWhere(where), 200)}.`, place)
  }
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
