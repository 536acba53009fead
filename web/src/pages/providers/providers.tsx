import { Plug } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { AddButton } from '../../ui/controls/button.tsx'
import { ProjectLink, useOpenPage } from '../../ui/navigation/links.tsx'
import { FormDialog } from '../../ui/overlays/dialog.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import type { Paged } from '../../ui/controls/pager.tsx'
import { StatusLabel } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { Code, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { ProviderFormFields, readProvider } from './provider-fields.tsx'
import { PROVIDER, getProviderStatus, PROVIDER_TYPE_OPTIONS, type SavedProvider } from './provider-types.ts'

const PROVIDERS = graphql(
  `
    query Providers($project: ID!, $after: String) {
      project(id: $project) {
        id
        providers(after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ProviderSettings
          }
        }
      }
    }
  `,
  [PROVIDER],
)

const CREATE = graphql(`
  mutation CreateProvider($project: ID!, $input: ProviderInput!) {
    createProvider(project: $project, input: $input) {
      id
    }
  }
`)

function NewProvider() {
  const project = useProject().id
  const openProvider = useOpenPage('providers/$id')
  async function create(values: FormValues) {
    await openProvider((await mutate(CREATE, { project, input: readProvider(values) })).createProvider.id)
  }
  return (
    <FormDialog wide title="New provider" trigger={<AddButton>New provider</AddButton>} submit="Create" action={create}>
      <ProviderFormFields />
    </FormDialog>
  )
}

const none = <span className="text-muted">None</span>

const ProviderTable = ({ providers }: { providers: Paged & { nodes: SavedProvider[] } }) => (
  <PagedTable
    label="Providers"
    list={providers}
    columns={[
      {
        title: 'Name',
        fit: 'text',
        cell: ({ id, name }) => (
          <ProjectLink page="providers/$id" id={id} className="row-link font-medium">
            {name}
          </ProjectLink>
        ),
      },
      { title: 'State', cell: (provider) => <StatusLabel {...getProviderStatus(provider)} /> },
      { title: 'Type', cell: ({ type }) => PROVIDER_TYPE_OPTIONS[type].title },
      { title: 'Default model', fit: 'text', cell: ({ model }) => (model ? <Code>{model}</Code> : none) },
      { title: 'URL', fit: 'text', optional: true, cell: ({ url }) => <span className="text-muted">{url}</span> },
      { title: 'Key', cell: ({ keyHint }) => (keyHint ? <Code>{keyHint}</Code> : none) },
      { title: 'Changed', optional: true, cell: ({ updatedAt }) => <RelativeTime at={updatedAt} /> },
    ]}
  />
)

export function ProvidersPage() {
  const { id, canAdminister } = useProject()
  const [{ after }] = useUrlState()
  const read = usePageQuery(PROVIDERS, { project: id, after })
  return (
    <PageLayout
      title="Providers"
      about="The services that run models for judges, for embeddings, and for agents that are a model."
      actions={canAdminister && <NewProvider />}
    >
      <QueryBoundary read={read}>
        {({ project }) =>
          project?.providers.totalCount ? (
            <ProviderTable providers={project.providers} />
          ) : (
            <EmptyState icon={Plug} title="No provider yet">
              {canAdminister ? 'Add one with "New provider"' : 'Ask an admin of this organization to add one'}: a hosted
              service such as OpenAI or Anthropic, a local Ollama, or any OpenAI-compatible URL.
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
