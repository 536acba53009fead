import { plural } from '@broks-forge/sdk/format'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { DECISION, DecisionNote } from '../../ui/decision.tsx'
import { CompareLink, JOB_NAME, JobLink, jobName } from '../../ui/links.tsx'
import { Section } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { Grounds } from '../../ui/record.tsx'
import { ReferenceLink } from '../../ui/reference.tsx'
import { Facts } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { CHANGE, Changes } from './changes.tsx'
import { Found } from './found.tsx'
import { Frame } from './frame.tsx'

const PRECEDENT = graphql(
  `
    query Precedent($id: ID!, $after: String) {
      node(id: $id) {
        __typename
        ... on Precedent {
          id
          shares
          cause
          hasSameCause
          sharedFailures
          job {
            ...JobName
            state
            stateReason
          }
          subject {
            ...JobName
            state
          }
          resolution {
            basis
            job {
              ...JobName
            }
            changes {
              ...ExplainedChange
            }
            decisions(first: 20, after: $after) {
              totalCount
              pageInfo {
                hasNextPage
                endCursor
              }
              nodes {
                ...DecisionNote
              }
            }
          }
        }
      }
    }
  `,
  [CHANGE, DECISION, JOB_NAME],
)

export function Precedent({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <Found read={usePageRead(PRECEDENT, { id, after })} type="Precedent">
      {({ job, subject, resolution, cause, sharedFailures, ...precedent }) => (
        <Frame
          object={precedent}
          title={jobName(job)}
          about={`Earlier trouble that bears on ${jobName(subject)}.`}
          verdict={resolution ? { tone: 'good', word: 'Resolved' } : { tone: 'warn', word: 'Not resolved' }}
          sentence={
            resolution ? (
              <>
                The trouble was gone in <JobLink id={resolution.job.id}>a job of {jobName(resolution.job)}</JobLink>.
              </>
            ) : (
              'No later job of its agent on its dataset has been free of trouble.'
            )
          }
          source={subject.id}
        >
          <Facts
            rows={[
              [
                'Earlier job',
                <ReferenceLink key="job" {...job} kind="EVALUATION" title={jobName(job)} className="link" />,
              ],
              ['Its trouble', job.stateReason],
              [
                'Its cause',
                cause && `${cause} (${precedent.hasSameCause ? 'the same as' : 'not that of'} the later job)`,
              ],
              [
                'Bears on',
                <ReferenceLink
                  key="subject"
                  {...subject}
                  kind="EVALUATION"
                  title={jobName(subject)}
                  className="link"
                />,
              ],
              [
                'In common',
                [
                  ...precedent.shares.map((name) => `the ${name.toLowerCase()}`),
                  ...(sharedFailures ? [plural(sharedFailures, 'failing item')] : []),
                ].join(', '),
              ],
            ]}
          />
          {resolution && (
            <>
              <Section title="What resolved it" aside={<Grounds {...resolution} />}>
                {resolution.decisions.totalCount === 0 && (
                  <p className="text-muted">No decision was made between the two jobs.</p>
                )}
                {resolution.decisions.nodes.map((decision) => (
                  <div key={decision.id} className="card p-4">
                    <DecisionNote {...decision} />
                  </div>
                ))}
                <Pager list={resolution.decisions} />
              </Section>
              <Section
                title="What changed by then"
                aside={
                  <CompareLink id={resolution.job.id} against={job.id}>
                    Compare the two jobs
                  </CompareLink>
                }
              >
                <Changes changes={resolution.changes} />
              </Section>
            </>
          )}
        </Frame>
      )}
    </Found>
  )
}
