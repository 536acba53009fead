import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { VERSION_REF, VersionCell } from '../navigation/links.tsx'
import type { TableColumn } from '../display/table.tsx'
import { Dash, RelativeTime } from '../display/text.tsx'
import { Tag } from '../display/status.tsx'

export const JOB_PINS = graphql(
  `
    fragment JobPins on EvaluationJob {
      id
      createdAt
      completedAt
      part {
        description
      }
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
  dataset: {
    title: 'Dataset',
    fit: 'text',
    cell: ({ datasetVersion, part }) =>
      part ? (
        <div className="flex items-center gap-1.5" title={part.description}>
          <VersionCell version={datasetVersion} className="min-w-0" /> <Tag>Part</Tag>
        </div>
      ) : (
        <VersionCell version={datasetVersion} />
      ),
  },
  prompt: {
    title: 'Prompt',
    fit: 'text',
    optional: true,
    cell: ({ promptVersion }) => (promptVersion ? <VersionCell version={promptVersion} /> : <Dash meaning="None" />),
  },
  when: { title: 'When', fit: 'number', cell: (job) => <RelativeTime at={job.completedAt ?? job.createdAt} /> },
} satisfies Record<string, TableColumn<FragmentOf<typeof JOB_PINS>>>
