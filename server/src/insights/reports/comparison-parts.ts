// A comparison as it appears in the report of a job or of a regression check.
import {
  formatChangedFields,
  formatDeltaInterval,
  formatMeanScoreChange,
  formatRateChange,
  MEASURE_WORDS,
  pickMetricsToShow,
} from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatChange, formatPValue } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import { countApart, wasCounted, loadChangedPins, isImported, type Comparison } from '../../comparisons/compare.ts'
import { loadItemResult, type ItemResult } from '../../comparisons/items/item-results.ts'
import { loadItemExcerpt } from '../../comparisons/items/item-transcripts.ts'
import { listComparedItems, type ComparedItem } from '../../comparisons/items/items.ts'
import { loadRegressedSlices } from '../../comparisons/items/slices.ts'
import type { Effect } from '../../evaluations/pairing/verdict.ts'
import type { Context } from '../../platform/context.ts'
import type { ReportValue, ReportTable } from './document.ts'
import type { ShownItem } from './item-pages.ts'

function effectRow(name: string, effect: Effect) {
  const { from, to, difference, interval, test } = formatRateChange(effect)
  return [name, from, to, difference && `${difference} (${interval})`, test, effect.verdict]
}

const meanScoreRows = (comparison: Comparison) =>
  comparison.metrics().flatMap(({ label, meanScore }) => {
    if (!meanScore) return []
    const { from, to, difference, test } = formatMeanScoreChange(meanScore)
    return [[`${label}, mean score`, from, to, difference, test, null]]
  })

function amountRows({ amounts }: Comparison): ReportValue[][] {
  return amounts.flatMap((amount) => {
    const { measure, baselineMean, candidateMean, change, changeInterval: interval, pValue } = amount
    if (baselineMean === null || candidateMean === null) return []
    const { name, show } = MEASURE_WORDS[measure]
    const spread = interval ? ` (${formatDeltaInterval(interval, formatChange)})` : ''
    const moved = change === null ? null : `${formatChange(change)}${spread}`
    const doubt = amount.exceeded && amount.isGated ? 'OVER TOLERANCE, MAY BE NOISE' : null
    const verdict = amount.breached ? 'BEYOND TOLERANCE' : doubt
    return [[name, show(baselineMean), show(candidateMean), moved, formatPValue(pValue ?? 1), verdict]]
  })
}

type Slice = Awaited<ReturnType<typeof loadRegressedSlices>>[number]

function sliceRow({ column, value, items, regressed, improved, pValue }: Slice) {
  return [column, value, items, regressed, improved, formatPValue(pValue)]
}

export async function comparisonTables(ctx: Context, comparison: Comparison, mostSlices = Infinity) {
  const [pins, slices] = await Promise.all([loadChangedPins(ctx, comparison), loadRegressedSlices(ctx, comparison)])
  const tables = [
    {
      title: `Against the baseline${isImported(comparison.baseline) ? ' (imported)' : ''}`,
      columns: ['Measure', 'Baseline', 'Candidate', 'Difference (95% interval)', 'Test', 'Verdict'],
      rows: [
        effectRow('Pass rate', comparison),
        ...pickMetricsToShow(comparison.metrics(), comparison.verdict).map((metric) => effectRow(metric.label, metric)),
        ...meanScoreRows(comparison),
        ...amountRows(comparison),
      ],
    },
    {
      title: 'What differs',
      columns: ['Pin', 'Baseline', 'Candidate', 'Fields'],
      rows: pins.map(({ pin, before, after, fields }) => [pin, before, after, formatChangedFields(fields)]),
    },
    {
      title: 'Where the regressions gather',
      columns: ['Column', 'Value', 'Items', 'Worse', 'Better', 'Test, corrected'],
      rows: slices.slice(0, mostSlices).map(sliceRow),
      note: slices.length > mostSlices ? `The surest ${mostSlices} of ${formatCount(slices.length)}.` : undefined,
    },
  ]
  const filled = tables.filter(({ rows }) => rows.length > 0)
  return filled.map(({ rows, ...table }): ReportTable => ({ ...table, pages: [rows] }))
}

function effectFigures(effect: Effect, isCounted = true) {
  const { verdict, items, counts, incomparable, baselineRate, candidateRate, delta, deltaInterval, pValue } = effect
  const changes = Object.fromEntries(
    Object.entries({ ...counts, incomparable }).map(([change, n]) => [change.toLowerCase(), isCounted ? n : null]),
  )
  const rates = { baselineRate, candidateRate, delta, deltaInterval, pValue }
  return { verdict, compared: items, ...changes, ...rates }
}

export async function comparisonJson(ctx: Context, comparison: Comparison) {
  const { sides, tally, amounts, rules, headline, stoppedEarly } = comparison
  const withCompared = <Row extends { items: number }>({ items, ...row }: Row) => ({ ...row, compared: items })
  return {
    baseline: { id: sides.before.id, isImported: isImported(comparison.baseline) },
    candidate: { id: sides.after.id },
    headline,
    ...effectFigures({ ...(comparison.asJudged ?? comparison), verdict: comparison.verdict }, wasCounted(comparison)),
    added: countApart(tally, 'ADDED'),
    removed: countApart(tally, 'REMOVED'),
    expectedChanged: countApart(tally, 'EXPECTED_CHANGED'),
    edited: countApart(tally, 'EDITED'),
    notRun: countApart(tally, 'NOT_RUN'),
    reused: countApart(tally, 'REUSED'),
    regradedOnly: tally.regradedOnly ?? null,
    graderMoved: comparison.graderMoved,
    stoppedEarly,
    rules,
    metrics: comparison.metrics().map((metric) => ({ label: metric.label, ...effectFigures(metric) })),
    measures: amounts.map(withCompared),
    changedPins: await loadChangedPins(ctx, comparison),
    slices: (await loadRegressedSlices(ctx, comparison)).map(withCompared),
  }
}

async function loadShownItem(ctx: Context, item: ComparedItem, length: number): Promise<ShownItem> {
  const [baseline = null, candidate = null] = await Promise.all(
    (['before', 'after'] as const).map(async (which) => {
      const result = await loadItemResult(ctx, item, which, length)
      return result && { ...result, excerpt: await loadItemExcerpt(ctx, result) }
    }),
  )
  return { kind: item.kind, baseline, candidate }
}

export async function loadFirstRegressed(ctx: Context, comparison: Comparison, first: number, length: number) {
  const { nodes } = await listComparedItems(ctx, comparison, { kinds: ['REGRESSED'], first }).rows()
  return Promise.all(nodes.map((item) => loadShownItem(ctx, item, length)))
}

export const ITEM_COLUMNS = ['Item', 'Input', 'Expected', 'Baseline', 'Candidate']

export function itemRow({ baseline, candidate }: ShownItem) {
  const shown = (candidate ?? baseline) as ItemResult
  const said = (result: ItemResult | null) => result && (result.error ?? pickShownTexts(result).output)
  return [shown.sequence, pickShownTexts(shown).input, shown.expected, said(baseline), said(candidate)]
}
