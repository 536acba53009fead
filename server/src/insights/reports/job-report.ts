import { describePassK } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatDollars, formatDuration, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadBaselineSetup, loadGateComparison, isImported } from '../../comparisons/compare.ts'
import { loadVisibleGate } from '../../comparisons/gate/visible-gate.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { CAUSES } from '../../diagnosis/causes.ts'
import { loadRootCause } from '../../diagnosis/root-cause/root-cause.ts'
import { exportJson } from '../../evaluations/runs/export.ts'
import { formatRunnerNote } from '../../evaluations/jobs/runner-note.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { countFinishedRuns, withRates, type OutcomeCounts } from '../../evaluations/summaries/rates.ts'
import { toRunPlace } from '../../evaluations/reads/transcripts.ts'
import { loadTurnExcerpt } from '../../evaluations/reads/turn-excerpts.ts'
import { streamRunPages, type RunFields } from '../../evaluations/runs/run-pages.ts'
import { listRunScores, listRuns, type RunRow } from '../../evaluations/runs/runs.ts'
import { loadJobSetup, formatSetupVersion, type JobSetup } from '../../evaluations/baselines/job-setup.ts'
import { loadSummary, type Summary, type TrialSummary } from '../../evaluations/summaries/summary.ts'
import { loadItem } from '../../datasets/items/items.ts'
import type { Context } from '../../platform/context.ts'
import { computeEveryTrialRate, computePassAtK, computePassHatK } from '../../statistics/pass-k.ts'
import { describeRate } from '../../statistics/rate-text.ts'
import { loadVersion } from '../../versions/versions.ts'
import { comparisonJson, comparisonTables, loadFirstRegressed, ITEM_COLUMNS, itemRow } from './comparison-parts.ts'
import { mapPages, type ReportDocument, type ReportContent, type ReportTable } from './document.ts'
import { runSheet } from './run-sheet.ts'
import { formatPartSuffix } from '../../evaluations/jobs/part.ts'
import { loadReportedSlices, loadSliceTables, MAX_REPORTED_VALUES } from './slice-parts.ts'
import { describeJudgeCost, describeTokens, UNKNOWN } from './usage-parts.ts'

/** In a report that must fit a pull request's comment. */
const EXAMPLES = 20

export const formatJobTitle = ({ agent, prompt, dataset }: JobSetup) =>
  `${formatSetupVersion(agent)}${prompt ? ` with ${formatSetupVersion(prompt)}` : ''} on ${formatSetupVersion(dataset)}`

export function whyNotPassed(job: EvaluationJob, { error, misses }: Pick<RunFields, 'error' | 'misses'>) {
  if (misses === null) return ''
  const results = listRunScores({ job, scores: JSON.parse(misses) })
  if (results.length === 0) return error ?? NOTHING_APPLIES
  const missed = results.filter(({ passed }) => !passed)
  return error ?? missed.map(({ metric, detail }) => `${metric}: ${detail ?? 'failed'}`).join('\n')
}

const rateText = (counts: OutcomeCounts & { scoredItems: number }) => describeRate(withRates(counts))

function describeTrials(trials: TrialSummary) {
  const { flakyItems, itemsByPasses, count } = trials
  const rate = computeEveryTrialRate(trials)
  if (rate === null) return null
  const passK = describePassK({
    passHatK: computePassHatK(itemsByPasses, count),
    passAtK: computePassAtK(itemsByPasses, count),
  })
  return `${formatPercent(rate)} of items passed all ${formatCount(count)}; ${formatCount(flakyItems)} flaky. ${passK ?? ''}`.trim()
}

function summaryFacts(job: EvaluationJob, summary: Summary): ReportDocument['facts'] {
  const { passed, failed, errored, unscored, latencyMs, costUsd, runsWithCost, metrics } = summary
  const { trials, endings, truncated, simulatorCostUsd } = summary
  const counts = Object.entries({
    passed,
    failed,
    errored,
    unscored,
    'not run': job.planned - countFinishedRuns(summary),
  })
  const facts: [string, string | null][] = [
    ['Pass rate', rateText(summary)],
    ['Runs', counts.flatMap(([name, n]) => (n > 0 ? `${formatCount(n)} ${name}` : [])).join(', ')],
    ['Trials', trials && describeTrials(trials)],
    ...(metrics.length > 1 ? metrics.map((metric): [string, string] => [metric.label, rateText(metric)]) : []),
    ['Truncated', truncated > 0 ? `${pluralize(truncated, 'run')} hit a token limit` : null],
    [
      'Turn limit',
      endings?.MAX_TURNS ? `${pluralize(endings.MAX_TURNS, 'conversation')} reached the turn limit` : null,
    ],
    ['Latency', latencyMs && `p50 ${formatDuration(latencyMs.p50)}, p95 ${formatDuration(latencyMs.p95)}`],
    ['Tokens', describeTokens(summary)],
    ['Cost', costUsd === null ? UNKNOWN : `${formatDollars(costUsd)} in ${formatCount(runsWithCost)} runs`],
    [
      'Spent',
      summary.reused?.answers
        ? `${formatDollars(job.spentUsd.toNumber())}, as ${pluralize(summary.reused.answers, 'answer')} came from an earlier job`
        : null,
    ],
    ['Judge cost', describeJudgeCost(job, summary)],
    ['Simulator cost', simulatorCostUsd == null ? null : formatDollars(simulatorCostUsd)],
  ]
  return facts.filter((fact): fact is [string, string] => fact[1] !== null)
}

const RUN_COLUMNS = ['Item', 'Outcome', 'Input', 'Expected', 'Output', 'Why']

export const REPORTED_RUN_FIELDS = ['outcome', 'input', 'expected', 'output', 'error', 'misses', 'excerpt'] as const

export type ReportedRun = Pick<RunFields, 'sequence' | 'trial' | (typeof REPORTED_RUN_FIELDS)[number]>

function runRow(job: EvaluationJob, run: ReportedRun) {
  const { input, output } = pickShownTexts(run)
  const place = job.trials > 1 ? `${run.sequence}.${run.trial}` : run.sequence
  return [place, run.outcome, input, run.expected, output, whyNotPassed(job, run)]
}

async function loadFirstNotPassed(ctx: Context, job: EvaluationJob): Promise<ReportTable[]> {
  const { nodes } = await listRuns(ctx, job, { outcomes: ['FAILED', 'ERRORED', 'UNSCORED'], first: EXAMPLES }).rows()
  const withItem = async (run: RunRow) => ({
    ...run,
    misses: JSON.stringify(run.scores),
    excerpt: await loadTurnExcerpt(ctx, toRunPlace(run)),
    ...(await loadItem(ctx, { versionId: job.datasetVersionId, sequence: run.sequence })),
  })
  const rows = (await Promise.all(nodes.map(withItem))).map((run) => runRow(job, run))
  const note = formatTruncationNote(rows.length, countFinishedRuns(job) - job.passed)
  return rows.length > 0 ? [{ title: 'Not passed', columns: RUN_COLUMNS, pages: [rows], note }] : []
}

const formatTruncationNote = (shown: number, all: number) =>
  shown < all ? `The first ${shown} of ${formatCount(all)}.` : undefined

/** With `isBrief` it has a few examples, and otherwise every run. */
export async function loadJobDocument(
  ctx: Context,
  job: EvaluationJob,
  { isBrief }: { isBrief: boolean },
): Promise<ReportDocument> {
  const [setup, summary, comparison, cause] = await Promise.all([
    loadJobSetup(ctx, job),
    loadSummary(ctx.db, job),
    loadGateComparison(ctx, job),
    loadRootCause(ctx, job),
  ])
  const { outcome, reasons } = await loadVisibleGate(ctx, job)
  const facts = summaryFacts(job, summary)
  const [top] = cause.findings
  if (top)
    facts.push([
      'Top cause',
      `${job.status === 'FAILED' ? `${CAUSES[top.cause].title}.` : cause.headline} ${top.recommendation}`,
    ])
  const tables = [
    ...(await loadSliceTables(ctx, job, isBrief ? EXAMPLES : MAX_REPORTED_VALUES)),
    ...(comparison ? await comparisonTables(ctx, comparison, isBrief ? 5 : Infinity) : []),
  ]
  const regressed = comparison?.counts.REGRESSED ?? 0
  if (comparison) {
    const { baseline, sides } = comparison
    const from = isImported(baseline) ? `imported from ${baseline.fileName}` : sides.before.id
    facts.push(['Baseline', `${formatSetupVersion((await loadBaselineSetup(ctx, baseline)).agent)}, ${from}`])
  }
  if (comparison && regressed > 0) {
    const rows = (await loadFirstRegressed(ctx, comparison, EXAMPLES, 1000)).map(itemRow)
    tables.push({
      title: 'Regressed items',
      columns: ITEM_COLUMNS,
      pages: [rows],
      note: formatTruncationNote(rows.length, regressed),
    })
  }
  if (!isBrief)
    tables.push({
      title: 'Runs',
      columns: RUN_COLUMNS,
      pages: mapPages(streamRunPages(ctx, job, REPORTED_RUN_FIELDS), (run) => runRow(job, run)),
    })
  else if (regressed === 0 && (!comparison || outcome !== 'PASS')) tables.push(...(await loadFirstNotPassed(ctx, job)))
  const url = comparison ? `?against=${comparison.sides.before.id}` : ''
  return {
    title: formatJobTitle(setup) + formatPartSuffix(job),
    state: outcome,
    sentences: [...reasons, formatRunnerNote(job) ?? []].flat(),
    facts,
    tables,
    url: `${ctx.baseUrl}/open/${toJobId(job)}${url}`,
  }
}

export async function loadJobReport(ctx: Context, job: EvaluationJob): Promise<ReportContent> {
  const { columns } = datasetContent(await loadVersion(ctx, job.datasetVersionId))
  return {
    document: () => loadJobDocument(ctx, job, { isBrief: false }),
    rows: () =>
      runSheet(
        ctx,
        job,
        columns.map(({ name }) => name),
      ),
    async *json() {
      const [setup, counts, comparison] = await Promise.all([
        loadJobSetup(ctx, job),
        loadSummary(ctx.db, job),
        loadGateComparison(ctx, job),
      ])
      const summary = {
        ...withRates(counts),
        total: countFinishedRuns(counts),
        metrics: counts.metrics.map(withRates),
        slices: await loadReportedSlices(ctx, job),
        paired: undefined,
        drop: undefined,
      }
      yield* exportJson(ctx, job, setup, {
        summary,
        gate: await loadVisibleGate(ctx, job),
        comparison: comparison && (await comparisonJson(ctx, comparison)),
      })
    },
  }
}
