import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { PagedEvidence, EVIDENCE } from '../../ui/record/evidence.tsx'
import { JOB_NAME, formatJobName, JobLink, RecordLink, VERSION_REF, VersionLink } from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { Rationale, STATE_LABELS } from '../../ui/record/labels.tsx'
import { DescriptionList, RelativeTime } from '../../ui/display/text.tsx'
import { VersionDiffView } from '../../ui/artifacts/version-diff.tsx'
import { LoadedNode, RecordLayout, type RecordAddress } from './record-layout.tsx'

const DECISION = graphql(
  `
    query Decision($id: ID!, $after: String) {
      node(id: $id) {
        __typename
        ... on Decision {
          id
          headline
          at
          rationale
          rationaleSource
          isCreation
          actor {
            name
          }
          version {
            ...VersionRef
            state
            stateReason
          }
          replaced {
            ...VersionRef
          }
          replacedBy {
            id
            headline
          }
          baseline {
            ...JobName
          }
          evidence(first: 20, after: $after) {
            ...EvidenceList
          }
        }
      }
    }
  `,
  [EVIDENCE, JOB_NAME, VERSION_REF],
)

export const DecisionPage = ({ id, after }: RecordAddress) => (
  <LoadedNode read={usePageQuery(DECISION, { id, after })} type="Decision">
    {({ version, replaced, replacedBy, baseline, ...decision }) => (
      <RecordLayout
        object={decision}
        title={`${version.artifact.name}: ${decision.headline}`}
        about={
          <>
            By {decision.actor.name}, <RelativeTime at={decision.at} />
          </>
        }
        verdict={STATE_LABELS[version.state]}
        sentence={`That is the state of v${version.number} today. ${version.stateReason}`}
        source={version.artifact.id}
      >
        <Section
          title="Why"
          aside={decision.rationaleSource === 'NOTES' && <span className="text-muted">From the version's notes</span>}
        >
          <Rationale text={decision.rationale} isCreation={decision.isCreation} />
        </Section>
        <DescriptionList
          rows={[
            ['Version', <VersionLink version={version} className="link" />],
            ['In place of', replaced && <VersionLink version={replaced} className="link" />],
            ['Baseline', baseline && <JobLink id={baseline.id}>{formatJobName(baseline)}</JobLink>],
            [
              'Replaced by',
              replacedBy ? (
                <RecordLink id={replacedBy.id}>{replacedBy.headline}</RecordLink>
              ) : (
                'Nothing. It still stands.'
              ),
            ],
          ]}
        />
        <Section title="Evidence">
          <PagedEvidence evidence={decision.evidence} />
        </Section>
        {replaced && (
          <Section title="What changed">
            <VersionDiffView from={replaced.id} to={version.id} />
          </Section>
        )}
      </RecordLayout>
    )}
  </LoadedNode>
)
