// A finished job as a person reads it: the verdict, the numbers, then the first failures.
import { count, percent, plural } from '../platform/text.ts'
import type { FailedRun, Rate, Report } from './operations.ts'
import { describeCounts } from './progress-bar.ts'
import { oneLine, type Paint } from './terminal.ts'

const COLOURS = { PASS: 'green', FAIL: 'red', UNDECIDED: 'yellow' } as const

/** Keeps the end of a long text too, where the answer often is. */
function short(text: string) {
  const characters = [...oneLine(text)]
  if (characters.length === 0) return '(empty)'
  return (characters.length > 110 ? [...characters.slice(0, 70), ' … ', ...characters.slice(-37)] : characters).join('')
}

function describeRate({ passRate, passRateInterval: interval, unscored }: Rate) {
  const aside = unscored > 0 ? `, ${count(unscored)} unscored` : ''
  if (passRate === null || !interval) return `not measured${aside}`
  return `${percent(passRate)} (95% interval ${percent(interval.low)} to ${percent(interval.high)})${aside}`
}

function figuresOf({ summary, progress, maxCostUsd }: Report) {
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
  if (summary.metrics.length > 1) {
    for (const metric of summary.metrics) rows.push([`  ${oneLine(metric.label)}`, describeRate(metric)])
  }
  if (summary.errored > 0)
    rows.push(['Errors', summary.errors.map((error) => `${count(error.count)} ${error.errorClass}`).join(', ')])
  if (summary.truncated > 0) rows.push(['Truncated', `${plural(summary.truncated, 'run')} hit a token limit`])
  if (latencyMs) rows.push(['Latency', `p50 ${latencyMs.p50} ms, p95 ${latencyMs.p95} ms`])
  if ((inputTokens ?? outputTokens) !== null) {
    const tokens = (amount: number | null) => (amount === null ? 'unreported' : count(amount))
    rows.push(['Tokens', `${tokens(inputTokens)} in, ${tokens(outputTokens)} out${covering(summary.runsWithTokens)}`])
  }
  if (costUsd !== null) rows.push(['Cost', `$${Number(costUsd.toPrecision(4))}${covering(summary.runsWithCost)}`])
  else if (maxCostUsd !== null && answered > 0)
    rows.push(['Cost', 'not known for the agent, so maxCostUsd could not count it'])
  if (summary.judgeCostUsd !== null) rows.push(['Judge cost', `$${Number(summary.judgeCostUsd.toPrecision(4))}`])
  return rows
}

function linesOfFailure(run: FailedRun, showTrial: boolean, paint: Paint) {
  const { input, expected } = run.item
  const field = (name: string, text: string | null) =>
    text === null ? [] : [`    ${paint('dim', name.padEnd(9))}${text}`]
  return [
    `  Item ${run.sequence}${showTrial ? `, trial ${run.trial}` : ''}: ${run.outcome}`,
    ...field('input', input === null ? null : short(input)),
    ...field('expected', expected === null ? null : short(expected)),
    ...field('output', run.output === null ? null : short(run.output)),
    ...field('error', run.error && oneLine(run.error)),
    ...run.results
      .filter(({ passed }) => !passed)
      .flatMap(({ metric, detail }) => field('why', oneLine(`${metric}: ${detail ?? 'failed'}`).slice(0, 400))),
  ]
}

export function formatReport(report: Report, paint: Paint) {
  const { gate, summary, agentVersion, promptVersion, datasetVersion } = report
  const subject = [
    `${report.agent.name} v${agentVersion.number}${agentVersion.label ? ` (${agentVersion.label})` : ''}`,
    ...(promptVersion ? [`with ${promptVersion.prompt.name} v${promptVersion.number}`] : []),
    `on ${datasetVersion.dataset.name} v${datasetVersion.number}`,
  ].join(' ')
  const figures = figuresOf(report)
  const width = Math.max(...figures.map(([name]) => name.length)) + 2
  // When no call succeeded, the reason above has said it once already.
  const failures = summary.errored === summary.total ? [] : (report.runs?.nodes ?? [])
  return [
    `${paint(['bold', COLOURS[gate.outcome]], gate.outcome)}  ${oneLine(subject)}`,
    ...gate.reasons.map(oneLine),
    '',
    ...figures.map(([name, value]) => paint('dim', name.padEnd(width)) + value),
    ...(failures.length > 0
      ? ['', `Not passed (${failures.length} of ${count(summary.total - summary.passed)} shown)`]
      : []),
    ...failures.flatMap((run) => linesOfFailure(run, report.trials > 1, paint)),
    '',
    `${paint('dim', 'Every run:')} forge export ${report.id}`,
    ...(report.status === 'COMPLETED' && summary.errored > 0
      ? [`${paint('dim', 'Retry errors:')} forge retry ${report.id}`]
      : []),
    ...(report.status === 'COMPLETED' ? [] : [`${paint('dim', 'Continue: ')} forge resume ${report.id}`]),
    '',
  ].join('\n')
}
