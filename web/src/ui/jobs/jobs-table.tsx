import { formatDuration } from '@broks-forge/sdk/format'
import { JobLink } from '../navigation/links.tsx'
import { StatusLabel, Tag } from '../display/status.tsx'
import { DataTable } from '../display/table.tsx'
import { Dash } from '../display/text.tsx'
import { OutcomeBar, RateText } from './bars.tsx'
import { JOB_COLUMNS } from './job-columns.tsx'
import { getJobStatusDisplay, getErasureLabel, type JobRow } from './job-state.ts'

export const JobsTable = ({ jobs }: { jobs: JobRow[] }) => (
  <DataTable
    label="Evaluations"
    rows={jobs}
    keyOf={({ id }) => id}
    columns={[
      {
        title: 'Result',
        cell: (job) => (
          <div className="flex items-center gap-2">
            <JobLink id={job.id} className="row-link">
              <StatusLabel {...getJobStatusDisplay(job)} />
            </JobLink>
            {getErasureLabel(job) && <Tag>{getErasureLabel(job)}</Tag>}
          </div>
        ),
      },
      JOB_COLUMNS.agent,
      JOB_COLUMNS.dataset,
      JOB_COLUMNS.prompt,
      { title: 'Pass rate', cell: (job) => <RateText {...job.summary} unscored={job.progress.unscored} /> },
      {
        title: 'Runs',
        optional: true,
        cell: (job) => <OutcomeBar progress={job.progress} className="h-1.5 w-14 min-[90rem]:w-24" />,
      },
      {
        title: 'Latency',
        fit: 'number',
        optional: true,
        cell: ({ summary }) => (summary.latencyMs ? formatDuration(summary.latencyMs.p50) : <Dash />),
      },
      JOB_COLUMNS.when,
    ]}
  />
)
