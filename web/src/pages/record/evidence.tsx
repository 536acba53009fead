import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { JOB_NAME, formatJobName, VERSION_REF, VersionLink } from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { RecordState, STANCE_LABELS } from '../../ui/record/labels.tsx'
import { ReferenceLink } from '../../ui/record/reference.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { DescriptionList, RelativeTime } from '../../ui/display/text.tsx'
import { JobReference, LoadedNode, RecordLayout } from './record-layout.tsx'

const EVIDENCE = graphql(
  `
    query Evidence($id: ID!) {
      node(id: $id) {
        __typename
        ... on Evidence {
          id
          stance
          reason
          confidence
          at
          job {
            ...JobName
          }
          observation {
            id
            statement
          }
          versions {
            ...VersionRef
            state
            stateReason
          }
        }
      }
    }
  `,
  [JOB_NAME, VERSION_REF],
)

export const EvidencePage = ({ id }: { id: string }) => (
  <LoadedNode read={usePageQuery(EVIDENCE, { id })} type="Evidence">
    {({ job, observation, versions, ...evidence }) => (
      <RecordLayout
        object={evidence}
        title={formatJobName(job)}
        about="A job, set against the versions that it pinned. It says nothing of any other."
        verdict={STANCE_LABELS[evidence.stance]}
        sentence={evidence.reason}
        source={job.id}
      >
        <DescriptionList
          rows={[
            [
              'Observation',
              <ReferenceLink id={observation.id} kind="OBSERVATION" title={observation.statement} className="link" />,
            ],
            ['Job', <JobReference job={job} />],
            ['Measured', <RelativeTime at={evidence.at} />],
          ]}
        />
        <Section title="The versions that it pinned">
          <DataTable
            label="Versions"
            rows={versions}
            keyOf={(version) => version.id}
            columns={[
              {
                title: 'Version',
                cell: (version) => <VersionLink version={version} className="block max-w-64 truncate font-medium" />,
              },
              { title: 'State now', cell: ({ state }) => <RecordState state={state} /> },
              { title: 'Why', fit: 'text', cell: ({ stateReason }) => <span title={stateReason}>{stateReason}</span> },
            ]}
          />
        </Section>
      </RecordLayout>
    )}
  </LoadedNode>
)
