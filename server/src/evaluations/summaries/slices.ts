// A job's runs, counted by the values of a column.
import { truncate } from '@broks-forge/sdk/format'
import { isDeepStrictEqual } from 'node:util'
import * as z from 'zod'
import { Prisma, type EvaluationJob, type Version } from '../../../generated/prisma/client.ts'
import { datasetContent, findVariableSource, type ColumnNames, type VariableSource } from '../../datasets/items/item.ts'
import { cellSql, groupValueSql, numberedValuesSql, requireColumn } from '../../datasets/items/where.ts'
import { inBulkQueue, tenantKey } from '../../platform/concurrency/request-queues.ts'
import type { Context } from '../../platform/context.ts'
import { HASH_GROUPS } from '../../platform/database/planner.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import { loadVersion } from '../../versions/versions.ts'
import { parseGateRules } from '../jobs/stored-gate.ts'
import { findPart } from '../jobs/part.ts'
import { OUTCOME_KEYS, selectItemOutcomes } from '../runs/item-outcomes-sql.ts'

const { sql, raw, join } = Prisma

export const MAX_VALUE_LENGTH = 200
const LARGE_RUNS = 20_000

const number = z.number()

export const sliceCountsSchema = z.object({
  passed: number,
  failed: number,
  errored: number,
  unscored: number,
  /** The dataset's items in the slice, those with a scored run, and those with no run. */
  items: number,
  scoredItems: number,
  notRun: number,
})

export type SliceCounts = z.output<typeof sliceCountsSchema>

export interface SliceSummary extends SliceCounts {
  /** Null for a blank. */
  value: string | null
}

/** Adds up rows of `selectCellCounts`. */
export const SLICE_SUMS = raw(
  Object.keys(sliceCountsSchema.shape)
    .map((key) => `coalesce(sum("${key}"), 0) AS "${key}"`)
    .join(),
)

/** An item's cells in these columns, as JSON text named `c0`, `c1` and so on. */
export const cellsSql = (sources: VariableSource[]) =>
  join(sources.map((source, index) => sql`(${cellSql(source)})::text AS ${raw(`c${index}`)}`))

/** The `SliceCounts` of each set of items with the same `cellsSql`, so that a value is read once for all that have it. */
export function selectCellCounts(job: EvaluationJob, sources: VariableSource[]) {
  const cells = raw(sources.map((_, index) => `c${index}`).join())
  return sql`
    SELECT ${cells}, ${raw(OUTCOME_KEYS.map((key) => `sum(${key}) AS ${key}`).join())}, count(*) AS items,
      count(*) FILTER (WHERE passed + failed + errored > 0) AS "scoredItems", count(*) - count(passed) AS "notRun"
    FROM (${selectItemOutcomes(job, cellsSql(sources))}) outcomes GROUP BY ${HASH_GROUPS}, ${cells}`
}

/** Refuses a column that the dataset lacks. `place` is where the list was written. */
export function requireSliceColumns(dataset: Version, columns: string[] | undefined, place: string) {
  for (const column of columns ?? []) requireColumn(datasetContent(dataset), column, place)
}

/** The values by which the job's floors and its part pick items in this column. */
function listNamedValues(job: EvaluationJob, dataset: ColumnNames, source: VariableSource) {
  const { sliceFloors = [] } = parseGateRules(job)
  return [findPart(job)?.where ?? {}, ...sliceFloors.map(({ where }) => where)]
    .flatMap((where) => Object.entries(where))
    .flatMap(([name, values]) => (isDeepStrictEqual(findVariableSource(name, dataset), source) ? values : []))
}

/** The lowest pass rates first, as if unscored runs had failed, so that a short list hides no weaker value. */
export async function loadSlices(ctx: Context, job: EvaluationJob, column: string, take: number, skip = 0) {
  const dataset = datasetContent(await loadVersion(ctx, job.datasetVersionId))
  const source = requireColumn(dataset, column, 'slices')
  const query = sql`
    WITH slices AS (
      SELECT value, ${SLICE_SUMS} FROM (
        SELECT DISTINCT cells.*, ${groupValueSql(listNamedValues(job, dataset, source))} AS value
        FROM (${selectCellCounts(job, [source])}) cells, LATERAL (${numberedValuesSql(sql`c0::json`)}) entries
      ) grouped
      GROUP BY ${HASH_GROUPS}, value
    )
    SELECT json_build_object('totalCount', (SELECT count(*) FROM slices), 'values', ARRAY(
      SELECT to_jsonb(slices) || jsonb_build_object('value', nullif(left(value, ${MAX_VALUE_LENGTH + 1}::int), '')) FROM (
        SELECT * FROM slices
        ORDER BY passed::float8 / nullif(passed + failed + errored + unscored, 0), items DESC, value COLLATE "C"
        OFFSET ${skip} LIMIT ${take}) slices))`
  const read = () => loadJson<{ totalCount: number; values: SliceSummary[] }>(ctx, query)
  const isLarge = dataset.itemCount * job.trials >= LARGE_RUNS
  const { totalCount, values } = await (isLarge ? inBulkQueue(ctx, tenantKey(ctx), read) : read())
  const cut = ({ value, ...counts }: SliceSummary) => ({ value: value && truncate(value, MAX_VALUE_LENGTH), ...counts })
  return { column, totalCount, values: values.map(cut) }
}
