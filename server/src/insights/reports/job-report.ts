import { count, dollars, duration } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { baselineSetup, gateComparison, isImported } from '../../comparisons/compare.ts'
import { visibleGate } from '../../comparisons/visible-gate.ts'
import { datasetContent } from '../../datasets/item.ts'
import { CAUSES } from '../../diagnosis/causes.ts'
import { rootCauseOf } from '../../diagnosis/root-cause/root-cause.ts'
import { exportJson } from '../../evaluations/export.ts'
import { jobId } from '../../evaluations/jobs.ts'
import { passRate, passRateInterval, passRateRange, totalOf, type Counts } from '../../evaluations/rates.ts'
import { pagesOfFields, type RunFields } from '../../evaluations/run-pages.ts'
import { listRunScores, runsOf, type RunRow } from '../../evaluations/runs.ts'
import { setupOf, versionName, type Setup } from '../../evaluations/setup.ts'
import { summaryOf, type Summary } from '../../evaluations/summary.ts'
import { loadItem } from '../../datasets/items.ts'
import type { Context } from '../../platform/context.ts'
import { describeRate } from '../../statistics/rate-text.ts'
import { loadVersion } from '../../versions/versions.ts'
import { comparisonJson, comparisonTables, firstRegressed, ITEM_COLUMNS, itemRow } from './comparison-parts.ts'
import { mapPages, type Document, type Subject, type Table } from './document.ts'
import { runSheet } from './run-sheet.ts'

/** In a report that must fit a pull request's comment. */
const EXAMPLES = 20

export const jobTitle = ({ agent, prompt, dataset }: Setup) =>
  `${versionName(agent)}${prompt ? ` with ${versionName(prompt)}` : ''} on ${versionName(dataset)}`

export function whyNotPassed(job: EvaluationJob, { error, misses }: Pick<RunFields, 'error' | 'misses'>) {
  if (misses === null) return ''
  const missed = listRunScores({ job, scores: JSON.parse(misses) }).filter(({ passed }) => !passed)
  return error ?? missed.map(({ metric, detail }) => `${metric}: ${detail ?? 'failed'}`).join('\n')
}

const withRate = <Row extends Counts & { scoredItems: number }>(counts: Row) => ({
  ...counts,
  passRate: passRate(counts),
  passRateRange: passRateRange(counts),
  passRateInterval: passRateInterval(counts, counts.scoredItems),
})

const rateText = (counts: Counts & { scoredItems: number }) => describeRate(withRate(counts))

function factsOf(job: EvaluationJob, summary: Summary): Document['facts'] {
  const { passed, failed, errored, unscored, latencyMs, costUsd, runsWithCost, metrics } = summary
  const counts = Object.entries({ passed, failed, errored, unscored, 'not run': job.planned - totalOf(summary) })
  const facts: [string, string | null][] = [
    ['Pass rate', rateText(summary)],
    ['Runs', counts.flatMap(([name, n]) => (n > 0 ? `${count(n)} ${name}` : [])).join(', ')],
    ...(metrics.length > 1 ? metrics.map((metric): [string, string] => [metric.label, rateText(metric)]) : []),
    ['Latency', latencyMs && `p50 ${duration(latencyMs.p50)}, p95 ${duration(latencyMs.p95)}`],
    ['Cost', costUsd === null ? null : `${dollars(costUsd)} in ${count(runsWithCost)} runs`],
  ]
  return facts.filter((fact): fact is [string, string] => fact[1] !== null)
}

const RUN_COLUMNS = ['Item', 'Outcome', 'Input', 'Expected', 'Output', 'Why']

export const SHOWN = ['outcome', 'input', 'expected', 'output', 'error', 'misses'] as const

export type Shown = Pick<RunFields, 'sequence' | 'trial' | (typeof SHOWN)[number]>

const runRow = (job: EvaluationJob, run: Shown) => [
  job.trials > 1 ? `${run.sequence}.${run.trial}` : run.sequence,
  run.outcome,
  run.input,
  run.expected,
  run.output,
  whyNotPassed(job, run),
]

async function firstNotPassed(ctx: Context, job: EvaluationJob): Promise<Table[]> {
  const { nodes } = await runsOf(ctx, job, { outcomes: ['FAILED', 'ERRORED', 'UNSCORED'], first: EXAMPLES }).rows()
  const withItem = async (run: RunRow) => ({
    ...run,
    misses: JSON.stringify(run.scores),
    ...(await loadItem(ctx, { versionId: job.datasetVersionId, sequence: run.sequence })),
  })
  const rows = (await Promise.all(nodes.map(withItem))).map((run) => runRow(job, run))
  const note = noteOf(rows.length, totalOf(job) - job.passed)
  return rows.length > 0 ? [{ title: 'Not passed', columns: RUN_COLUMNS, pages: [rows], note }] : []
}

const noteOf = (shown: number, all: number) => (shown < all ? `The first ${shown} of ${count(all)}.` : undefined)

/** With `isBrief` it has a few examples, and otherwise every run. */
export async function jobDocument(
  ctx: Context,
  job: EvaluationJob,
  { isBrief }: { isBrief: boolean },
): Promise<Document> {
  const [setup, summary, comparison, cause] = await Promise.all([
    setupOf(ctx, job),
    summaryOf(ctx.db, job),
    gateComparison(ctx, job),
    rootCauseOf(ctx, job),
  ])
  const { outcome, reasons } = await visibleGate(ctx, job)
  const facts = factsOf(job, summary)
  const [top] = cause.findings
  if (top)
    facts.push([
      'Top cause',
      `${job.status === 'FAILED' ? `${CAUSES[top.cause].title}.` : cause.headline} ${CAUSES[top.cause].recommendation}`,
    ])
  const tables = comparison ? await comparisonTables(ctx, comparison, isBrief ? 5 : Infinity) : []
  const regressed = comparison?.counts.REGRESSED ?? 0
  if (comparison) {
    const { baseline, sides } = comparison
    const from = isImported(baseline) ? `imported from ${baseline.fileName}` : sides.before.id
    facts.push(['Baseline', `${versionName((await baselineSetup(ctx, baseline)).agent)}, ${from}`])
  }
  if (comparison && regressed > 0) {
    const rows = (await firstRegressed(ctx, comparison, EXAMPLES, 1000)).map(itemRow)
    tables.push({
      title: 'Regressed items',
      columns: ITEM_COLUMNS,
      pages: [rows],
      note: noteOf(rows.length, regressed),
    })
  }
  if (!isBrief)
    tables.push({
      title: 'Runs',
      columns: RUN_COLUMNS,
      pages: mapPages(pagesOfFields(ctx, job, SHOWN), (run) => runRow(job, run)),
    })
  else if (regressed === 0 && (!comparison || outcome !== 'PASS')) tables.push(...(await firstNotPassed(ctx, job)))
  const url = comparison ? `?against=${comparison.sides.before.id}` : ''
  return {
    title: jobTitle(setup),
    state: outcome,
    sentences: reasons,
    facts,
    tables,
    url: `${ctx.baseUrl}/open/${jobId(job)}${url}`,
  }
}

export async function jobSubject(ctx: Context, job: EvaluationJob): Promise<Subject> {
  const { columns } = datasetContent(await loadVersion(ctx, job.datasetVersionId))
  return {
    document: () => jobDocument(ctx, job, { isBrief: false }),
    rows: () =>
      runSheet(
        ctx,
        job,
        columns.map(({ name }) => name),
      ),
    async *json() {
      const [setup, counts, comparison] = await Promise.all([
        setupOf(ctx, job),
        summaryOf(ctx.db, job),
        gateComparison(ctx, job),
      ])
      const summary = {
        ...withRate(counts),
        total: totalOf(counts),
        metrics: counts.metrics.map(withRate),
        paired: undefined,
        drop: undefined,
      }
      yield* exportJson(ctx, job, setup, {
        summary,
        gate: await visibleGate(ctx, job),
        comparison: comparison && (await comparisonJson(ctx, comparison)),
      })
    },
  }
}
