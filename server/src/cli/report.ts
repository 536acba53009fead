// A finished job as a person reads it: the verdict, the numbers, then the first failures.
import type { JobReport } from '@broks-forge/sdk/client/operations'
import { count, dollars, duration, percent, plural } from '@broks-forge/sdk/format'
import { describeRate } from '../statistics/rate-text.ts'
import { comparisonLines } from './comparison-report.ts'
import { aligned, field, short } from './layout.ts'
import { nextSteps } from './next-steps.ts'
import { describeCounts } from './progress-bar.ts'
import { oneLine, type Paint } from './terminal.ts'

const COLOURS = { PASS: 'green', FAIL: 'red', UNDECIDED: 'yellow' } as const

function figuresOf({ summary, progress, spentUsd }: JobReport) {
  const { total, latencyMs, inputTokens, outputTokens, costUsd, trials } = summary
  const answered = total - summary.errored
  const covering = (runs: number) => (runs < answered ? ` (reported by ${count(runs)} of ${count(answered)} runs)` : '')
  const rows: [string, string][] = [
    ['Pass rate', describeRate(summary)],
    [
      'Runs',
      describeCounts(summary) + (total < progress.planned ? `, ${count(progress.planned - total)} not run` : ''),
    ],
  ]
  if (trials?.passedEveryTrialRate != null) {
    rows.push([
      'Trials',
      `${percent(trials.passedEveryTrialRate)} of items passed every trial; ${count(trials.flakyItems)} flaky`,
    ])
  }
  if (summary.metrics.length > 1 && answered > 0) {
    for (const metric of summary.metrics) rows.push([`  ${oneLine(metric.label)}`, describeRate(metric)])
  }
  if (summary.errored > 0)
    rows.push(['Errors', summary.errors.map((error) => `${count(error.count)} ${error.errorClass}`).join(', ')])
  const retried = summary.failedAttempts?.map(
    ({ attempts, cause, target }) => `${count(attempts)} ${cause} (${target.toLowerCase()})`,
  )
  if (retried?.length) rows.push(['Retried', retried.join(', ')])
  if (summary.truncated > 0) rows.push(['Truncated', `${plural(summary.truncated, 'run')} hit a token limit`])
  if (latencyMs) rows.push(['Latency', `p50 ${duration(latencyMs.p50)}, p95 ${duration(latencyMs.p95)}`])
  if ((inputTokens ?? outputTokens) !== null) {
    const tokens = (amount: number | null) => (amount === null ? 'unreported' : count(amount))
    rows.push(['Tokens', `${tokens(inputTokens)} in, ${tokens(outputTokens)} out${covering(summary.runsWithTokens)}`])
  }
  if (costUsd !== null) rows.push(['Cost', dollars(costUsd) + covering(summary.runsWithCost)])
  if (summary.judgeCostUsd !== null) rows.push(['Judge cost', dollars(summary.judgeCostUsd)])
  if (spentUsd > (costUsd ?? 0) + (summary.judgeCostUsd ?? 0) + 1e-9)
    rows.push(['Spent', `${dollars(spentUsd)}, with the calls that were made again`])
  return rows
}

type FailedRun = NonNullable<JobReport['runs']>['nodes'][number]

function linesOfFailure(run: FailedRun, showTrial: boolean, paint: Paint) {
  const { input, expected } = run.item
  return [
    `  Item ${run.sequence}${showTrial ? `, trial ${run.trial}` : ''}: ${run.outcome}`,
    ...field('input', input === null ? null : short(input), paint),
    ...field('expected', expected === null ? null : short(expected), paint),
    ...field('output', run.output === null ? null : short(run.output), paint),
    ...field('error', run.error && oneLine(run.error), paint),
    ...run.results
      .filter(({ passed }) => !passed)
      .flatMap(({ metric, detail }) => field('why', oneLine(`${metric}: ${detail ?? 'failed'}`).slice(0, 400), paint)),
  ]
}

export const verdictLines = ({ outcome, reasons }: JobReport['gate'], subject: string, paint: Paint) => [
  `${paint(['bold', COLOURS[outcome]], outcome)}  ${oneLine(subject)}`,
  ...reasons.map(oneLine),
]

export function formatReport(report: JobReport, paint: Paint) {
  const { gate, summary, agentVersion, promptVersion, datasetVersion } = report
  const comparison = report.status === 'COMPLETED' ? report.comparison : null
  const subject = [
    `${report.agent.name} v${agentVersion.number}${agentVersion.label ? ` (${agentVersion.label})` : ''}`,
    ...(promptVersion ? [`with ${promptVersion.prompt.name} v${promptVersion.number}`] : []),
    `on ${datasetVersion.dataset.name} v${datasetVersion.number}`,
  ].join(' ')
  // Failures are left out when every call errored, which the gate's reason says, or when a comparison covers them.
  const isToldAbove =
    summary.errored === summary.total || (comparison && (comparison.regressed > 0 || gate.outcome === 'PASS'))
  // For a FAILED job only its title is printed, since the gate's reason has the details.
  const [cause] = report.rootCause.findings
  const failures = isToldAbove ? [] : (report.runs?.nodes ?? [])
  return [
    ...verdictLines(gate, subject, paint),
    '',
    ...aligned(figuresOf(report), paint),
    ...(comparison ? comparisonLines(comparison, paint) : []),
    ...(cause
      ? [
          '',
          `${paint('bold', 'Top cause')}  ${oneLine(report.status === 'FAILED' ? `${cause.title}.` : report.rootCause.headline)}`,
          cause.recommendation,
        ]
      : []),
    ...(failures.length > 0
      ? ['', `Not passed (${failures.length} of ${count(summary.total - summary.passed)} shown)`]
      : []),
    ...failures.flatMap((run) => linesOfFailure(run, report.trials > 1, paint)),
    '',
    ...nextSteps(report).map(([name, text]) => `${paint('dim', name)} ${text}`),
    '',
  ].join('\n')
}
