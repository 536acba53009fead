import { count } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import { Trophy } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { PagedTable } from '../../ui/table.tsx'
import { Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { GroupJobs } from './group-jobs.tsx'
import { RunMatrix } from './run-matrix.tsx'
import { AXES, RANKINGS } from './terms.ts'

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
  const read = usePageRead(BENCHMARKS, { project, after })
  return (
    <Page
      title="Benchmarks"
      about="A benchmark ranks jobs that differ in one thing, such as the agent, the prompt or the model."
      actions={
        canEdit && (
          <>
            <GroupJobs />
            <RunMatrix />
          </>
        )
      }
    >
      <Loaded read={read}>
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
                { title: 'Jobs differ in', cell: ({ axis }) => AXES[axis] },
                { title: 'Ranked by', cell: ({ rankBy }) => RANKINGS[rankBy].title },
                { title: 'Jobs', fit: 'number', cell: ({ jobCount }) => count(jobCount) },
                { title: 'By', optional: true, cell: ({ createdBy }) => createdBy.name },
                { title: 'Created', fit: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
              ]}
            />
          ) : (
            <Empty icon={Trophy} title="No benchmark yet">
              {canEdit
                ? 'Run a matrix of agents, prompts or models, or rank jobs that you have already run.'
                : 'A member of the project can make one.'}{' '}
              The{' '}
              <Link to="/p/$org/$project/gallery" params={params} className="link">
                gallery
              </Link>{' '}
              has datasets and metrics to start from.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}
