import { FlaskConical } from 'lucide-react'
import { graphql, type Schema } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { FilterSelect, SearchBox } from '../../ui/filters.tsx'
import { isActive, JOB_ROW, STATUSES } from '../../ui/jobs/job-state.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { StartJob } from '../../ui/jobs/start-job.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { Code } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'

const EVALUATIONS = graphql(
  `
    query Evaluations($project: ID!, $status: JobStatus, $search: String, $after: String) {
      project(id: $project) {
        evaluationJobs(status: $status, search: $search, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...JobRow
          }
        }
      }
    }
  `,
  [JOB_ROW],
)

const FILTERS = {
  COMPLETED: 'Completed',
  ...Object.fromEntries(Object.entries(STATUSES).map(([status, { word }]) => [status, word])),
}

export function EvaluationsPage() {
  const [{ q, status, after }] = useUrlState()
  const variables = { project: useProject().id, status: status as Schema<'JobStatus'> | undefined, search: q, after }
  const read = usePageRead(EVALUATIONS, variables, {
    isLive: ({ project }) => project?.evaluationJobs.nodes.some(isActive) ?? false,
  })
  return (
    <Page
      title="Evaluations"
      about="Each job runs one agent version over one dataset version, and keeps every run."
      actions={
        <>
          <SearchBox label="Search evaluations" />
          <FilterSelect name="status" label="Any status" options={FILTERS} />
          <StartJob look="primary" />
        </>
      }
    >
      <Loaded read={read}>
        {({ project }) =>
          project?.evaluationJobs.totalCount ? (
            <>
              <JobsTable jobs={project.evaluationJobs.nodes} />
              <Pager list={project.evaluationJobs} />
            </>
          ) : (
            <Empty icon={FlaskConical} title={q || status ? 'No job matches' : 'No evaluation yet'}>
              {q || status ? (
                'Search by agent, version, dataset, prompt or model, or clear the filter to see more.'
              ) : (
                <>
                  Run an agent on a dataset, here or with <Code>forge eval</Code>, and the job appears in this list.
                </>
              )}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}
