import { formatCount } from '@broks-forge/sdk/format'
import type { Schema } from '../../../api/graphql.ts'
import { Chip } from '../../../ui/controls/chip.tsx'
import { FilterSelect, SearchBox } from '../../../ui/controls/filters.tsx'
import { OUTCOME_LABELS, type JobRow } from '../../../ui/jobs/job-state.ts'
import { StatusIcon } from '../../../ui/display/status.tsx'
import { useUrlState } from '../../../ui/navigation/url-state.ts'
import { RunTable } from './run-table.tsx'
import { formatMetricLabel } from '../../../api/metric-names.ts'

interface Job {
  id: string
  trials: number
  isRunning: boolean
  progress: JobRow['progress']
  metrics: { label: string; failed: number }[]
}

export function JobRuns({ job }: { job: Job }) {
  const [{ outcome, metric, flaky, q, sort }, change] = useUrlState()
  const filter = {
    id: job.id,
    outcomes: outcome ? [outcome as Schema<'RunOutcome'>] : undefined,
    failedMetric: metric,
    flaky: flaky ? true : undefined,
    search: q,
    order: sort === 'slowest' ? ('SLOWEST' as const) : undefined,
  }
  return (
    <section className="flex flex-col gap-2">
      <h2 className="sr-only">Runs</h2>
      <div className="flex flex-wrap items-center gap-1">
        <Chip isOn={!outcome} onClick={() => change({ outcome: undefined })}>
          All runs <span className="font-normal text-muted">{formatCount(job.progress.finished)}</span>
        </Chip>
        {Object.entries(OUTCOME_LABELS).map(([name, { tone, word, key }]) => (
          <Chip
            key={name}
            isOn={outcome === name}
            onClick={() => change({ outcome: outcome === name ? undefined : name })}
          >
            <StatusIcon tone={tone} className="size-3.5" /> {word}{' '}
            <span className="font-normal text-muted">{formatCount(job.progress[key])}</span>
          </Chip>
        ))}
        {job.trials > 1 && (
          <Chip isOn={Boolean(flaky)} onClick={() => change({ flaky: flaky ? undefined : 'yes' })}>
            Flaky
          </Chip>
        )}
        <div className="flex max-w-full flex-wrap gap-2 sm:ml-auto">
          <FilterSelect
            name="metric"
            label="Any metric"
            options={job.metrics.map(({ label, failed }) => [
              label,
              `Failed ${formatMetricLabel(label)} (${formatCount(failed)})`,
            ])}
          />
          <SearchBox label="Search runs" />
        </div>
      </div>
      <RunTable filter={filter} finished={job.progress.finished} isRunning={job.isRunning} showTrial={job.trials > 1} />
    </section>
  )
}
