// Sums of a score, a latency, a cost or a token count over items, from which means are tested.
import type { Metric } from '@broks-forge/sdk/schema/metric'
import pg from 'pg'
import { Prisma, type RankBy } from '../../../generated/prisma/client.ts'
import { listScoreKeys, type ScoreKey } from '../../metrics/score-keys.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import type { Sums } from '../../statistics/means.ts'
import {
  amountSumsSql,
  MEASURE_COLUMNS,
  selectPairedRuns,
  selectPerItem,
  type AmountSums,
  type PairedColumn,
  type Sides,
} from '../pairing/pairing.ts'
import { scorePartSql, scoreSql } from '../runs/score-sql.ts'
import type { Side } from '../pairing/sides.ts'

const { sql, raw } = Prisma

/** Where runs differ in what applies to them, each is read by the entries that it has. */
function meanOfEntriesSql(keys: ScoreKey[]) {
  const ofProfile = Object.fromEntries(keys.flatMap(({ label, metric }) => (metric ? [[label, metric.weight]] : [])))
  return `(SELECT CASE WHEN count(score) = count(*) THEN sum(weight * score) / sum(weight) END FROM (
    SELECT (value ->> 'score')::float8 AS score,
      coalesce(${pg.escapeLiteral(JSON.stringify(ofProfile))}::jsonb ->> key, value ->> 'weight', '1')::float8 AS weight
    FROM jsonb_each(scores) WHERE value <> 'null') entries)`
}

function meanOfMetricsSql(metrics: Metric[]) {
  const ifApplies = (metric: Metric, value: string) =>
    `CASE ${scoreSql(metric)} WHEN 'null' THEN 0 ELSE ${Number(metric.weight)} * ${value} END`
  const weights = metrics.map((metric) => ifApplies(metric, '1'))
  const scores = metrics.map((metric) => ifApplies(metric, `(${scorePartSql(metric, 'score')})::float8`))
  return `(${scores.join(' + ')}) / nullif(${weights.join(' + ')}, 0)`
}

/** The weighted mean of the scores of the metrics that apply. An errored run scores 0, and an unscored one nothing. */
function meanScore({ profile }: Side): PairedColumn {
  const keys = listScoreKeys(profile)
  const mean = keys.some(({ isPartial }) => isPartial) ? meanOfEntriesSql(keys) : meanOfMetricsSql(profile.metrics)
  return { mean: `CASE WHEN outcome = 'ERRORED' THEN 0 ELSE ${mean} END` }
}

type Amount = Exclude<RankBy, 'PASS_RATE'>

const amountColumn = (side: Side, amount: Amount) => (amount === 'SCORE' ? meanScore(side) : MEASURE_COLUMNS[amount])

/** Over a side's items. `missing` counts those that were answered and lack the amount. */
export const loadAmountSums = (ctx: Context, side: Side, amount: Amount) =>
  loadJson<Sums & { missing: number }>(
    ctx,
    sql`SELECT json_build_object('n', count(c0), 'sum', sum(c0), 'squares', sum(c0 * c0), 'missing', count(*) FILTER (WHERE c0 IS NULL AND c1 > 0))
      FROM (${selectPerItem(side, [amountColumn(side, amount), { sum: `(outcome <> 'ERRORED')::int` }])}) items`,
  )

/** Over the items of both sides. `apart` counts those that cannot be compared. */
export async function loadPairedAmountSums(ctx: Context, sides: Sides, amount: Amount) {
  const parts = Object.entries(amountSumsSql(0)).map(([part, value]) => `coalesce(${value}, 0)::float8 AS ${part}`)
  const [sums] = await ctx.db.$queryRaw<[AmountSums & { apart: number }]>`
    SELECT ${raw(parts.join())}, count(apart)::int AS apart
    FROM (${selectPairedRuns(sides, (side) => [amountColumn(side, amount)])}) pairs`
  return sums
}
