import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { PagedEvidence, EVIDENCE } from '../../ui/record/evidence.tsx'
import { ComparisonBanner, COMPARISON_BANNER } from '../../ui/jobs/comparison-banner.tsx'
import { VERSION_REF, VersionLink } from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { RecordState, STANDING_LABELS } from '../../ui/record/labels.tsx'
import { DescriptionList } from '../../ui/display/text.tsx'
import { LoadedNode, RecordLayout, type RecordAddress } from './record-layout.tsx'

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
  [EVIDENCE, COMPARISON_BANNER, VERSION_REF],
)

export const ClaimPage = ({ id, after }: RecordAddress) => (
  <LoadedNode read={usePageQuery(CLAIM, { id, after })} type="Claim">
    {({ version, replaced, comparison, ...claim }) => (
      <RecordLayout
        object={claim}
        title={`What ${version.artifact.name} achieves`}
        about="It is about the active version, and changes when another is promoted."
        verdict={STANDING_LABELS[claim.standing]}
        sentence={claim.statement}
        source={version.artifact.id}
      >
        <DescriptionList
          rows={[
            ['Active version', <VersionLink version={version} className="link" />],
            ['State', <RecordState state={claim.state} />],
            ['In place of', replaced && <VersionLink version={replaced} className="link" />],
          ]}
        />
        {replaced && (
          <Section title={`Against v${replaced.number}, which it replaced`}>
            {comparison ? (
              <ComparisonBanner {...comparison} />
            ) : (
              <p className="text-muted">Run both on one dataset, and they are compared here.</p>
            )}
          </Section>
        )}
        <Section title="The jobs that decide it">
          <PagedEvidence evidence={claim.evidence} />
        </Section>
      </RecordLayout>
    )}
  </LoadedNode>
)
