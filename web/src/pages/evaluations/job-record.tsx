// A finished job's state, evidence and precedents in the engineering record.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { useState } from 'react'
import { graphql, type FragmentOf, type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Disclosure } from '../../ui/forms/fields.tsx'
import { getJobHeadline, type JobRow } from '../../ui/jobs/job-state.ts'
import {
  GraphLink,
  InvestigationLink,
  JOB_NAME,
  formatJobName,
  JobLink,
  RecordLink,
} from '../../ui/navigation/links.tsx'
import { QuietQueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { StatusLabel, Tag } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { Dash, RelativeTime } from '../../ui/display/text.tsx'

export const JOB_RECORD = graphql(
  'fragment JobRecord on EvaluationJob { state stateReason drop { headline } isTroubled observation { id } evidence { id } }',
)

const PRECEDENTS = graphql(
  `
    query Precedents($id: ID!, $after: String) {
      evaluationJob(id: $id) {
        precedents(first: 3, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            id
            cause
            hasSameCause
            sharedFailures
            job {
              ...JobName
              createdAt
            }
            resolution {
              job {
                id
              }
              changes {
                pin
                after
              }
              decisions(first: 1) {
                totalCount
                nodes {
                  id
                  headline
                  artifact {
                    name
                  }
                }
              }
            }
          }
        }
      }
    }
  `,
  [JOB_NAME],
)

type Precedent = NonNullable<ResultOf<typeof PRECEDENTS>['evaluationJob']>['precedents']['nodes'][number]

function Resolution({ resolution }: Precedent) {
  if (!resolution) return <StatusLabel tone="unknown" word="Not resolved" />
  const { job, decisions, changes } = resolution
  const [decision] = decisions.nodes
  return decision ? (
    <>
      <RecordLink id={decision.id} className="link relative">
        {decision.headline} of {decision.artifact.name}
      </RecordLink>
      {decisions.totalCount > 1 && `, and ${formatCount(decisions.totalCount - 1)} more`}
    </>
  ) : (
    <JobLink id={job.id} className="link relative">
      {changes.map(({ pin, after }) => after ?? `No ${pin.toLowerCase()}`).join(', ') || 'Running it again'}
    </JobLink>
  )
}

function Precedents({ id, isTroubled }: { id: string; isTroubled: boolean }) {
  const [after, setAfter] = useState<string>()
  const read = useApiQuery(PRECEDENTS, { id, after })
  return (
    <QuietQueryBoundary read={read}>
      {({ evaluationJob: job }) =>
        job &&
        job.precedents.totalCount > 0 && (
          <div className="px-4 py-2">
            <Disclosure
              title={`${pluralize(job.precedents.totalCount, 'precedent')}: earlier trouble with its agent, prompt or dataset`}
              open={isTroubled}
            >
              <PagedTable
                label="Precedents"
                list={job.precedents}
                after={after}
                onPage={setAfter}
                columns={[
                  {
                    title: 'Earlier job',
                    fit: 'text',
                    cell: (row) => (
                      <RecordLink id={row.id} className="row-link font-medium">
                        {formatJobName(row.job)}
                      </RecordLink>
                    ),
                  },
                  {
                    title: 'What went wrong',
                    fit: 'text',
                    cell: ({ cause, hasSameCause }) => (
                      <span className="space-x-1.5">
                        {hasSameCause && <Tag accent>Same</Tag>}
                        <span>{cause}</span>
                      </span>
                    ),
                  },
                  {
                    title: 'Failures in common',
                    fit: 'number',
                    optional: true,
                    cell: ({ sharedFailures }) =>
                      sharedFailures === null ? <Dash meaning="Not counted" /> : formatCount(sharedFailures),
                  },
                  { title: 'Resolved by', fit: 'text', cell: (row) => <Resolution {...row} /> },
                  {
                    title: 'When',
                    fit: 'number',
                    optional: true,
                    cell: (row) => <RelativeTime at={row.job.createdAt} />,
                  },
                ]}
              />
            </Disclosure>
          </div>
        )
      }
    </QuietQueryBoundary>
  )
}

export function JobRecord({ job }: { job: JobRow & FragmentOf<typeof JOB_RECORD> }) {
  const { id, state, stateReason, drop, observation, evidence } = job
  if (!observation || !evidence) return null
  const inBanner = [getJobHeadline(job), drop?.headline]
  const isSaid = [...inBanner, inBanner.join(' ')].includes(stateReason)
  return (
    <section aria-label="On record" className="card -mt-2 divide-y divide-line">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1 px-4 py-2">
        <p className="flex min-w-64 flex-1 items-start gap-3">
          <span className="shrink-0 text-muted">State on record</span> <RecordState state={state} />{' '}
          {!isSaid && <span className="wrap-anywhere">{stateReason}</span>}
        </p>
        <RecordLink id={observation.id}>Observation</RecordLink>
        <RecordLink id={evidence.id}>Evidence</RecordLink>
        <GraphLink id={id}>Graph</GraphLink>
        {state === 'HEALTHY' && <InvestigationLink id={id}>Investigation</InvestigationLink>}
      </div>
      <Precedents {...job} />
    </section>
  )
}
