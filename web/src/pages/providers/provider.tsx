import { count, formatExactDollars } from '@broks-forge/sdk/format'
import { Link, useNavigate, useParams } from '@tanstack/react-router'
import { KeyRound, Pencil, Power, Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { ActionButton, Button } from '../../ui/button.tsx'
import { Confirm, Dialog } from '../../ui/dialog.tsx'
import { useRevision } from '../../ui/forms/conflict.tsx'
import { Form } from '../../ui/forms/form.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { GraphButton } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Missing, Page, Panel } from '../../ui/page.tsx'
import { Verdict } from '../../ui/state.tsx'
import { Code, Facts } from '../../ui/text.tsx'
import { useProject } from '../../ui/workspace.ts'
import { Connection } from './connection.tsx'
import { ProviderFields, readProvider } from './provider-fields.tsx'
import { PROVIDER, stateOf, TYPES, type Saved } from './provider-types.ts'

const READ = graphql('query Provider($id: ID!) { provider(id: $id) { ...ProviderSettings } }', [PROVIDER])
const UPDATE = graphql(
  'mutation UpdateProvider($id: ID!, $input: UpdateProviderInput!) { updateProvider(id: $id, input: $input) { id } }',
)
const DELETE = graphql('mutation DeleteProvider($id: ID!) { deleteProvider(id: $id) { id } }')

function Edit({ provider, close }: { provider: Saved; close(): void }) {
  const { revision, conflict } = useRevision(provider)
  async function save(values: Values) {
    await mutate(UPDATE, { id: provider.id, input: { ...readProvider(values), revision } })
    close()
  }
  return (
    <Form submit="Save" onCancel={close} action={save}>
      <ProviderFields saved={provider} />
      {conflict}
    </Form>
  )
}

function Actions({ provider }: { provider: Saved }) {
  const { id, name, enabled, revision } = provider
  const { params } = useProject()
  const navigate = useNavigate()
  async function remove() {
    await mutate(DELETE, { id }, { quiet: true })
    await navigate({ to: '/p/$org/$project/providers', params })
  }
  return (
    <>
      <Confirm
        title={`Delete ${name}?`}
        about="Its key is deleted with it. A provider that an agent or a profile names can only be switched off."
        verb="Delete"
        action={remove}
        trigger={<Button icon={Trash2}>Delete</Button>}
      />
      {provider.keyHint !== null && TYPES[provider.type].keyless && (
        <Confirm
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

function Settings({ provider }: { provider: Saved }) {
  const { prices, requestsPerMinute } = provider
  const code = (value: string | null) => value && <Code>{value}</Code>
  const rows = {
    Type: TYPES[provider.type].title,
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
    'Rate limit': requestsPerMinute ? `${count(requestsPerMinute)} a minute` : 'None',
  }
  return <Facts rows={Object.entries(rows).filter(([, value]) => value)} />
}

function Details({ provider }: { provider: Saved }) {
  const { params, canEdit, canAdminister } = useProject()
  return (
    <Page
      title={provider.name}
      parent={
        <Link to="/p/$org/$project/providers" params={params} className="hover:underline">
          Providers
        </Link>
      }
      actions={
        <>
          <GraphButton id={provider.id} />
          {canAdminister && <Actions provider={provider} />}
        </>
      }
    >
      <Verdict {...stateOf(provider)}>
        {provider.enabled
          ? 'Agents and metrics in this project can call it.'
          : 'No job can start with it until it is switched on.'}
      </Verdict>
      <div className="flex flex-col gap-5">
        <Panel title="Settings" about="A job keeps the settings that it started with.">
          <Settings provider={provider} />
        </Panel>
        {canEdit && (
          <Panel title="Connection" about="Asks the provider with the stored key, and spends no tokens.">
            <Connection key={provider.revision} subject={() => ({ id: provider.id })} />
          </Panel>
        )}
      </div>
    </Page>
  )
}

export function ProviderPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/providers/$id' })
  return (
    <Loaded read={usePageRead(READ, { id })}>
      {({ provider }) => (provider ? <Details provider={provider} /> : <Missing what="provider" />)}
    </Loaded>
  )
}
