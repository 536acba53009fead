import { pluralize } from '@broks-forge/sdk/format'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { DECISION, DecisionNote } from '../../ui/record/decision.tsx'
import { CompareLink, JOB_NAME, JobLink, formatJobName } from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Provenance } from '../../ui/record/provenance.tsx'
import { DescriptionList } from '../../ui/display/text.tsx'
import { CHANGE, ExplainedChanges } from '../../ui/record/changes.tsx'
import { JobReference, LoadedNode, RecordLayout, type RecordAddress } from './record-layout.tsx'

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

export const PrecedentPage = ({ id, after }: RecordAddress) => (
  <LoadedNode read={usePageQuery(PRECEDENT, { id, after })} type="Precedent">
    {({ job, subject, resolution, cause, sharedFailures, ...precedent }) => (
      <RecordLayout
        object={precedent}
        title={formatJobName(job)}
        about={`Earlier trouble that bears on ${formatJobName(subject)}.`}
        verdict={resolution ? { tone: 'good', word: 'Resolved' } : { tone: 'warn', word: 'Not resolved' }}
        sentence={
          resolution ? (
            <>
              The trouble was gone in <JobLink id={resolution.job.id}>a job of {formatJobName(resolution.job)}</JobLink>
              .
            </>
          ) : (
            'No later job of its agent on its dataset has been free of trouble.'
          )
        }
        source={subject.id}
      >
        <DescriptionList
          rows={[
            ['Earlier job', <JobReference job={job} />],
            ['Its trouble', job.stateReason],
            [
              'Its cause',
              cause && `${cause} (${precedent.hasSameCause ? 'the same as' : 'not that of'} the later job)`,
            ],
            ['Bears on', <JobReference job={subject} />],
            [
              'In common',
              [
                ...precedent.shares.map((name) => `the ${name.toLowerCase()}`),
                ...(sharedFailures ? [pluralize(sharedFailures, 'failing item')] : []),
              ].join(', '),
            ],
          ]}
        />
        {resolution && (
          <>
            <Section title="What resolved it" aside={<Provenance basis={resolution.basis} />}>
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
              <ExplainedChanges changes={resolution.changes} />
            </Section>
          </>
        )}
      </RecordLayout>
    )}
  </LoadedNode>
)
