import { formatCount } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import { Trophy } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { CreateFromJobs } from './create-from-jobs.tsx'
import { RunMatrix } from './run-matrix.tsx'
import { AXIS_LABELS, RANKING_OPTIONS } from './rankings.ts'

const BENCHMARKS = graphql(`
  query Benchmarks($project: ID!, $after: String) {
    project(id: $project) {
      benchmarks(after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
          description
          axis
          rankBy
          jobCount
          createdAt
          createdBy {
            name
          }
        }
      }
    }
  }
`)

export function BenchmarksPage() {
  const { id: project, params, canEdit } = useProject()
  const [{ after }] = useUrlState()
  const read = usePageQuery(BENCHMARKS, { project, after })
  return (
    <PageLayout
      title="Benchmarks"
      about="A benchmark ranks jobs that differ in one thing, such as the agent, the prompt or the model."
      actions={
        canEdit && (
          <>
            <CreateFromJobs />
            <RunMatrix />
          </>
        )
      }
    >
      <QueryBoundary read={read}>
        {({ project: found }) =>
          found?.benchmarks.totalCount ? (
            <PagedTable
              label="Benchmarks"
              list={found.benchmarks}
              columns={[
                {
                  title: 'Name',
                  fit: 'text',
                  cell: ({ id, name, description }) => (
                    <>
                      <Link
                        to="/p/$org/$project/benchmarks/$id"
                        params={{ ...params, id }}
                        className="row-link font-medium"
                      >
                        {name}
                      </Link>
                      <span className="ml-3 text-muted">{description}</span>
                    </>
                  ),
                },
                { title: 'Jobs differ in', cell: ({ axis }) => AXIS_LABELS[axis] },
                { title: 'Ranked by', cell: ({ rankBy }) => RANKING_OPTIONS[rankBy].title },
                { title: 'Jobs', fit: 'number', cell: ({ jobCount }) => formatCount(jobCount) },
                { title: 'By', optional: true, cell: ({ createdBy }) => createdBy.name },
                { title: 'Created', fit: 'number', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
              ]}
            />
          ) : (
            <EmptyState icon={Trophy} title="No benchmark yet">
              {canEdit
                ? 'Run a matrix of agents, prompts or models, or rank jobs that you have already run.'
                : 'A member of the project can make one.'}{' '}
              The{' '}
              <Link to="/p/$org/$project/gallery" params={params} className="link">
                gallery
              </Link>{' '}
              has datasets and metrics to start from.
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
