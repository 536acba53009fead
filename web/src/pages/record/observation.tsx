import { count, dollars, duration } from '@broks-forge/sdk/format'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { OutcomeBar, RateBar, RateText } from '../../ui/jobs/bars.tsx'
import { JOB_ROW, OUTCOMES } from '../../ui/jobs/job-state.ts'
import { jobName } from '../../ui/links.tsx'
import { Card } from '../../ui/page.tsx'
import { STATES } from '../../ui/record.tsx'
import { ReferenceLink } from '../../ui/reference.tsx'
import { StateLabel } from '../../ui/state.tsx'
import { Facts, Time } from '../../ui/text.tsx'
import { Found } from './found.tsx'
import { Frame } from './frame.tsx'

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

export const Observation = ({ id }: { id: string }) => (
  <Found read={usePageRead(OBSERVATION, { id })} type="Observation">
    {({ job, summary, ...observation }) => (
      <Frame
        object={observation}
        title={jobName(job)}
        about="The measured outcome of a job."
        verdict={STATES[observation.state]}
        sentence={observation.statement}
        source={job.id}
      >
        <div className="grid gap-4 md:grid-cols-2">
          <Card title="Pass rate" aside="With its 95% interval">
            <RateBar {...summary} />
            <RateText {...summary} />
          </Card>
          <Card title="Runs" aside={`${count(job.progress.finished)} of ${count(job.progress.planned)}`}>
            <OutcomeBar progress={job.progress} className="h-2" />
            <div className="flex flex-wrap gap-x-4">
              {Object.values(OUTCOMES).map(
                ({ key, tone }) =>
                  job.progress[key] > 0 && (
                    <StateLabel key={key} tone={tone} word={`${count(job.progress[key])} ${key}`} />
                  ),
              )}
            </div>
          </Card>
        </div>
        <Facts
          rows={[
            ['Why this state', job.stateReason],
            [
              'Latency',
              summary.latencyMs &&
                `${duration(summary.latencyMs.p50)} median, ${duration(summary.latencyMs.p95)} at p95`,
            ],
            ['Cost', summary.costUsd === null ? 'Not reported' : dollars(summary.costUsd)],
            ['Measured', <Time key="at" at={observation.at} />],
            ['Job', <ReferenceLink key="job" id={job.id} kind="EVALUATION" title={jobName(job)} className="link" />],
            [
              'As evidence',
              job.evidence && (
                <ReferenceLink
                  key="evidence"
                  id={job.evidence.id}
                  kind="EVIDENCE"
                  title="What it says of the versions that it pinned"
                  className="link"
                />
              ),
            ],
          ]}
        />
      </Frame>
    )}
  </Found>
)
