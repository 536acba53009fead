// A finished job as a person reads it: the verdict, the numbers, then the first failures.
import { describePassK } from '@broks-forge/sdk/comparison-wording'
import type { JobReport } from '@broks-forge/sdk/client/operations'
import {
  formatCount,
  formatDollars,
  formatDuration,
  formatPercent,
  pluralize,
  formatPartSize,
} from '@broks-forge/sdk/format'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import { describeRate } from '../../statistics/rate-text.ts'
import { formatComparisonLines } from './comparison.ts'
import { alignRows, formatField, abbreviate } from './layout.ts'
import { suggestNextSteps } from './next-steps.ts'
import { formatOutcomeCounts } from './progress-bar.ts'
import { formatSliceLines } from './slices.ts'
import { toTerminalLine, type Paint } from './terminal.ts'

const MAX_SHOWN_SLICES = 20

export const COLOURS = { PASS: 'green', FAIL: 'red', UNDECIDED: 'yellow' } as const

function toSummaryRows({ summary, progress, spentUsd, ...job }: JobReport) {
  const { total, latencyMs, inputTokens, outputTokens, costUsd, trials } = summary
  const answered = total - summary.errored
  const covering = (runs: number) =>
    runs < answered ? ` (reported by ${formatCount(runs)} of ${formatCount(answered)} runs)` : ''
  const rows: [string, string][] = [
    ['Pass rate', describeRate(summary)],
    [
      'Runs',
      formatOutcomeCounts(summary) +
        (total < progress.planned ? `, ${formatCount(progress.planned - total)} not run` : ''),
    ],
  ]
  if (job.maxTrials) rows.push(['Rounds', `${formatCount(job.trials)} of at most ${formatCount(job.maxTrials)}`])
  if (trials?.passedEveryTrialRate != null) {
    rows.push([
      'Trials',
      `${formatPercent(trials.passedEveryTrialRate)} of items passed every trial; ${formatCount(trials.flakyItems)} flaky`,
    ])
  }
  const passK = trials && describePassK(trials)
  if (passK) rows.push(['', passK.slice(0, -1)])
  if ((summary.metrics.length > 1 || summary.metrics[0]?.notApplicable) && answered > 0) {
    for (const metric of summary.metrics) rows.push([`  ${toTerminalLine(metric.label)}`, describeRate(metric)])
  }
  if (summary.errored > 0)
    rows.push(['Errors', summary.errors.map((error) => `${formatCount(error.count)} ${error.errorClass}`).join(', ')])
  const retried = summary.failedAttempts?.map(
    ({ attempts, cause, target }) => `${formatCount(attempts)} ${cause} (${target.toLowerCase()})`,
  )
  if (retried?.length) rows.push(['Retried', retried.join(', ')])
  if (summary.truncated > 0) rows.push(['Truncated', `${pluralize(summary.truncated, 'run')} hit a token limit`])
  if (summary.reachedMaxTurns > 0)
    rows.push(['Turn limit', `${pluralize(summary.reachedMaxTurns, 'conversation')} reached maxTurns`])
  if (latencyMs) rows.push(['Latency', `p50 ${formatDuration(latencyMs.p50)}, p95 ${formatDuration(latencyMs.p95)}`])
  if ((inputTokens ?? outputTokens) !== null) {
    const tokens = (amount: number | null) => (amount === null ? 'unreported' : formatCount(amount))
    rows.push(['Tokens', `${tokens(inputTokens)} in, ${tokens(outputTokens)} out${covering(summary.runsWithTokens)}`])
  }
  if (costUsd !== null) rows.push(['Cost', formatDollars(costUsd) + covering(summary.runsWithCost)])
  if (summary.judgeCostUsd !== null) rows.push(['Judge cost', formatDollars(summary.judgeCostUsd)])
  if (summary.simulatorCostUsd !== null) rows.push(['Simulator', formatDollars(summary.simulatorCostUsd)])
  if (summary.reusedAnswers > 0) {
    if (costUsd !== null || spentUsd > 0)
      rows.push(['Spent', `${formatDollars(spentUsd)}, as the reused runs cost nothing now`])
  } else if (spentUsd > (costUsd ?? 0) + (summary.judgeCostUsd ?? 0) + (summary.simulatorCostUsd ?? 0) + 1e-9)
    rows.push(['Spent', `${formatDollars(spentUsd)}, with the calls that no run's cost includes`])
  return rows
}

type FailedRun = NonNullable<JobReport['runs']>['nodes'][number]

function formatFailedRun(run: FailedRun, showTrial: boolean, paint: Paint) {
  const { expected } = run.item
  const { input, output } = pickShownTexts({ ...run, input: run.item.input })
  return [
    `  Item ${run.sequence}${showTrial ? `, trial ${run.trial}` : ''}: ${run.outcome}`,
    ...formatField('input', input === null ? null : abbreviate(input), paint),
    ...formatField('expected', expected === null ? null : abbreviate(expected), paint),
    ...formatField('output', output === null ? null : abbreviate(output), paint),
    ...formatField('error', run.error && toTerminalLine(run.error), paint),
    ...formatField('why', run.outcome === 'UNSCORED' && run.results.length === 0 ? NOTHING_APPLIES : null, paint),
    ...run.results
      .filter(({ passed }) => !passed)
      .flatMap(({ metric, detail }) =>
        formatField('why', toTerminalLine(`${metric}: ${detail ?? 'failed'}`).slice(0, 400), paint),
      ),
  ]
}

export const formatVerdictLines = ({ outcome, reasons }: JobReport['gate'], subject: string, paint: Paint) => [
  `${paint(['bold', COLOURS[outcome]], outcome)}  ${toTerminalLine(subject)}`,
  ...reasons.map(toTerminalLine),
]

export function formatFindings(report: JobReport, paint: Paint) {
  const { gate, summary, agentVersion, promptVersion, datasetVersion } = report
  const comparison = report.status === 'COMPLETED' ? report.comparison : null
  // Between two jobs of one build, the items that moved are noise.
  const isRoutine = report.topsUp !== null && gate.outcome === 'PASS'
  const subject = [
    `${report.agent.name} v${agentVersion.number}${agentVersion.label ? ` (${agentVersion.label})` : ''}`,
    ...(promptVersion ? [`with ${promptVersion.prompt.name} v${promptVersion.number}`] : []),
    `on ${datasetVersion.dataset.name} v${datasetVersion.number}`,
    ...(report.part ? [`(a part: ${formatPartSize(report.part)})`] : []),
  ].join(' ')
  // Failures are left out when every call errored, which the gate's reason says, or when a comparison covers them.
  const hidesFailures =
    summary.errored === summary.total || (comparison && (Boolean(comparison.regressed) || gate.outcome === 'PASS'))
  // For a FAILED job only its title is printed, since the gate's reason has the details.
  const [cause] = report.rootCause.findings
  const failures = hidesFailures ? [] : (report.runs?.nodes ?? [])
  return [
    ...formatVerdictLines(gate, subject, paint),
    '',
    ...alignRows(toSummaryRows(report), paint),
    ...formatSliceLines(report, paint, MAX_SHOWN_SLICES),
    ...(comparison && !isRoutine ? formatComparisonLines(comparison, paint) : []),
    ...(cause
      ? [
          '',
          `${paint('bold', 'Top cause')}  ${toTerminalLine(report.status === 'FAILED' ? `${cause.title}.` : report.rootCause.headline)}`,
          cause.recommendation,
        ]
      : []),
    ...(failures.length > 0
      ? ['', `Not passed (${failures.length} of ${formatCount(summary.total - summary.passed)} shown)`]
      : []),
    ...failures.flatMap((run) => formatFailedRun(run, report.trials > 1, paint)),
  ]
}

export function formatReport(report: JobReport, paint: Paint, file?: string) {
  const steps = suggestNextSteps(report, file).map(([name, text]) => `${paint('dim', name)} ${text}`)
  return [...formatFindings(report, paint), '', ...steps, ''].join('\n')
}
