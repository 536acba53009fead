import { formatCount, formatExactDollars } from '@broks-forge/sdk/format'
import { useParams } from '@tanstack/react-router'
import { KeyRound, Pencil, Power, Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { ActionButton, Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog, Dialog } from '../../ui/overlays/dialog.tsx'
import { useRevision } from '../../ui/forms/conflict.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { GraphButton, ProjectLink, useOpenPage } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound, PageLayout, SettingsPanel } from '../../ui/layout/page.tsx'
import { StatusBanner } from '../../ui/display/status.tsx'
import { Code, DescriptionList } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { ConnectionTest } from './connection-test.tsx'
import { ProviderFormFields, readProvider } from './provider-fields.tsx'
import { PROVIDER, getProviderStatus, PROVIDER_TYPE_OPTIONS, type SavedProvider } from './provider-types.ts'

const READ = graphql('query Provider($id: ID!) { provider(id: $id) { ...ProviderSettings } }', [PROVIDER])
const UPDATE = graphql(
  'mutation UpdateProvider($id: ID!, $input: UpdateProviderInput!) { updateProvider(id: $id, input: $input) { id } }',
)
const DELETE = graphql('mutation DeleteProvider($id: ID!) { deleteProvider(id: $id) { id } }')

function Edit({ provider, close }: { provider: SavedProvider; close(): void }) {
  const { revision, conflict } = useRevision(provider)
  const save = (values: FormValues) =>
    mutate(UPDATE, { id: provider.id, input: { ...readProvider(values), revision } }).then(close)
  return (
    <ActionForm submit="Save" onCancel={close} action={save}>
      <ProviderFormFields saved={provider} />
      {conflict}
    </ActionForm>
  )
}

function Actions({ provider }: { provider: SavedProvider }) {
  const { id, name, enabled, revision } = provider
  const openList = useOpenPage('providers')
  return (
    <>
      <ConfirmDialog
        title={`Delete ${name}?`}
        about="Its key is deleted with it. A provider that an agent or a profile names can only be switched off."
        verb="Delete"
        action={() => mutate(DELETE, { id }, { quiet: true }).then(() => openList())}
        trigger={<Button icon={Trash2}>Delete</Button>}
      />
      {provider.keyHint !== null && PROVIDER_TYPE_OPTIONS[provider.type].keyless && (
        <ConfirmDialog
          title={`Remove the key of ${name}?`}
          about="Its calls then go without one, in running jobs too."
          verb="Remove key"
          action={() => mutate(UPDATE, { id, input: { revision, apiKey: null } })}
          trigger={<Button icon={KeyRound}>Remove key</Button>}
        />
      )}
      <ActionButton icon={Power} action={() => mutate(UPDATE, { id, input: { revision, enabled: !enabled } })}>
        {enabled ? 'Switch off' : 'Switch on'}
      </ActionButton>
      <Dialog
        wide
        title={`Edit ${name}`}
        trigger={
          <Button look="primary" icon={Pencil}>
            Edit
          </Button>
        }
      >
        {(close) => <Edit provider={provider} close={close} />}
      </Dialog>
    </>
  )
}

function Settings({ provider }: { provider: SavedProvider }) {
  const { prices, requestsPerMinute } = provider
  const code = (value: string | null) => value && <Code>{value}</Code>
  const rows = {
    Type: PROVIDER_TYPE_OPTIONS[provider.type].title,
    Slug: code(provider.slug),
    'Base URL': code(provider.url),
    Region: code(provider.region),
    'Cloud project': code(provider.cloudProject),
    Location: code(provider.location),
    Key: code(provider.keyHint) ?? 'None for this URL',
    Headers: code(provider.headerNames.join(', ')),
    'Default model': code(provider.model) ?? 'None',
    Embeddings: !provider.canEmbed && 'Not offered by this type',
    Prices: prices
      ? `${formatExactDollars(prices.input)} in, ${formatExactDollars(prices.cachedInput ?? prices.input)} cached and ${formatExactDollars(prices.output)} out, per million tokens`
      : 'List prices, where Forge has them',
    'Rate limit': requestsPerMinute ? `${formatCount(requestsPerMinute)} a minute` : 'None',
  }
  return <DescriptionList rows={Object.entries(rows).filter(([, value]) => value)} />
}

function Details({ provider }: { provider: SavedProvider }) {
  const { canEdit, canAdminister } = useProject()
  return (
    <PageLayout
      title={provider.name}
      parent={
        <ProjectLink page="providers" className="hover:underline">
          Providers
        </ProjectLink>
      }
      actions={
        <>
          <GraphButton id={provider.id} />
          {canAdminister && <Actions provider={provider} />}
        </>
      }
    >
      <StatusBanner {...getProviderStatus(provider)}>
        {provider.enabled
          ? 'Agents and metrics in this project can call it.'
          : 'No job can start with it until it is switched on.'}
      </StatusBanner>
      <div className="flex flex-col gap-5">
        <SettingsPanel title="Settings" about="A job keeps the settings that it started with.">
          <Settings provider={provider} />
        </SettingsPanel>
        {canEdit && (
          <SettingsPanel title="Connection" about="Asks the provider with the stored key, and spends no tokens.">
            <ConnectionTest key={provider.revision} subject={() => ({ id: provider.id })} />
          </SettingsPanel>
        )}
      </div>
    </PageLayout>
  )
}

export function ProviderPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/providers/$id' })
  return (
    <QueryBoundary read={usePageQuery(READ, { id })}>
      {({ provider }) => (provider ? <Details provider={provider} /> : <NotFound what="provider" />)}
    </QueryBoundary>
  )
}
