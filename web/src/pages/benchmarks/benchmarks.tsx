import { formatCount } from '@broks-forge/sdk/format'
import { Trophy, ListPlus } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { ProjectLink, useOpenPage } from '../../ui/navigation/links.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import { BenchmarkFields, readBenchmarkFields } from './benchmark-fields.tsx'
import { JobChecklist } from './job-checklist.tsx'
import { RunMatrix } from './run-matrix.tsx'
import { AXIS_LABELS, RANKING_OPTIONS } from './rankings.ts'

const CREATE = graphql(
  'mutation CreateBenchmark($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { id } }',
)

function CreateForm({ close }: { close(): void }) {
  const project = useProject()
  const openBenchmark = useOpenPage('benchmarks/$id')
  const idempotencyKey = useIdempotencyKey()
  async function create(values: FormValues) {
    const input = { project: project.id, ...readBenchmarkFields(values), jobIds: values.all('jobIds'), idempotencyKey }
    await openBenchmark((await mutate(CREATE, { input })).createBenchmark.id)
  }
  return (
    <ActionForm submit="Create" action={create} onCancel={close}>
      <BenchmarkFields />
      <JobChecklist />
    </ActionForm>
  )
}

const CreateFromJobs = () => (
  <Dialog
    wide
    title="Rank existing jobs"
    about="No agent is called. Jobs can be added and removed later."
    trigger={<Button icon={ListPlus}>From existing jobs</Button>}
  >
    {(close) => <CreateForm close={close} />}
  </Dialog>
)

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
  const { id: project, canEdit } = useProject()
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
                      <ProjectLink page="benchmarks/$id" id={id} className="row-link font-medium">
                        {name}
                      </ProjectLink>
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
              The <ProjectLink page="gallery">gallery</ProjectLink> has datasets and metrics to start from.
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
