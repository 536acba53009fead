import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { AllEvidence, EVIDENCE } from '../../ui/evidence.tsx'
import { Paired, PAIRED } from '../../ui/jobs/paired.tsx'
import { VERSION_REF, VersionLink } from '../../ui/links.tsx'
import { Section } from '../../ui/page.tsx'
import { RecordState, STANDINGS } from '../../ui/record.tsx'
import { Facts } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { Found } from './found.tsx'
import { Frame } from './frame.tsx'

const CLAIM = graphql(
  `
    query Claim($id: ID!, $after: String) {
      node(id: $id) {
        __typename
        ... on Claim {
          id
          statement
          standing
          state
          basis
          confidence
          version {
            ...VersionRef
          }
          replaced {
            ...VersionRef
          }
          comparison {
            ...Paired
          }
          evidence(first: 20, after: $after) {
            ...EvidenceList
          }
        }
      }
    }
  `,
  [EVIDENCE, PAIRED, VERSION_REF],
)

export function Claim({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <Found read={usePageRead(CLAIM, { id, after })} type="Claim">
      {({ version, replaced, comparison, ...claim }) => (
        <Frame
          object={claim}
          title={`What ${version.artifact.name} achieves`}
          about="It is about the active version, and changes when another is promoted."
          verdict={STANDINGS[claim.standing]}
          sentence={claim.statement}
          source={version.artifact.id}
        >
          <Facts
            rows={[
              ['Active version', <VersionLink key="version" version={version} className="link" />],
              ['State', <RecordState key="state" state={claim.state} />],
              ['In place of', replaced && <VersionLink key="replaced" version={replaced} className="link" />],
            ]}
          />
          {replaced && (
            <Section title={`Against v${replaced.number}, which it replaced`}>
              {comparison ? (
                <Paired {...comparison} />
              ) : (
                <p className="text-muted">Run both on one dataset, and they are compared here.</p>
              )}
            </Section>
          )}
          <Section title="The jobs that decide it">
            <AllEvidence evidence={claim.evidence} />
          </Section>
        </Frame>
      )}
    </Found>
  )
}
