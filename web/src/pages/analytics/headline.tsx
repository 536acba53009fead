import { count, dollars, duration, percent, plural } from '@broks-forge/sdk/format'
import { range } from '../../ui/format.ts'
import { Dash } from '../../ui/text.tsx'
import { compact, coverage, tokensOf, type Figures } from './figures.ts'

export function sentenceOf({ jobs, activeJobs, runs, passRate, unscored, spentUsd }: Figures) {
  if (jobs === 0 && spentUsd !== null)
    return `${dollars(spentUsd)} was spent by jobs that were resumed later. Their runs count on the day that they ended.`
  const cost = spentUsd === null ? '' : ` at a known cost of ${dollars(spentUsd)}`
  const rate = passRate === null ? 'none was scored' : `${percent(passRate)} passed`
  const leftOut = passRate !== null && unscored > 0 ? `, leaving out ${count(unscored)} unscored` : ''
  const made = `${plural(jobs, 'job')} made ${plural(runs, 'run')}${cost}, and ${rate}${leftOut}.`
  return activeJobs > 0 ? `${made} The runs of ${plural(activeJobs, 'unfinished job')} are not counted yet.` : made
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

export function Headline({ totals }: { totals: Figures }) {
  const { passRateInterval, unscored, meanLatencyMs, costUsd, judgeCostUsd } = totals
  const tokens = tokensOf(totals)
  return (
    <dl className="flex flex-wrap gap-px overflow-hidden rounded-lg border bg-line">
      <Stat
        title="Pass rate"
        value={totals.passRate}
        format={percent}
        notes={[passRateInterval && `95% interval ${range(passRateInterval)}`, `${count(unscored)} unscored`]}
      />
      <Stat
        title="Runs"
        value={totals.runs}
        format={count}
        notes={[`In ${plural(totals.jobs, 'job')}`, `${count(totals.errored)} errored`]}
      />
      <Stat
        title="Mean latency"
        value={meanLatencyMs}
        format={duration}
        notes={[meanLatencyMs === null ? 'Not measured' : `Over ${coverage(totals.runsWithLatency, totals)}`]}
      />
      <Stat
        title="Tokens"
        value={tokens}
        format={compact}
        notes={[tokens === null ? 'Not reported' : `Over ${coverage(totals.runsWithTokens, totals)}`]}
      />
      <Stat
        title="Agent cost"
        value={costUsd}
        format={dollars}
        notes={[
          costUsd === null ? 'Not reported' : `Over ${coverage(totals.runsWithCost, totals)}`,
          judgeCostUsd !== null && `Judges cost another ${dollars(judgeCostUsd)}`,
        ]}
      />
    </dl>
  )
}
