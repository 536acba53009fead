import { documentWithList } from '@broks-forge/sdk/json'
import type { RegressionCheck } from '../../../generated/prisma/client.ts'
import { verdictOf } from '../../comparisons/checks.ts'
import { baselineSetup } from '../../comparisons/compare.ts'
import type { ItemResult } from '../../comparisons/item-results.ts'
import { checkComparison, checkId } from '../../comparisons/regression-checks.ts'
import type { Context } from '../../platform/context.ts'
import { comparisonJson, comparisonTables, ITEM_COLUMNS, itemRow } from './comparison-parts.ts'
import { mapPages, type Subject } from './document.ts'
import { pagesOfItems, type ShownItem } from './item-pages.ts'
import { jobTitle } from './job-report.ts'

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

const cellsOf = (result: ItemResult | null) => SIDE_FIELDS.map((field) => result?.[field] ?? null)

export async function checkSubject(ctx: Context, check: RegressionCheck): Promise<Subject> {
  const comparison = await checkComparison(ctx, check)
  const gate = verdictOf(comparison.checks)
  const items = (withResults = false) => pagesOfItems(ctx, comparison, withResults)
  return {
    async document() {
      const { baseline, candidate, sides } = comparison
      const [was, is] = await Promise.all([baselineSetup(ctx, baseline), baselineSetup(ctx, candidate)])
      const pages = mapPages(items(), (item) => [item.kind, ...itemRow(item)])
      return {
        title: check.name,
        state: gate.outcome,
        sentences: gate.reasons,
        facts: [
          ['Baseline', `${jobTitle(was)}, ${sides.before.id}`],
          ['Candidate', `${jobTitle(is)}, ${sides.after.id}`],
        ],
        tables: [
          ...(await comparisonTables(ctx, comparison)),
          { title: 'Items', columns: ['Change', ...ITEM_COLUMNS], pages },
        ],
        url: `${ctx.baseUrl}/open/${checkId(check)}`,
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
        ...cellsOf(baseline),
        ...cellsOf(candidate),
      ]),
    }),
    async *json() {
      const head = { id: checkId(check), name: check.name, gate, comparison: await comparisonJson(ctx, comparison) }
      yield* documentWithList(head, 'items', items(true), (item) => JSON.stringify(item))
    },
  }
}
