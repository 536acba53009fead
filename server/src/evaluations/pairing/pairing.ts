// Pairs the runs of two jobs, item by item, and counts the pairs in one statement.
import { metricTypeSchema } from '@broks-forge/sdk/schema/stored-profile'
import * as z from 'zod'
import { Prisma } from '../../../generated/prisma/client.ts'
import { pairItemsSql, pairVersionsSql } from '../../datasets/items/identity.ts'
import type { ScoreKey } from '../../metrics/score-keys.ts'
import { hasGradedScore } from '../../metrics/scores.ts'
import type { Db } from '../../platform/database/database.ts'
import { FENCE, FENCE_BY_SEQUENCE, HASH_GROUPS } from '../../platform/database/planner.ts'
import { cellSchema, onlyLetterSql, toCell, type CellRow } from './cells.ts'
import { isEditedSql } from './edited-items.ts'
import { findGradingMismatch, listSharedMetrics } from './grading-match.ts'
import { isRegradedOnlySql } from './regraded-items.ts'
import { scorePartSql, scoreSql } from '../runs/score-sql.ts'
import type { SideItems, Side } from './sides.ts'
import { separateSharedAnswers } from '../reuse/shared-answers.ts'

const { sql, raw, join } = Prisma

export type SideName = 'before' | 'after'

export interface Sides {
  before: Side
  after: Side
  /** A side that older rules graded has been graded again by today's. */
  isRegraded?: boolean
  /** Edited items are compared too, as they were in the counts that 0.5.0 or before stored. */
  comparesEdited?: boolean
  /** An answer that one side reused from the other is compared with itself. */
  comparesReused?: boolean
}

/** Why an item is not compared. */
export const EXCLUSION_REASONS = ['EXPECTED_CHANGED', 'EDITED', 'ADDED', 'REMOVED', 'NOT_RUN', 'REUSED'] as const
export type ExclusionReason = (typeof EXCLUSION_REASONS)[number]

/** The SQL of a value of a run. An item's trials are summed, averaged, reduced to the least, or joined as `formatTrials` writes them. */
export type PairedColumn = { sum: string } | { mean: string } | { min: string } | { letter: string }

export const OUTCOME_COLUMN: PairedColumn = {
  letter: `CASE outcome WHEN 'PASSED' THEN 'P' WHEN 'UNSCORED' THEN 'U' ELSE 'F' END`,
}

/** Answers are the same only where this is. It does not fetch a long output. */
export const OUTPUT_SIZE_COLUMN: PairedColumn = { min: 'coalesce(octet_length(output), 0)' }

/** A metric that does not apply to an item counts nothing. */
export function toMetricColumn({ profile }: Side, metric: ScoreKey): PairedColumn {
  if (metric.isPartial) {
    return {
      letter: `CASE WHEN ${scoreSql(metric)} IS NULL THEN '' WHEN outcome = 'ERRORED' THEN 'F'
        ELSE CASE ${scorePartSql(metric, 'passed')} WHEN 'true' THEN 'P' WHEN 'false' THEN 'F' ELSE 'U' END END`,
    }
  }
  const ifExpected = metric.metric?.ifExpected
  // Reading the scores is most of the work, and a run that passed has mostly passed them all.
  const isImplied = !ifExpected && (profile.passThreshold ?? 1) === 1
  const missing = ifExpected ? `CASE ${scoreSql(metric)} WHEN 'null' THEN '' ELSE 'U' END` : `'U'`
  return {
    letter: `CASE WHEN outcome = 'ERRORED' THEN 'F' ${isImplied ? `WHEN outcome = 'PASSED' THEN 'P'` : ''}
      ELSE CASE ${scorePartSql(metric, 'passed')} WHEN 'true' THEN 'P' WHEN 'false' THEN 'F' ELSE ${missing} END END`,
  }
}

const ifAnswered = (value: string): PairedColumn => ({
  mean: `CASE WHEN outcome <> 'ERRORED' THEN ${value}::float8 END`,
})

export const MEASURE_COLUMNS = {
  LATENCY: ifAnswered('"latencyMs"'),
  COST: ifAnswered('"costUsd"'),
  TOKENS: ifAnswered('("inputTokens"::int8 + "outputTokens")'),
}

export type Measure = keyof typeof MEASURE_COLUMNS

function aggregateTrialsSql(column: PairedColumn, trials: number) {
  if ('sum' in column) return trials > 1 ? `sum(${column.sum})::int` : column.sum
  if ('mean' in column) return trials > 1 ? `avg(${column.mean})` : column.mean
  if ('min' in column) return trials > 1 ? `min(${column.min})` : column.min
  if (trials === 1) return column.letter
  const letters = `string_agg(${column.letter}, '')`
  const sorted = ['P', 'F', 'U'].map((letter) => onlyLetterSql(letters, letter)).join(' || ')
  // Most items pass every trial, and need no sorting.
  return `CASE ${letters} WHEN '${'P'.repeat(trials)}' THEN ${letters} ELSE ${sorted} END`
}

/** A row an item, with `sequence` and the columns as `c0`, `c1` and so on. */
export function selectPerItem({ runs, trials }: Side, columns: PairedColumn[], fence = FENCE) {
  const values = columns.map((column, index) => `${aggregateTrialsSql(column, trials)} AS c${index}`)
  // The fence keeps the planner from carrying a run's scores through the join, to read them after it.
  return sql`SELECT sequence, ${raw(values.join(', '))} FROM (${runs}) r ${trials > 1 ? sql`GROUP BY sequence` : fence}`
}

/** A query like `pairItemsSql`. */
export function selectItemPairs(before: SideItems, after: SideItems) {
  if (before.fingerprint === after.fingerprint)
    return sql`SELECT s AS before, s AS after, true AS agrees, true AS same_input, true AS same_columns
      FROM generate_series(1, ${after.itemCount}::int) s`
  return before.versionId && after.versionId
    ? pairVersionsSql(before.versionId, after.versionId)
    : pairItemsSql(before.items, after.items)
}

/**
 * A row for each item of either side: `before` and `after`, its sequences; `apart`, null if it is compared; and the
 * columns of each side as `b0`, `a0` and so on. The joins are full ones, which PostgreSQL never runs as a nested loop.
 * It would choose that for a new job, of whose size its statistics know nothing.
 */
function selectAllPairedRuns(
  { before, after, comparesEdited, comparesReused }: Sides,
  columnsOf: (side: Side, which: SideName) => PairedColumn[],
) {
  const [ofBefore, ofAfter] = [columnsOf(before, 'before'), columnsOf(after, 'after')]
  const own = comparesReused ? null : separateSharedAnswers(before, after)
  const areSame = before.fingerprint === after.fingerprint
  const isBySequence = areSame && (before.isWhole || after.isWhole)
  const fence = isBySequence ? FENCE_BY_SEQUENCE : FENCE
  const b = sql`(${selectPerItem(own?.before ?? before, ofBefore, fence)}) b`
  const a = sql`(${selectPerItem(own?.after ?? after, ofAfter, fence)}) a`
  const values = raw(ofAfter.map((_, index) => `b.c${index} AS b${index}, a.c${index} AS a${index}`).join(', '))
  function whenMissing(was: string, is: string) {
    const hasRun = ({ runs }: Side, sequence: string) => sql`EXISTS (${runs} AND sequence = ${raw(sequence)} ${FENCE})`
    const reason = own
      ? sql`CASE WHEN (b.sequence IS NOT NULL OR ${hasRun(before, was)}) AND (a.sequence IS NOT NULL OR ${hasRun(after, is)})
          THEN 'REUSED' ELSE 'NOT_RUN' END`
      : sql`'NOT_RUN'`
    return sql`WHEN b.sequence IS NULL OR a.sequence IS NULL THEN ${reason}`
  }
  if (isBySequence) {
    return sql`SELECT sequence AS before, sequence AS after, CASE ${whenMissing('a.sequence', 'b.sequence')} END AS apart, ${values}
      FROM ${b} FULL JOIN ${a} USING (sequence) ${FENCE}`
  }
  const edited = areSame || comparesEdited ? Prisma.empty : sql`WHEN ${isEditedSql(before, after)} THEN 'EDITED'`
  return sql`
    SELECT before, after, CASE WHEN before IS NULL THEN 'ADDED' WHEN after IS NULL THEN 'REMOVED'
      WHEN NOT agrees THEN 'EXPECTED_CHANGED' ${edited} ${whenMissing('p.before', 'p.after')} END AS apart, ${values}
    FROM (${selectItemPairs(before, after)}) p FULL JOIN ${b} ON b.sequence = before FULL JOIN ${a} ON a.sequence = after
    ${FENCE}`
}

/** `selectAllPairedRuns`, less the items outside the later side's part. */
export const selectPairedRuns: typeof selectAllPairedRuns = (sides, columnsOf) => {
  const [all, { part }] = [selectAllPairedRuns(sides, columnsOf), sides.after]
  return part ? sql`SELECT * FROM (${all}) pairs WHERE (after IN (${part})) IS TRUE` : all
}

/** Of an amount, over the items that have it in both jobs. */
const amountSumsSchema = z.object({
  n: z.number(),
  before: z.number(),
  /** Of the differences, of their squares, and how many are not zero. */
  sum: z.number(),
  squares: z.number(),
  changed: z.number(),
})

export type AmountSums = z.output<typeof amountSumsSchema>

/** The parts of `AmountSums` for one column of `selectPairedRuns`. */
export function amountSumsSql(index: number) {
  // Sums of floats differ in their last digits with the order of the trials, and that is no change.
  const [b, d] = [`b${index}`, `(a${index} - b${index})`]
  return {
    n: `count(${d})`,
    before: `sum(${b}) FILTER (WHERE a${index} IS NOT NULL)`,
    sum: `sum(${d})`,
    squares: `sum(${d} * ${d})`,
    changed: `count(*) FILTER (WHERE abs(${d}) > 1e-9 * ${b})`,
  } satisfies Record<keyof AmountSums, string>
}

/** `regradedCells` are the part of `cells` that the `regradedOnly` items make up. */
const cellLists = { cells: z.array(cellSchema), regradedCells: z.array(cellSchema).optional() }

/** Counts only. A job's summary stores this, so every verdict is derived from it on read. */
export const pairedCountsSchema = z.object({
  mismatch: z.enum(['METRICS', 'JUDGE_MODEL', 'SIMULATOR']).nullable(),
  apart: z.partialRecord(z.enum(EXCLUSION_REASONS), z.number()),
  ...cellLists,
  /**
   * The compared items whose answers are the same in both jobs, and whose outcomes differ by more than a
   * ceiling's doing. Absent in a summary from 0.5.0 or before, as is each `regradedCells`.
   */
  regradedOnly: z.number().optional(),
  metrics: z.array(
    z.object({ label: z.string(), type: metricTypeSchema, ...cellLists, scores: amountSumsSchema.optional() }),
  ),
  measures: z.object({ LATENCY: amountSumsSchema, COST: amountSumsSchema, TOKENS: amountSumsSchema }),
  /** The compared items that both jobs answered. Absent in a summary from 0.6.0 or before, when each had a latency. */
  answered: z.number().optional(),
  /** In a job's summary: its baseline is a job of its own agent, so whoever sees the one sees the other. */
  ofOneAgent: z.boolean().optional(),
  /** In a job's summary: it chose its number of trials by these counts. */
  rounds: z.object({ trials: z.number(), maxTrials: z.number() }).optional(),
  /** In a job's summary: it was run to add trials to its baseline. */
  isTopUp: z.boolean().optional(),
  /** Of a top-up: another job called its URL before it had completed. */
  isOvertaken: z.boolean().optional(),
  isRegraded: z.boolean().optional(),
  /** Set where nothing was counted, because a side's texts are gone. */
  withoutTexts: z
    .object({ role: z.enum(['baseline', 'candidate']), loss: z.enum(['were erased', 'have expired']) })
    .optional(),
})

export type PairedCounts = z.output<typeof pairedCountsSchema>

interface Counted extends Pick<PairedCounts, 'apart' | 'measures' | 'answered'> {
  /** `place` is 0 for the outcome, and counts the metrics from 1. */
  cells: (CellRow & { place: number; regraded: number })[]
  /** Of each metric with a graded score, in order. */
  scores: AmountSums[]
}

export function findLostTexts({ before, after }: Sides): PairedCounts['withoutTexts'] {
  if (before.textLoss) return { role: 'baseline', loss: before.textLoss }
  return after.textLoss ? { role: 'candidate', loss: after.textLoss } : undefined
}

const NO_SUMS: AmountSums = { n: 0, before: 0, sum: 0, squares: 0, changed: 0 }

export const NOTHING_COMPARED: PairedCounts = {
  mismatch: null,
  apart: {},
  cells: [],
  metrics: [],
  measures: { LATENCY: NO_SUMS, COST: NO_SUMS, TOKENS: NO_SUMS },
}

/** The `AmountSums` of a column: first of each group of items that were graded alike, and then of all the groups. */
function sumInTwoSteps(index: number) {
  const parts = Object.entries(amountSumsSql(index))
  return {
    ofGroup: `ARRAY[${parts.map(([, value]) => value)}]::float8[] AS sums${index}`,
    ofAll: `json_build_object(${parts.map(([part], at) => `'${part}', coalesce(sum(sums${index}[${at + 1}]), 0)`)})`,
  }
}

function buildPairedCountsQuery(sides: Sides) {
  const withoutTexts = findLostTexts(sides)
  if (withoutTexts) return { query: sql`NULL::json`, read: (): PairedCounts => ({ ...NOTHING_COMPARED, withoutTexts }) }
  const metrics = listSharedMetrics(sides.before.profile, sides.after.profile)
  const graded = metrics.filter(({ after }) => hasGradedScore(after))
  const pairs = selectPairedRuns(sides, (side, which) => [
    OUTCOME_COLUMN,
    ...metrics.map((shared) => toMetricColumn(side, shared[which])),
    ...Object.values(MEASURE_COLUMNS),
    ifAnswered('1'),
    ...graded.map((shared) => ifAnswered(`(${scorePartSql(shared[which], 'score')})`)),
    OUTPUT_SIZE_COLUMN,
  ])
  const grades = (side: string) => Array.from({ length: metrics.length + 1 }, (_, index) => side + index).join()
  const measureSums = Object.keys(MEASURE_COLUMNS).map((name, index) => ({
    name,
    ...sumInTwoSteps(metrics.length + 1 + index),
  }))
  const answered = metrics.length + 1 + measureSums.length
  const scoreSums = graded.map((_, index) => sumInTwoSteps(answered + 1 + index))
  const partial = [...measureSums, ...scoreSums].map(({ ofGroup }) => ofGroup)
  const whole = measureSums.map(({ name, ofAll }) => `'${name}', ${ofAll}`)
  const isRegradedOnly = isRegradedOnlySql(sides.before, sides.after, metrics, answered + 1 + graded.length)
  const query = sql`(
    WITH alike AS (
      SELECT apart, count(*) AS items, count(*) FILTER (WHERE ${isRegradedOnly}) AS regraded,
        ${raw(`ARRAY[${grades('b')}] AS was, ARRAY[${grades('a')}] AS now, ${partial}`)},
        ${raw(`count(b${answered} + a${answered})`)} AS answered
      FROM (${pairs}) pairs GROUP BY ${HASH_GROUPS}, apart, ${raw(`${grades('b')}, ${grades('a')}`)}
    )
    SELECT json_build_object(
      'apart', (SELECT coalesce(json_object_agg(apart, items), '{}') FROM (
        SELECT apart, sum(items) AS items FROM alike WHERE apart IS NOT NULL GROUP BY apart) kinds),
      'cells', (SELECT coalesce(json_agg(cells ORDER BY before, after), '[]') FROM (
        SELECT place - 1 AS place, before, after, sum(items) AS items, sum(regraded) AS regraded
        FROM alike, unnest(was, now) WITH ORDINALITY AS c(before, after, place)
        WHERE apart IS NULL AND before <> '' AND after <> '' GROUP BY c.place, before, after) cells),
      'answered', (SELECT coalesce(sum(answered), 0) FROM alike WHERE apart IS NULL),
      'scores', (SELECT to_json(ARRAY[${raw(scoreSums.map(({ ofAll }) => ofAll).join())}]::json[]) FROM alike WHERE apart IS NULL GROUP BY ()),
      'measures', (SELECT json_build_object(${raw(whole.join())}) FROM alike WHERE apart IS NULL)))`

  function read({ apart, cells, measures, scores, answered }: Counted): PairedCounts {
    const findRows = (wanted: number) => cells.filter(({ place }) => place === wanted)
    const toCells = (column: number) => ({
      cells: findRows(column).map(toCell),
      regradedCells: findRows(column)
        .filter(({ regraded }) => regraded > 0)
        .map((row) => toCell({ ...row, items: row.regraded })),
    })
    return {
      mismatch: findGradingMismatch(sides.before.profile, sides.after.profile),
      apart,
      ...toCells(0),
      regradedOnly: findRows(0).reduce((sum, { regraded }) => sum + regraded, 0),
      metrics: metrics
        .map((shared, index) => ({
          label: shared.after.label,
          type: shared.after.type,
          ...toCells(index + 1),
          scores: scores[graded.indexOf(shared)],
        }))
        .filter((counted, index) => counted.cells.length > 0 || !metrics[index]?.after.isPartial),
      measures,
      answered,
      isRegraded: sides.isRegraded,
    }
  }
  return { query, read }
}

/** One statement for any number of pairs. */
export async function computePairedCounts(db: Db, pairs: readonly Sides[]) {
  const tallies = pairs.map(buildPairedCountsQuery)
  const [{ counted }] = await db.$queryRaw<[{ counted: Counted[] }]>`
    SELECT to_json(ARRAY[${join(tallies.map(({ query }) => query))}]) AS counted`
  return tallies.map(({ read }, index) => read(counted[index] as Counted))
}

export async function haveItemsInCommon(db: Db, before: SideItems, after: SideItems) {
  if (before.fingerprint === after.fingerprint) return true
  const [{ shares }] = await db.$queryRaw<[{ shares: boolean }]>`
    SELECT EXISTS (SELECT identity, answer FROM (${before.items}) b INTERSECT SELECT identity, answer FROM (${after.items}) a) AS shares`
  return shares
}
