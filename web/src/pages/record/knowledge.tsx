import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { DECISION, DecisionNote } from '../../ui/record/decision.tsx'
import { PagedEvidence, EVIDENCE } from '../../ui/record/evidence.tsx'
import { KNOWLEDGE } from '../../ui/record/knowledge.tsx'
import { VERSION_REF, VersionLink } from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { LoadedNode, RecordLayout, type RecordAddress } from './record-layout.tsx'

const READ = graphql(
  `
    query KnowledgeObject($id: ID!, $after: String) {
      node(id: $id) {
        __typename
        ... on Knowledge {
          ...Knowledge
          decision {
            ...DecisionNote
            version {
              ...VersionRef
            }
          }
          evidence(first: 20, after: $after) {
            ...EvidenceList
          }
        }
      }
    }
  `,
  [DECISION, EVIDENCE, KNOWLEDGE, VERSION_REF],
)

export const KnowledgePage = ({ id, after }: RecordAddress) => (
  <LoadedNode read={usePageQuery(READ, { id, after })} type="Knowledge">
    {({ decision, ...knowledge }) => (
      <RecordLayout
        object={knowledge}
        title={`What is known of ${decision.version.artifact.name}`}
        about={
          <p>
            From the newest decision that has evidence, which chose{' '}
            <VersionLink version={decision.version} className="link" />.
          </p>
        }
        verdict={STATE_LABELS[knowledge.state]}
        sentence={knowledge.outcome}
        source={decision.version.artifact.id}
      >
        <Section title="What was chosen, and why">
          <DecisionNote {...decision} />
        </Section>
        <Section title="Evidence">
          <PagedEvidence evidence={knowledge.evidence} />
        </Section>
      </RecordLayout>
    )}
  </LoadedNode>
)
