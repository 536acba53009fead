import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { VERSION_REF, VersionCell } from '../links.tsx'
import type { Column } from '../table.tsx'
import { Dash, Time } from '../text.tsx'

export const JOB_PINS = graphql(
  `
    fragment JobPins on EvaluationJob {
      id
      createdAt
      completedAt
      agentVersion {
        ...VersionRef
      }
      promptVersion {
        ...VersionRef
      }
      datasetVersion {
        ...VersionRef
      }
    }
  `,
  [VERSION_REF],
)

/** The columns that every table of jobs has. */
export const JOB_COLUMNS = {
  agent: {
    title: 'Agent',
    fit: 'text',
    wide: true,
    cell: (job) => <VersionCell version={job.agentVersion} className="font-medium" />,
  },
  dataset: { title: 'Dataset', fit: 'text', cell: (job) => <VersionCell version={job.datasetVersion} /> },
  prompt: {
    title: 'Prompt',
    fit: 'text',
    optional: true,
    cell: ({ promptVersion }) => (promptVersion ? <VersionCell version={promptVersion} /> : <Dash meaning="None" />),
  },
  when: { title: 'When', fit: 'number', cell: (job) => <Time at={job.completedAt ?? job.createdAt} /> },
} satisfies Record<string, Column<FragmentOf<typeof JOB_PINS>>>
