import { formatCount, formatDollars, formatDuration, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { formatPercentRange, humanizeName } from '../../ui/display/format.ts'
import { OutcomeBar, RateBar, RateText } from '../../ui/jobs/bars.tsx'
import type { JobRow } from '../../ui/jobs/job-state.ts'
import { Card } from '../../ui/layout/page.tsx'
import { Dash } from '../../ui/display/text.tsx'
import { formatFailedAttempts } from './failed-attempts.ts'
import { describeTrials } from './describe-trials.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'

export const JOB_FIGURES = graphql(`
  fragment JobFigures on EvaluationJob {
    summary {
      total
      passed
      failed
      passRate
      passRateRange {
        low
        high
      }
      passRateInterval {
        low
        high
      }
      latencyMs {
        p50
        p95
      }
      errored
      unscored
      truncated
      inputTokens
      outputTokens
      costUsd
      judgeCostUsd
      simulatorCostUsd
      reachedMaxTurns
      runsWithCost
      runsWithTokens
      reusedAnswers
      errors {
        errorClass
        count
      }
      failedAttempts {
        target
        cause
        attempts
      }
      trials {
        passedEveryTrialRate
        flakyItems
        passHatK
        passAtK
      }
      metrics {
        label
        notApplicable
        failed
        unscored
        passRate
        passRateInterval {
          low
          high
        }
      }
    }
    spanTokens {
      inputTokens
      outputTokens
      runs
    }
    latencyHistogram {
      fromMs
      toMs
      count
    }
  }
`)

type Figures = FragmentOf<typeof JOB_FIGURES>

const BIG = 'text-2xl font-semibold tracking-tight tabular-nums'

function PassRate({ summary, progress }: Figures & Pick<JobRow, 'progress'>) {
  const { passRate, passRateRange, passRateInterval, unscored, trials, truncated, errors, failedAttempts } = summary
  const notes = [
    `${formatCount(progress.passed)} of ${formatCount(progress.passed + progress.failed + progress.errored)} scored runs passed${passRateRange && passRateInterval ? ` (95% interval ${formatPercentRange(passRateInterval)})` : ''}${unscored > 0 ? `; ${formatCount(unscored)} unscored` : ''}.`,
    errors.length > 0 &&
      `Errors: ${errors.map((error) => `${formatCount(error.count)} ${humanizeName(error.errorClass).replace(/^.[a-z]/, (start) => start.toLowerCase())}`).join(', ')}.`,
    failedAttempts
      ? failedAttempts.length > 0 && `Retried after ${formatFailedAttempts(failedAttempts)}.`
      : 'Retried attempts were not recorded.',
    trials && describeTrials(trials),
    summary.reachedMaxTurns > 0 && `${pluralize(summary.reachedMaxTurns, 'conversation')} reached the turn limit.`,
    summary.simulatorCostUsd !== null && `The simulated user cost ${formatDollars(summary.simulatorCostUsd)}.`,
    truncated > 0 && `${pluralize(truncated, 'run')} hit a token limit.`,
  ]
  return (
    <Card title="Pass rate">
      <p className="flex flex-wrap items-baseline gap-x-3">
        <span className={BIG}>
          {passRate === null ? <Dash /> : passRateRange ? formatPercentRange(passRateRange) : formatPercent(passRate)}
        </span>
        {passRateInterval && (
          <span className="text-muted tabular-nums">
            {passRateRange ? 'depending on the unscored runs' : `95% interval ${formatPercentRange(passRateInterval)}`}
          </span>
        )}
      </p>
      <OutcomeBar progress={progress} className="h-2.5" />
      <p className="text-xs text-muted">{notes.filter(Boolean).join(' ')}</p>
    </Card>
  )
}

const Metrics = ({ summary }: Figures) => (
  <Card title="Metrics" aside={summary.judgeCostUsd !== null && `Judges cost ${formatDollars(summary.judgeCostUsd)}`}>
    <ul tabIndex={0} aria-label="Metrics" className="-m-1 flex max-h-64 flex-col gap-3.5 overflow-y-auto p-1">
      {summary.metrics.map((metric) => (
        <li key={metric.label} className="flex flex-col gap-1.5">
          <div className="flex flex-wrap justify-between gap-x-3">
            <span className="flex min-w-0 flex-wrap items-baseline gap-x-2">
              <span className="wrap-anywhere">{formatMetricLabel(metric.label)}</span>
              {metric.notApplicable > 0 && (
                <span
                  title={`Not applicable to ${pluralize(metric.notApplicable, 'run')}`}
                  className="text-xs whitespace-nowrap text-muted"
                >
                  {formatCount(summary.total - metric.notApplicable)} of {pluralize(summary.total, 'run')}
                </span>
              )}
            </span>
            <RateText {...metric} />
          </div>
          <RateBar {...metric} />
        </li>
      ))}
    </ul>
  </Card>
)

function Histogram({ buckets }: { buckets: Figures['latencyHistogram'] }) {
  const tallest = Math.max(...buckets.map((bucket) => bucket.count))
  const [from, to] = [formatDuration(buckets[0]?.fromMs ?? 0), formatDuration(buckets.at(-1)?.toMs ?? 0)]
  return (
    <div role="img" aria-label={`Histogram of latency from ${from} to ${to}`}>
      <div className="flex h-10 items-end gap-px border-b">
        {buckets.map((bucket) => (
          <div
            key={bucket.fromMs}
            title={`${formatDuration(bucket.fromMs)} to ${formatDuration(bucket.toMs)}: ${pluralize(bucket.count, 'run')}`}
            className="flex h-full flex-1 items-end hover:bg-hover"
          >
            {bucket.count > 0 && (
              <div
                className="min-h-0.5 w-full rounded-t-xs bg-bar"
                style={{ height: `${(100 * bucket.count) / tallest}%` }}
              />
            )}
          </div>
        ))}
      </div>
      <div className="mt-1 flex justify-between text-xs text-muted tabular-nums">
        <span>{from}</span> <span>log scale</span> <span>{to}</span>
      </div>
    </div>
  )
}

function formatUsage(summary: Figures['summary'], spanTokens: Figures['spanTokens']) {
  const { total, errored, costUsd, runsWithCost, runsWithTokens } = summary
  const { inputTokens, outputTokens } = spanTokens ?? summary
  const partly = (runs: number) => (runs < total - errored ? ` in ${pluralize(runs, 'run')}` : '')
  const tokens =
    (inputTokens ?? outputTokens) !== null &&
    `${formatCount((inputTokens ?? 0) + (outputTokens ?? 0))} tokens${spanTokens ? ' from spans' : ''}${partly(spanTokens?.runs ?? runsWithTokens)}`
  const cost = costUsd === null ? 'cost not reported' : `${formatDollars(costUsd)}${partly(runsWithCost)}`
  return [tokens, cost, summary.reusedAnswers > 0 && 'with reused runs'].filter(Boolean).join(' · ')
}

const Latency = ({ summary, spanTokens, latencyHistogram }: Figures) => (
  <Card title="Latency" aside={formatUsage(summary, spanTokens)} className="@max-4xl:col-span-full">
    {summary.latencyMs ? (
      <>
        <p className="flex flex-wrap items-baseline gap-x-3">
          <span className={BIG}>{formatDuration(summary.latencyMs.p50)}</span>
          <span className="text-muted tabular-nums">median; p95 {formatDuration(summary.latencyMs.p95)}</span>
        </p>
        <Histogram buckets={latencyHistogram} />
      </>
    ) : (
      <p className="text-muted">
        {summary.total > summary.errored
          ? 'Forge or other calls held up every call, so none was timed.'
          : 'No call has succeeded, so there is nothing to measure.'}
      </p>
    )}
  </Card>
)

export const JobFigures = ({ job }: { job: Figures & Pick<JobRow, 'progress'> }) => (
  <div className="@container">
    <div className="grid grid-cols-1 gap-4 @xl:grid-cols-2 @4xl:grid-cols-3">
      <PassRate {...job} />
      <Metrics {...job} />
      <Latency {...job} />
    </div>
  </div>
)
