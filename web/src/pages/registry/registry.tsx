import { Archive } from 'lucide-react'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { FilterSelect, SearchBox } from '../../ui/controls/filters.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { useProviders } from '../../ui/forms/agent/provider-select.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { ReferenceLink } from '../../ui/record/reference.tsx'
import { PagedTable, type TableColumn } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import {
  formatProjectPlace,
  PROJECT,
  useProject,
  useWorkspace,
  type WorkspaceProject,
} from '../../ui/navigation/workspace.ts'

const REGISTRY = graphql(
  `
    query Registry(
      $text: String
      $kinds: [RegistryKind!]
      $project: ID
      $provider: ID
      $tag: String
      $sort: RegistrySort
      $after: String
    ) {
      registry(
        text: $text
        kinds: $kinds
        project: $project
        provider: $provider
        tag: $tag
        sort: $sort
        after: $after
      ) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          kind
          title
          state
          detail
          at
          project {
            ...WorkspaceProject
          }
        }
      }
    }
  `,
  [PROJECT],
)

type Row = ResultOf<typeof REGISTRY>['registry']['nodes'][number]

function ProjectName(project: WorkspaceProject) {
  const { projects } = useWorkspace()
  return (
    <div className="max-w-40 py-1 *:truncate">
      <div title={project.name}>{project.name}</div>
      <div className="text-xs text-muted">{formatProjectPlace(project, projects)}</div>
    </div>
  )
}

const PROJECT_COLUMN: TableColumn<Row> = {
  title: 'Project',
  cell: ({ project }) => <ProjectName {...project} />,
}

const KINDS: Record<Schema<'RegistryKind'>, string> = {
  AGENT: 'Agents',
  PROMPT: 'Prompts',
  DATASET: 'Datasets',
  PROFILE: 'Profiles',
  DECISION: 'Decisions',
  CLAIM: 'Claims',
  KNOWLEDGE: 'Knowledge',
  OBSERVATION: 'Observations',
  EVIDENCE: 'Evidence',
  PRECEDENT: 'Precedents',
}

function Filters() {
  const providers = useProviders() ?? []
  return (
    <div className="flex flex-wrap gap-2">
      <SearchBox label="Search the registry" />
      <FilterSelect name="kind" label="Any kind" options={KINDS} />
      <FilterSelect name="scope" label="This project" options={{ all: 'All projects' }} />
      {providers.length > 0 && (
        <FilterSelect
          name="provider"
          label="Any provider"
          options={Object.fromEntries(providers.map(({ id, name }) => [id, name]))}
        />
      )}
      <SearchBox name="tag" label="Tag" className="w-32" />
      <div className="xl:ml-auto">
        <FilterSelect name="sort" label="Newest first" options={{ OLDEST: 'Oldest first', NAME: 'By name' }} />
      </div>
    </div>
  )
}

export function RegistryPage() {
  const { id } = useProject()
  const [{ q, kind, scope, provider, tag, sort = 'NEWEST', after }] = useUrlState()
  const isEverywhere = scope === 'all'
  const read = usePageQuery(REGISTRY, {
    text: q,
    kinds: kind ? [kind as Schema<'RegistryKind'>] : undefined,
    project: isEverywhere ? undefined : id,
    provider,
    tag,
    sort: sort as Schema<'RegistrySort'>,
    after,
  })
  const isFiltered = Boolean(q || kind || provider || tag)
  return (
    <PageLayout
      title="Registry"
      about="Every artifact, and everything that Forge derives from their versions and jobs."
    >
      <Filters />
      {(!kind || kind === 'PRECEDENT') && (
        <p className="text-muted">
          {kind
            ? 'Each troubled job is listed once, as a precedent of the next job like it. A job’s own page has all of its precedents.'
            : 'Precedents are listed apart: choose them as the kind.'}
        </p>
      )}
      <QueryBoundary read={read}>
        {({ registry }) =>
          registry.totalCount === 0 ? (
            <EmptyState icon={Archive} title={isFiltered ? 'Nothing matches' : 'Nothing is on record yet'}>
              {isFiltered
                ? 'Clear a filter to see more. A tag must be given whole.'
                : 'Add an agent, a prompt or a dataset, and it appears here.'}
            </EmptyState>
          ) : (
            <PagedTable<Row>
              label="Registry"
              list={registry}
              columns={[
                {
                  title: 'Name',
                  fit: 'text',
                  cell: (row) => <ReferenceLink {...row} state={null} className="row-link font-medium" />,
                },
                { title: 'Kind', cell: (row) => <span className="text-muted">{humanizeName(row.kind)}</span> },
                { title: 'State', cell: ({ state }) => <RecordState state={state} /> },
                {
                  title: 'Description or reason',
                  fit: 'text',
                  optional: true,
                  cell: ({ detail }) => <span className="text-muted">{detail}</span>,
                },
                ...(isEverywhere ? [PROJECT_COLUMN] : []),
                { title: 'When', fit: 'number', cell: ({ at }) => <RelativeTime at={at} /> },
              ]}
            />
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
