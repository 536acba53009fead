import { Link, useNavigate } from '@tanstack/react-router'
import { Plug, Plus } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { FormDialog } from '../../ui/dialog.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import type { Paged } from '../../ui/pager.tsx'
import { StateLabel } from '../../ui/state.tsx'
import { PagedTable } from '../../ui/table.tsx'
import { Code, Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { ProviderFields, readProvider } from './provider-fields.tsx'
import { PROVIDER, stateOf, TYPES, type Saved } from './provider-types.ts'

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
  const { id: project, params } = useProject()
  const navigate = useNavigate()
  async function create(values: Values) {
    const { id } = (await mutate(CREATE, { project, input: readProvider(values) })).createProvider
    await navigate({ to: '/p/$org/$project/providers/$id', params: { ...params, id } })
  }
  return (
    <FormDialog
      wide
      title="New provider"
      trigger={
        <Button look="primary" icon={Plus}>
          New provider
        </Button>
      }
      submit="Create"
      action={create}
    >
      <ProviderFields />
    </FormDialog>
  )
}

const none = <span className="text-muted">None</span>

function ProviderTable({ providers }: { providers: Paged & { nodes: Saved[] } }) {
  const { params } = useProject()
  return (
    <PagedTable
      label="Providers"
      list={providers}
      columns={[
        {
          title: 'Name',
          fit: 'text',
          cell: ({ id, name }) => (
            <Link to="/p/$org/$project/providers/$id" params={{ ...params, id }} className="row-link font-medium">
              {name}
            </Link>
          ),
        },
        { title: 'State', cell: (provider) => <StateLabel {...stateOf(provider)} /> },
        { title: 'Type', cell: ({ type }) => TYPES[type].title },
        { title: 'Default model', fit: 'text', cell: ({ model }) => (model ? <Code>{model}</Code> : none) },
        { title: 'URL', fit: 'text', optional: true, cell: ({ url }) => <span className="text-muted">{url}</span> },
        { title: 'Key', cell: ({ keyHint }) => (keyHint ? <Code>{keyHint}</Code> : none) },
        { title: 'Changed', optional: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
      ]}
    />
  )
}

export function ProvidersPage() {
  const { id, canAdminister } = useProject()
  const [{ after }] = useUrlState()
  const read = usePageRead(PROVIDERS, { project: id, after })
  return (
    <Page
      title="Providers"
      about="The services that run models for judges, for embeddings, and for agents that are a model."
      actions={canAdminister && <NewProvider />}
    >
      <Loaded read={read}>
        {({ project }) =>
          project?.providers.totalCount ? (
            <ProviderTable providers={project.providers} />
          ) : (
            <Empty icon={Plug} title="No provider yet">
              {canAdminister ? 'Add one with "New provider"' : 'Ask an admin of this organization to add one'}: a hosted
              service such as OpenAI or Anthropic, a local Ollama, or any OpenAI-compatible URL.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}
