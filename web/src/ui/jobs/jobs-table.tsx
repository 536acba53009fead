import { duration } from '../format.ts'
import { JobLink, VersionLink } from '../links.tsx'
import { StateLabel } from '../state.tsx'
import { Table } from '../table.tsx'
import { Dash, Time } from '../text.tsx'
import { OutcomeBar, RateText } from './bars.tsx'
import { stateOf, type JobRow } from './job-state.ts'

export const JobsTable = ({ jobs }: { jobs: JobRow[] }) => (
  <Table
    label="Evaluations"
    rows={jobs}
    keyOf={({ id }) => id}
    columns={[
      {
        title: 'Result',
        cell: (job) => (
          <JobLink id={job.id} className="row-link">
            <StateLabel {...stateOf(job)} />
          </JobLink>
        ),
      },
      {
        title: 'Agent',
        fit: 'text',
        wide: true,
        cell: (job) => <VersionLink version={job.agentVersion} className="font-medium" />,
      },
      { title: 'Dataset', fit: 'text', cell: (job) => <VersionLink version={job.datasetVersion} /> },
      {
        title: 'Prompt',
        fit: 'text',
        optional: true,
        cell: ({ promptVersion }) =>
          promptVersion ? <VersionLink version={promptVersion} /> : <Dash meaning="None" />,
      },
      { title: 'Pass rate', cell: (job) => <RateText {...job.summary} unscored={job.progress.unscored} /> },
      { title: 'Runs', optional: true, cell: (job) => <OutcomeBar progress={job.progress} className="h-1.5 w-28" /> },
      {
        title: 'Latency',
        fit: 'number',
        optional: true,
        cell: ({ summary }) => (summary.latencyMs ? duration(summary.latencyMs.p50) : <Dash />),
      },
      { title: 'When', fit: 'number', cell: (job) => <Time at={job.completedAt ?? job.createdAt} /> },
    ]}
  />
)
