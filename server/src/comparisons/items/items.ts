// The items of a comparison, regressions first.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { toStorableText } from '@broks-forge/sdk/text'
import { Prisma } from '../../../generated/prisma/client.ts'
import { COLUMNS_JSON } from '../../datasets/items/items.ts'
import {
  computeItemDelta,
  formatCellKey,
  parseTrials,
  type PairedCell,
  type TrialCounts,
} from '../../evaluations/pairing/cells.ts'
import { listSharedMetrics } from '../../evaluations/pairing/grading-match.ts'
import {
  EXCLUSION_REASONS,
  OUTCOME_COLUMN,
  selectPairedRuns,
  toMetricColumn,
  type ExclusionReason,
} from '../../evaluations/pairing/pairing.ts'
import type { Context } from '../../platform/context.ts'
import { countRows, loadJson } from '../../platform/graphql/loaders.ts'
import { pageByOffset, type PageArgs } from '../../platform/graphql/paging.ts'
import type { Comparison } from '../compare.ts'
import { queueIfLarge } from '../large-reads.ts'
import { classifyItemChange, ITEM_CHANGES, type ItemChange, type Effect } from '../../evaluations/pairing/verdict.ts'

const { sql } = Prisma

export type ItemKind = ItemChange | 'INCOMPARABLE' | ExclusionReason

export interface ComparedItem {
  comparison: Comparison
  kind: ItemKind
  before: { sequence: number; trials: TrialCounts } | null
  after: { sequence: number; trials: TrialCounts } | null
}

/** Its sequence in the candidate's dataset, or else in the baseline's with a `b` before it. */
export const formatItemKey = ({ before, after }: ComparedItem) =>
  after ? String(after.sequence) : `b${before?.sequence}`

export interface ItemFilter {
  kinds?: ItemKind[] | null | undefined
  metric?: string | null | undefined
  slice?: { column: string; value: string } | null | undefined
  key?: string | undefined
}

/** Of a row of `selectPairedRuns`: why it is not compared, or else its cell as `formatCellKey` writes it. */
const GROUP_KEY = sql`coalesce(apart, b0 || '>' || a0)`

const byTrials = (a: TrialCounts, b: TrialCounts) =>
  a.unscored - b.unscored || a.failed - b.failed || a.passed - b.passed

/** The cells in the order of the list, the largest moves first. SQL only looks up each item's place in this. */
function sortItemGroups(cells: PairedCell[], { verdict }: Effect, apart: Comparison['tally']['apart']) {
  const compared = cells.map((cell) => ({
    ...cell,
    kind: classifyItemChange(cell.before, cell.after) as ItemKind,
    key: formatCellKey(cell),
    size: Math.abs(computeItemDelta(cell.before, cell.after) ?? 0),
  }))
  const rank = ({ kind }: { kind: ItemKind }) => ITEM_CHANGES.indexOf(kind as ItemChange)
  compared.sort(
    (a, b) => rank(a) - rank(b) || b.size - a.size || byTrials(a.before, b.before) || byTrials(a.after, b.after),
  )
  if (verdict === 'NOT_COMPARABLE')
    for (const group of compared)
      if (group.kind === 'REGRESSED' || group.kind === 'IMPROVED') group.kind = 'INCOMPARABLE'
  return [...compared, ...EXCLUSION_REASONS.map((kind) => ({ kind, key: kind, items: apart[kind] ?? 0 }))]
}

function pairByMetric({ sides, tally, metrics }: Comparison, label: string) {
  const index = tally.metrics.findIndex((metric) => metric.label === label)
  const shared = listSharedMetrics(sides.before.profile, sides.after.profile).find(({ after }) => after.label === label)
  const counted = tally.metrics[index]
  if (!shared || !counted)
    throw badInput(
      `The metrics of both jobs are ${formatQuotedList(tally.metrics.map((metric) => metric.label))}.`,
      'metric',
    )
  return {
    cells: counted.cells,
    effect: metrics()[index] as Effect,
    pairs: selectPairedRuns(sides, (side, which) => [toMetricColumn(side, shared[which])]),
  }
}

function buildItemCondition({ candidate }: Comparison, { slice, key }: ItemFilter) {
  if (key !== undefined) {
    const sequence = /^b?\d{1,9}$/.test(key) ? Number(key.replace('b', '')) : 0
    return key.startsWith('b') ? sql`after IS NULL AND before = ${sequence}` : sql`after = ${sequence}`
  }
  if (!slice) return null
  // With `IS TRUE` the list is hashed once. Without, it may become the inner side of a nested loop.
  return sql`(after IN (SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${candidate.datasetVersionId}::uuid
    AND ${COLUMNS_JSON} ->> ${toStorableText(slice.column)}::text = ${toStorableText(slice.value)})) IS TRUE`
}

type ListedRow = [before: number | null, after: number | null, b0: string | null, a0: string | null, place: number]

/** The start of the list, as far as it came with the counts. */
function listKnownRows(groups: { key: string; items: number }[], { firstItems }: Comparison['tally']) {
  const rows: ListedRow[] = []
  for (const [index, { key, items }] of groups.entries()) {
    const [[b0 = null, a0 = null], pairs] = [key.split('>'), firstItems?.get(key) ?? []]
    rows.push(...pairs.map(([before, after]): ListedRow => [before, after, b0, a0, index + 1]))
    if (pairs.length < items) break
  }
  return rows
}

export function createComparedItemList(ctx: Context, comparison: Comparison, args: ItemFilter) {
  const { cells, effect, pairs } =
    args.metric == null
      ? {
          cells: comparison.tally.cells,
          effect: comparison,
          pairs: selectPairedRuns(comparison.sides, () => [OUTCOME_COLUMN]),
        }
      : pairByMetric(comparison, args.metric)
  const groups = sortItemGroups(cells, effect, comparison.tally.apart).filter(
    ({ kind, items }) => items > 0 && (args.kinds?.includes(kind) ?? true),
  )
  const narrowing = buildItemCondition(comparison, args)
  const listed = sql`(
    SELECT *, array_position(${groups.map(({ key }) => key)}::text[], ${GROUP_KEY}) AS place
    FROM (${pairs}) pairs WHERE ${narrowing ?? sql`true`}) placed WHERE place IS NOT NULL`
  const sideAt = (sequence: number | null, letters: string | null) =>
    sequence === null ? null : { sequence, trials: parseTrials(letters ?? '') }
  const total = groups.reduce((sum, { items }) => sum + items, 0)

  function loadListedRows(take: number, skip: number) {
    const known = narrowing || args.metric != null ? [] : listKnownRows(groups, comparison.tally)
    if (known.length >= Math.min(skip + take, total)) return known.slice(skip, skip + take)
    const page = sql`SELECT before, after, b0, a0, place FROM ${listed} ORDER BY place, after, before OFFSET ${skip} LIMIT ${take}`
    const rows = sql`SELECT coalesce(json_agg(json_build_array(before, after, b0, a0, place)), '[]') FROM (${page}) page`
    return queueIfLarge(ctx, [comparison.sides], () => loadJson<ListedRow[]>(ctx, rows))
  }

  return {
    async load(take: number, skip: number): Promise<ComparedItem[]> {
      return (await loadListedRows(take, skip)).map(([before, after, b0, a0, place]) => ({
        comparison,
        kind: groups[place - 1]?.kind as ItemKind,
        before: sideAt(before, b0),
        after: sideAt(after, a0),
      }))
    },
    count: async () => (narrowing ? queueIfLarge(ctx, [comparison.sides], () => countRows(ctx, listed)) : total),
  }
}

export const listComparedItems = (ctx: Context, comparison: Comparison, args: PageArgs & ItemFilter) =>
  pageByOffset(args, createComparedItemList(ctx, comparison, args))

/** In the candidate's dataset. */
export function loadRegressedSequences(ctx: Context, comparison: Comparison) {
  const { tally, sides } = comparison
  const keys = sortItemGroups(tally.cells, comparison, {}).flatMap(({ kind, key }) => (kind === 'REGRESSED' ? key : []))
  if (keys.length === 0) return []
  return queueIfLarge(ctx, [sides], () =>
    loadJson<number[]>(
      ctx,
      sql`SELECT coalesce(json_agg(after), '[]') FROM (${selectPairedRuns(sides, () => [OUTCOME_COLUMN])}) pairs
      WHERE ${GROUP_KEY} = ANY (${keys}::text[])`,
    ),
  )
}
