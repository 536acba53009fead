import { FlaskConical, Plus } from 'lucide-react'
import { graphql, type Schema } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { FilterSelect, SearchBox } from '../../ui/controls/filters.tsx'
import { isPendingOrRunning, JOB_ROW, JOB_STATUS_LABELS } from '../../ui/jobs/job-state.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { ProjectLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Code } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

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
  ...Object.fromEntries(Object.entries(JOB_STATUS_LABELS).map(([status, { word }]) => [status, word])),
}

export function EvaluationsPage() {
  const [{ q, status, after }] = useUrlState()
  const { id, canEdit } = useProject()
  const variables = { project: id, status: status as Schema<'JobStatus'> | undefined, search: q, after }
  const read = usePageQuery(EVALUATIONS, variables, {
    isLive: ({ project }) => project?.evaluationJobs.nodes.some(isPendingOrRunning) ?? false,
  })
  return (
    <PageLayout
      title="Jobs"
      about="Each job runs one agent version over one dataset version, and keeps every run."
      actions={
        <>
          <SearchBox label="Search evaluations" />
          <FilterSelect name="status" label="Any status" options={FILTERS} />
          {canEdit && (
            <ProjectLink page="gallery" className={buttonClass('primary')}>
              <Plus /> New evaluation
            </ProjectLink>
          )}
        </>
      }
    >
      <QueryBoundary read={read}>
        {({ project }) =>
          project?.evaluationJobs.totalCount ? (
            <>
              <JobsTable jobs={project.evaluationJobs.nodes} />
              <Pager list={project.evaluationJobs} />
            </>
          ) : (
            <EmptyState icon={FlaskConical} title={q || status ? 'No job matches' : 'No evaluation yet'}>
              {q || status ? (
                'Search by agent, version, dataset, prompt or model, or clear the filter to see more.'
              ) : (
                <>
                  Run an agent on a dataset, here or with <Code>forge eval</Code>, and the job appears in this list.
                </>
              )}
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
