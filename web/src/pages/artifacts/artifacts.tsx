import { pluralize } from '@broks-forge/sdk/format'
import { useParams } from '@tanstack/react-router'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { FilterSelect, SearchBox } from '../../ui/controls/filters.tsx'
import { isArtifactKindKey, ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { ArtifactLink, VersionName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, NotFound, PageLayout } from '../../ui/layout/page.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { formatCommand } from '../../ui/display/format.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { NewArtifact } from './new-artifact.tsx'
import { formatMetricLabel } from '../../api/metric-names.ts'

const ROW = graphql(`
  fragment ArtifactRow on Artifact {
    id
    distinctName
    description
    tags
    status
    state
    updatedAt
    versionCount
  }
`)

const ARTIFACTS = graphql(
  `
    query Artifacts(
      $project: ID!
      $search: String
      $status: ArtifactStatus
      $after: String
      $agents: Boolean = false
      $prompts: Boolean = false
      $datasets: Boolean = false
      $profiles: Boolean = false
    ) {
      project(id: $project) {
        agents(search: $search, status: $status, after: $after) @include(if: $agents) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ArtifactRow
            activeVersion {
              number
              label
              url
              module
              command
              codeHash
              model
              provider {
                name
              }
            }
          }
        }
        prompts(search: $search, status: $status, after: $after) @include(if: $prompts) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ArtifactRow
            activeVersion {
              number
              variables
            }
          }
        }
        datasets(search: $search, status: $status, after: $after) @include(if: $datasets) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ArtifactRow
            activeVersion {
              number
              itemCount
            }
          }
        }
        profiles(search: $search, status: $status, after: $after) @include(if: $profiles) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ArtifactRow
            activeVersion {
              number
              metrics {
                label
              }
            }
          }
        }
      }
    }
  `,
  [ROW],
)

type Row = NonNullable<NonNullable<ResultOf<typeof ARTIFACTS>['project']>[ArtifactKindKey]>['nodes'][number]

const CONTENT_TITLES = { agents: 'URL, model or code', prompts: 'Variables', datasets: 'Size', profiles: 'Metrics' }

function summarizeContent({ activeVersion: version }: Row) {
  if ('codeHash' in version && version.codeHash)
    return version.command ? formatCommand(version.command) : (version.module ?? 'A function given to the SDK')
  if ('url' in version) return version.url ?? [version.provider?.name, version.model].filter(Boolean).join(' · ')
  if ('variables' in version) return version.variables.join(', ')
  return 'itemCount' in version
    ? pluralize(version.itemCount, 'item')
    : version.metrics.map(({ label }) => formatMetricLabel(label)).join(', ')
}

function List({ kind }: { kind: ArtifactKindKey }) {
  const project = useProject()
  const [{ q, status, after }] = useUrlState()
  const { title, noun, about, Icon } = ARTIFACT_KIND_INFO[kind]
  const read = usePageQuery(ARTIFACTS, {
    project: project.id,
    search: q,
    status: status as Schema<'ArtifactStatus'> | undefined,
    after,
    [kind]: true,
  })
  return (
    <PageLayout
      title={title}
      about={about}
      actions={
        <>
          <SearchBox label={`Search ${kind}`} />
          <FilterSelect name="status" label="Any status" options={{ ACTIVE: 'Active', ARCHIVED: 'Archived' }} />
          {project.canEdit && <NewArtifact kind={kind} />}
        </>
      }
    >
      <QueryBoundary read={read}>
        {(data) => {
          const list = data.project?.[kind]
          if (!list?.totalCount) {
            const advice = project.canEdit
              ? `Add the first with "New ${noun}".`
              : `They appear here once a member of the team adds one.`
            return (
              <EmptyState icon={Icon} title={q || status ? `No ${noun} matches` : `No ${noun} yet`}>
                {q || status ? 'Clear the search or the filter to see more.' : advice}
              </EmptyState>
            )
          }
          return (
            <PagedTable<Row>
              label={title}
              list={list}
              columns={[
                {
                  title: 'Name',
                  fit: 'text',
                  wide: true,
                  cell: (row) => (
                    <span className="space-x-1.5">
                      <ArtifactLink id={row.id} className="row-link font-medium">
                        {row.distinctName}
                      </ArtifactLink>
                      {[...(row.status === 'ARCHIVED' ? ['Archived'] : []), ...row.tags].map((tag) => (
                        <Tag key={tag}>{tag}</Tag>
                      ))}
                    </span>
                  ),
                },
                { title: 'State', cell: ({ state }) => <RecordState state={state} /> },
                {
                  title: 'Description',
                  fit: 'text',
                  optional: true,
                  cell: (row) => <span className="text-muted">{row.description}</span>,
                },
                { title: CONTENT_TITLES[kind], fit: 'text', cell: summarizeContent },
                { title: 'Active version', cell: (row) => <VersionName {...row.activeVersion} /> },
                { title: 'Versions', fit: 'number', optional: true, cell: (row) => row.versionCount },
                { title: 'Changed', fit: 'number', cell: (row) => <RelativeTime at={row.updatedAt} /> },
              ]}
            />
          )
        }}
      </QueryBoundary>
    </PageLayout>
  )
}

export function ArtifactsPage() {
  const { kind } = useParams({ from: '/app/p/$org/$project/$kind' })
  return isArtifactKindKey(kind) ? <List kind={kind} /> : <NotFound what="page" />
}
