import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { DECISION, DecisionNote } from '../../ui/decision.tsx'
import { AllEvidence, EVIDENCE } from '../../ui/evidence.tsx'
import { KNOWLEDGE } from '../../ui/knowledge.tsx'
import { VERSION_REF, VersionLink } from '../../ui/links.tsx'
import { Section } from '../../ui/page.tsx'
import { STATES } from '../../ui/record.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { Found } from './found.tsx'
import { Frame } from './frame.tsx'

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

export function Knowledge({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <Found read={usePageRead(READ, { id, after })} type="Knowledge">
      {({ decision, ...knowledge }) => (
        <Frame
          object={knowledge}
          title={`What is known of ${decision.version.artifact.name}`}
          about={
            <p>
              From the newest decision that has evidence, which chose{' '}
              <VersionLink version={decision.version} className="link" />.
            </p>
          }
          verdict={STATES[knowledge.state]}
          sentence={knowledge.outcome}
          source={decision.version.artifact.id}
        >
          <Section title="What was chosen, and why">
            <DecisionNote {...decision} />
          </Section>
          <Section title="Evidence">
            <AllEvidence evidence={knowledge.evidence} />
          </Section>
        </Frame>
      )}
    </Found>
  )
}
