import { formatCount } from '@broks-forge/sdk/format'
import { Bar } from '@visx/shape'
import clsx from 'clsx'
import { PassRateChart } from '../../ui/charts/day-chart.tsx'
import { formatShareTick, IntervalMark } from '../../ui/charts/plot.tsx'
import { SlotPlot, type SlotArea } from '../../ui/charts/slot-plot.tsx'
import { TONE_FILLS } from '../../ui/charts/tone-fills.ts'
import { StatusLabel, TONES, type StatusDisplay } from '../../ui/display/status.tsx'
import { RateText, type PassRateData } from '../../ui/jobs/bars.tsx'
import { getJobStatusDisplay, type JobRow } from '../../ui/jobs/job-state.ts'
import { Card } from '../../ui/layout/page.tsx'
import { formatJobName, ProjectLink, useOpenJob } from '../../ui/navigation/links.tsx'

type Job = JobRow & { needsFloor: boolean }

const getDisplay = (job: Job): StatusDisplay =>
  job.needsFloor ? { tone: 'unknown', word: 'No lowest pass rate was set' } : getJobStatusDisplay(job)

function JobBar({ job, x, area: { y, bottom, slotWidth } }: { job: Job; x: number; area: SlotArea }) {
  const { passRate, passRateInterval } = job.summary
  const { tone } = getDisplay(job)
  const { Icon, text } = TONES[tone]
  const width = Math.min(slotWidth * 0.6, 40)
  const height = passRate === null ? 0 : Math.max(2, bottom - y(passRate))
  return (
    <>
      <Bar
        x={x - width / 2}
        y={bottom - height}
        {...{ width, height }}
        className={clsx(TONE_FILLS[tone], 'opacity-75')}
      />
      <IntervalMark x={x} y={y} interval={passRateInterval} cap={4} className="stroke-ink" />
      <foreignObject x={x - 6} y={bottom + 5} width={12} height={12}>
        <Icon className={clsx('size-3', text)} />
      </foreignObject>
      <text x={x} y={bottom + 30} textAnchor="middle">
        v{job.agentVersion.number}
      </text>
    </>
  )
}

/** Bars with no line between them, since the jobs may be of different agents and datasets. */
function Trend({ jobs }: { jobs: Job[] }) {
  const openJob = useOpenJob()
  return (
    <SlotPlot
      label="Pass rate of recent jobs"
      noun="job"
      height={164}
      margin={{ bottom: 34 }}
      axis={{ ticks: [0, 0.5, 1], format: formatShareTick }}
      slots={jobs}
      open={({ id }) => void openJob(id)}
      tooltip={(job) => (
        <>
          <p className="font-medium">{formatJobName(job)}</p>
          <StatusLabel {...getDisplay(job)} />
          <RateText {...job.summary} unscored={job.progress.unscored} />
        </>
      )}
    >
      {(area) => jobs.map((job, index) => <JobBar key={job.id} job={job} x={area.x(index)} area={area} />)}
    </SlotPlot>
  )
}

interface Props {
  /** Both are oldest first. */
  jobs: Job[]
  days: (PassRateData & { date: string; unscored: number })[]
}

export const OverviewCharts = ({ jobs, days }: Props) => (
  <div className="grid gap-4 lg:grid-cols-2">
    <Card title="Pass rate of recent jobs" aside="With 95% intervals, oldest first">
      <Trend jobs={jobs} />
      {jobs.some(({ needsFloor }) => needsFloor) && (
        <p className="text-xs text-muted">Grey: no lowest pass rate was set, so every run had to pass.</p>
      )}
    </Card>
    <Card title="Pass rate by day" aside={<ProjectLink page="analytics">Analytics</ProjectLink>}>
      <PassRateChart days={days} note={({ unscored }) => unscored > 0 && `${formatCount(unscored)} unscored`} />
    </Card>
  </div>
)
