// How many of a job's graded items failed, in all and for each value of each column.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { COLUMNS_JSON } from '../../datasets/items/items.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import type { HitCount } from '../../statistics/fisher-exact.ts'
import { isCategorySql, MIN_SLICE_ITEMS } from '../pairing/slices.ts'
import { selectItemOutcomes } from '../runs/item-outcomes-sql.ts'

export interface ColumnFailures extends HitCount {
  column: string
  value: string
  /** Its failed runs, and the first of them. */
  runs: number
  first: [sequence: number, trial: number]
}

export const loadFailuresByColumn = (ctx: Context, job: EvaluationJob) =>
  loadJson<{ whole: HitCount; slices: ColumnFailures[] }>(
    ctx,
    Prisma.sql`
    WITH alike AS (
      SELECT columns, count(*) AS items, count(*) FILTER (WHERE failed > 0) AS hits, sum(failed) AS runs,
        min(ARRAY[sequence, first_failed]) FILTER (WHERE failed > 0) AS first
      FROM (${selectItemOutcomes(job, Prisma.sql`columns`)}) outcomes
      WHERE passed + failed > 0 GROUP BY columns
    )
    SELECT json_build_object(
      'whole', (SELECT json_build_object('of', sum(items), 'hits', sum(hits)) FROM alike),
      'slices', (SELECT coalesce(json_agg(slices ORDER BY "column", value), '[]') FROM (
        SELECT key AS column, value, sum(items) AS of, sum(hits) AS hits, sum(runs) AS runs, min(first) AS first
        FROM alike, json_each_text(${COLUMNS_JSON}) WHERE ${isCategorySql(job.datasetVersionId)} GROUP BY key, value HAVING sum(items) >= ${MIN_SLICE_ITEMS}) slices))`,
  )
