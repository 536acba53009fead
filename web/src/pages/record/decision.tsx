import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { AllEvidence, EVIDENCE } from '../../ui/evidence.tsx'
import { JOB_NAME, jobName, JobLink, RecordLink, VERSION_REF, VersionLink } from '../../ui/links.tsx'
import { Section } from '../../ui/page.tsx'
import { Rationale, STATES } from '../../ui/record.tsx'
import { Facts, Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { VersionDiff } from '../../ui/version-diff.tsx'
import { Found } from './found.tsx'
import { Frame } from './frame.tsx'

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

export function Decision({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <Found read={usePageRead(DECISION, { id, after })} type="Decision">
      {({ version, replaced, replacedBy, baseline, ...decision }) => (
        <Frame
          object={decision}
          title={`${version.artifact.name}: ${decision.headline}`}
          about={
            <>
              By {decision.actor.name}, <Time at={decision.at} />
            </>
          }
          verdict={STATES[version.state]}
          sentence={`That is the state of v${version.number} today. ${version.stateReason}`}
          source={version.artifact.id}
        >
          <Section
            title="Why"
            aside={decision.rationaleSource === 'NOTES' && <span className="text-muted">From the version's notes</span>}
          >
            <Rationale text={decision.rationale} />
          </Section>
          <Facts
            rows={[
              ['Version', <VersionLink key="version" version={version} className="link" />],
              ['In place of', replaced && <VersionLink key="replaced" version={replaced} className="link" />],
              [
                'Baseline',
                baseline && (
                  <JobLink key="baseline" id={baseline.id}>
                    {jobName(baseline)}
                  </JobLink>
                ),
              ],
              [
                'Replaced by',
                replacedBy ? (
                  <RecordLink key="next" id={replacedBy.id}>
                    {replacedBy.headline}
                  </RecordLink>
                ) : (
                  'Nothing. It still stands.'
                ),
              ],
            ]}
          />
          <Section title="Evidence">
            <AllEvidence evidence={decision.evidence} />
          </Section>
          {replaced && (
            <Section title="What changed">
              <VersionDiff from={replaced.id} to={version.id} />
            </Section>
          )}
        </Frame>
      )}
    </Found>
  )
}
