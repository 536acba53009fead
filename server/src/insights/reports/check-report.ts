import { streamJsonDocument } from '@broks-forge/sdk/json'
import type { EvaluationJob, RegressionCheck } from '../../../generated/prisma/client.ts'
import { combineChecks } from '../../comparisons/gate/checks.ts'
import { isImported, loadBaselineSetup } from '../../comparisons/compare.ts'
import type { ItemResult } from '../../comparisons/items/item-results.ts'
import { loadCheckComparison, toCheckId } from '../../comparisons/regression-checks.ts'
import { formatRunnerNote } from '../../evaluations/jobs/runner-note.ts'
import type { Context } from '../../platform/context.ts'
import { comparisonJson, comparisonTables, ITEM_COLUMNS, itemRow } from './comparison-parts.ts'
import { mapPages, type ReportContent } from './document.ts'
import { writeItemJson } from './item-json.ts'
import { pagesOfItems, type ShownItem } from './item-pages.ts'
import { formatJobTitle } from './job-report.ts'
import { loadUsageTable } from './usage-parts.ts'
import { formatPartSuffix } from '../../evaluations/jobs/part.ts'

const SIDE_FIELDS = [
  'sequence',
  'expected',
  'outcome',
  'passed',
  'failed',
  'unscored',
  'output',
  'error',
  'latencyMs',
] as const

const toCells = (result: ItemResult | null) => SIDE_FIELDS.map((field) => result?.[field] ?? null)

function noteRunner(job: EvaluationJob) {
  const note = formatRunnerNote(job)
  return note ? `. ${note}` : ''
}

export async function loadCheckReport(ctx: Context, check: RegressionCheck): Promise<ReportContent> {
  const comparison = await loadCheckComparison(ctx, check)
  const gate = combineChecks(comparison.checks)
  const items = (withResults = false) => pagesOfItems(ctx, comparison, withResults)
  return {
    async document() {
      const { baseline, candidate, sides } = comparison
      const [was, is] = await Promise.all([loadBaselineSetup(ctx, baseline), loadBaselineSetup(ctx, candidate)])
      const pages = mapPages(items(), (item) => [item.kind, ...itemRow(item)])
      return {
        title: check.name,
        state: gate.outcome,
        sentences: gate.reasons,
        facts: [
          ['Baseline', `${formatJobTitle(was)}, ${sides.before.id}${isImported(baseline) ? '' : noteRunner(baseline)}`],
          [
            'Candidate',
            `${formatJobTitle(is)}${formatPartSuffix(candidate)}, ${sides.after.id}${noteRunner(candidate)}`,
          ],
        ],
        tables: [
          ...(await comparisonTables(ctx, comparison)),
          await loadUsageTable(ctx, [
            ...(isImported(baseline) ? [] : [{ label: 'Baseline', job: baseline }]),
            { label: 'Candidate', job: candidate },
          ]),
          { title: 'Items', columns: ['Change', ...ITEM_COLUMNS], pages },
        ],
        url: `${ctx.baseUrl}/open/${toCheckId(check)}`,
      }
    },
    rows: () => ({
      title: 'Items',
      columns: [
        'kind',
        'input',
        ...['baseline', 'candidate'].flatMap((side) => SIDE_FIELDS.map((field) => `${side}: ${field}`)),
      ],
      pages: mapPages(items(), ({ kind, baseline, candidate }: ShownItem) => [
        kind,
        (candidate ?? baseline)?.input ?? null,
        ...toCells(baseline),
        ...toCells(candidate),
      ]),
    }),
    async *json() {
      const head = { id: toCheckId(check), name: check.name, gate, comparison: await comparisonJson(ctx, comparison) }
      yield* streamJsonDocument(head, 'items', items(true), writeItemJson)
    },
  }
}
