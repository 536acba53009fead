import { formatPercent } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { formatPercentRange } from '../../ui/display/format.ts'
import { getJobStatusDisplay, type JobRow } from '../../ui/jobs/job-state.ts'
import { JobLink } from '../../ui/navigation/links.tsx'
import { StatusIcon, TONES } from '../../ui/display/status.tsx'

const TICKS = [0, 0.25, 0.5, 0.75, 1]
const at = (share: number) => `${share * 100}%`

function Bar({ job }: { job: JobRow }) {
  const { passRate, passRateInterval: interval } = job.summary
  const { tone, word } = getJobStatusDisplay(job)
  const { number, artifact } = job.agentVersion
  const measured =
    passRate === null || !interval ? 'not measured' : `${formatPercent(passRate)} (${formatPercentRange(interval)})`
  const label = `${artifact.name} v${number} on ${job.datasetVersion.artifact.name}: ${word}, ${measured}, ${job.progress.unscored} unscored`
  return (
    <JobLink id={job.id} className="relative flex min-w-0 flex-1 flex-col rounded-md hover:bg-ink/4">
      <span className="sr-only">{label}</span>
      <span aria-hidden title={label} className="relative flex h-36 justify-center">
        {passRate !== null && (
          <span
            className={clsx('absolute bottom-0 w-3/5 max-w-10 rounded-t-sm opacity-75', TONES[tone].fill)}
            style={{ height: at(passRate) }}
          />
        )}
        {interval && (
          <span
            className="absolute flex w-2 justify-center border-y border-ink"
            style={{ bottom: at(interval.low), height: at(interval.high - interval.low) }}
          >
            <span className="w-px bg-ink" />
          </span>
        )}
      </span>
      <span aria-hidden className="flex flex-col items-center gap-0.5 pt-2 pb-1 text-xs text-muted">
        <StatusIcon tone={tone} className="size-3" /> v{number}
      </span>
    </JobLink>
  )
}

/** Bars with no line between them, since the jobs may be of different agents and datasets. */
export const Trend = ({ jobs }: { jobs: JobRow[] }) => (
  <div className="relative mt-2 flex pl-10">
    <div aria-hidden className="absolute inset-x-0 top-0 h-36">
      {TICKS.map((tick) => (
        <div
          key={tick}
          className="absolute inset-x-0 flex translate-y-1/2 items-center gap-2 text-xs text-muted tabular-nums"
          style={{ bottom: at(tick) }}
        >
          <span className="w-8 text-right">{at(tick)}</span>
          <span className="flex-1 border-t" />
        </div>
      ))}
    </div>
    {jobs.map((job) => (
      <Bar key={job.id} job={job} />
    ))}
  </div>
)
