import { formatCount, formatDollars, formatDuration } from '@broks-forge/sdk/format'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { OutcomeBar, RateBar, RateText } from '../../ui/jobs/bars.tsx'
import { JOB_ROW, OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { formatJobName } from '../../ui/navigation/links.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { ReferenceLink } from '../../ui/record/reference.tsx'
import { StatusLabel } from '../../ui/display/status.tsx'
import { DescriptionList, RelativeTime } from '../../ui/display/text.tsx'
import { JobReference, LoadedNode, RecordLayout } from './record-layout.tsx'

const OBSERVATION = graphql(
  `
    query Observation($id: ID!) {
      node(id: $id) {
        __typename
        ... on Observation {
          id
          statement
          state
          basis
          confidence
          at
          summary {
            unscored
            passRate
            passRateInterval {
              low
              high
            }
            latencyMs {
              p50
              p95
            }
            costUsd
          }
          job {
            ...JobRow
            stateReason
            evidence {
              id
            }
          }
        }
      }
    }
  `,
  [JOB_ROW],
)

export const ObservationPage = ({ id }: { id: string }) => (
  <LoadedNode read={usePageQuery(OBSERVATION, { id })} type="Observation">
    {({ job, summary, ...observation }) => (
      <RecordLayout
        object={observation}
        title={formatJobName(job)}
        about="The measured outcome of a job."
        verdict={STATE_LABELS[observation.state]}
        sentence={observation.statement}
        source={job.id}
      >
        <div className="grid gap-4 md:grid-cols-2">
          <Card title="Pass rate" aside="With its 95% interval">
            <RateBar {...summary} />
            <RateText {...summary} />
          </Card>
          <Card title="Runs" aside={`${formatCount(job.progress.finished)} of ${formatCount(job.progress.planned)}`}>
            <OutcomeBar progress={job.progress} className="h-2" />
            <div className="flex flex-wrap gap-x-4">
              {Object.values(OUTCOME_LABELS).map(
                ({ key, tone }) =>
                  job.progress[key] > 0 && (
                    <StatusLabel key={key} tone={tone} word={`${formatCount(job.progress[key])} ${key}`} />
                  ),
              )}
            </div>
          </Card>
        </div>
        <DescriptionList
          rows={[
            ['Why this state', job.stateReason],
            [
              'Latency',
              summary.latencyMs &&
                `${formatDuration(summary.latencyMs.p50)} median, ${formatDuration(summary.latencyMs.p95)} at p95`,
            ],
            ['Cost', summary.costUsd === null ? 'Not reported' : formatDollars(summary.costUsd)],
            ['Measured', <RelativeTime at={observation.at} />],
            ['Job', <JobReference job={job} />],
            [
              'As evidence',
              job.evidence && (
                <ReferenceLink
                  id={job.evidence.id}
                  kind="EVIDENCE"
                  title="What it says of the versions that it pinned"
                  className="link"
                />
              ),
            ],
          ]}
        />
      </RecordLayout>
    )}
  </LoadedNode>
)
