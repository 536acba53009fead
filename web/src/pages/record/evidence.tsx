import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { JOB_NAME, jobName, VERSION_REF, VersionLink } from '../../ui/links.tsx'
import { Section } from '../../ui/page.tsx'
import { RecordState, STANCES } from '../../ui/record.tsx'
import { ReferenceLink } from '../../ui/reference.tsx'
import { Table } from '../../ui/table.tsx'
import { Facts, Time } from '../../ui/text.tsx'
import { Found } from './found.tsx'
import { Frame } from './frame.tsx'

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

export const Evidence = ({ id }: { id: string }) => (
  <Found read={usePageRead(EVIDENCE, { id })} type="Evidence">
    {({ job, observation, versions, ...evidence }) => (
      <Frame
        object={evidence}
        title={jobName(job)}
        about="A job, set against the versions that it pinned. It says nothing of any other."
        verdict={STANCES[evidence.stance]}
        sentence={evidence.reason}
        source={job.id}
      >
        <Facts
          rows={[
            [
              'Observation',
              <ReferenceLink
                key="observation"
                id={observation.id}
                kind="OBSERVATION"
                title={observation.statement}
                className="link"
              />,
            ],
            ['Job', <ReferenceLink key="job" id={job.id} kind="EVALUATION" title={jobName(job)} className="link" />],
            ['Measured', <Time key="at" at={evidence.at} />],
          ]}
        />
        <Section title="The versions that it pinned">
          <Table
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
      </Frame>
    )}
  </Found>
)
