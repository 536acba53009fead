import { formatCount, formatDollars, formatDuration, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { formatPercentRange } from '../../ui/display/format.ts'
import { Dash } from '../../ui/display/text.tsx'
import { compact, formatCoverage, sumTokens, type Figures } from './figures.ts'

export function describeTotals({ jobs, activeJobs, runs, passRate, unscored, spentUsd }: Figures) {
  if (jobs === 0 && spentUsd !== null)
    return `${formatDollars(spentUsd)} was spent by jobs that were resumed later. Their runs count on the day that they ended.`
  const cost = spentUsd === null ? '' : ` at a known cost of ${formatDollars(spentUsd)}`
  const rate = passRate === null ? 'none was scored' : `${formatPercent(passRate)} passed`
  const leftOut = passRate !== null && unscored > 0 ? `, leaving out ${formatCount(unscored)} unscored` : ''
  const made = `${pluralize(jobs, 'job')} made ${pluralize(runs, 'run')}${cost}, and ${rate}${leftOut}.`
  return activeJobs > 0 ? `${made} The runs of ${pluralize(activeJobs, 'unfinished job')} are not counted yet.` : made
}

interface StatProps {
  title: string
  value: number | null
  format(value: number): string
  notes: (string | false | null)[]
}

const Stat = ({ title, value, format, notes }: StatProps) => (
  <div className="flex min-w-0 grow basis-1/4 flex-col bg-raised p-4 text-xs text-muted tabular-nums lg:basis-0">
    <dt className="font-medium">{title}</dt>
    <dd className="my-1 text-2xl font-semibold tracking-tight text-ink">{value === null ? <Dash /> : format(value)}</dd>
    {notes.map((note) => note && <dd key={note}>{note}</dd>)}
  </div>
)

export function HeadlineStats({ totals }: { totals: Figures }) {
  const { passRateInterval, unscored, meanLatencyMs, costUsd, judgeCostUsd, simulatorCostUsd } = totals
  const tokens = sumTokens(totals)
  return (
    <dl className="flex flex-wrap gap-px overflow-hidden rounded-lg border bg-line">
      <Stat
        title="Pass rate"
        value={totals.passRate}
        format={formatPercent}
        notes={[
          passRateInterval && `95% interval ${formatPercentRange(passRateInterval)}`,
          `${formatCount(unscored)} unscored`,
        ]}
      />
      <Stat
        title="Runs"
        value={totals.runs}
        format={formatCount}
        notes={[`In ${pluralize(totals.jobs, 'job')}`, `${formatCount(totals.errored)} errored`]}
      />
      <Stat
        title="Mean latency"
        value={meanLatencyMs}
        format={formatDuration}
        notes={[meanLatencyMs === null ? 'Not measured' : `Over ${formatCoverage(totals.runsWithLatency, totals)}`]}
      />
      <Stat
        title="Tokens"
        value={tokens}
        format={compact}
        notes={[tokens === null ? 'Not reported' : `Over ${formatCoverage(totals.runsWithTokens, totals)}`]}
      />
      <Stat
        title="Agent cost"
        value={costUsd}
        format={formatDollars}
        notes={[
          costUsd === null ? 'Not reported' : `Over ${formatCoverage(totals.runsWithCost, totals)}`,
          judgeCostUsd !== null && `Judges cost another ${formatDollars(judgeCostUsd)}`,
          simulatorCostUsd !== null && `Simulated users cost ${formatDollars(simulatorCostUsd)}`,
        ]}
      />
    </dl>
  )
}
