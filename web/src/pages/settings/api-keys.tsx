import { KeyRound } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { AddButton } from '../../ui/controls/button.tsx'
import { ConfirmDialog, Dialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { Select, TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { EmptyState } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { OneTimeSecret } from '../../ui/overlays/one-time-secret.tsx'
import { StatusLabel, type StatusDisplay } from '../../ui/display/status.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Code, DescriptionList, TextBlock, RelativeTime } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { RoleField } from './roles.tsx'

export const API_KEYS = graphql(`
  fragment ApiKeys on ApiKeyConnection {
    totalCount
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      id
      name
      role
      hint
      createdBy {
        name
      }
      expiresAt
      lastUsedAt
      revokedAt
    }
  }
`)

const CREATE = graphql('mutation CreateKey($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret } }')
const REVOKE = graphql('mutation RevokeKey($id: ID!) { revokeApiKey(id: $id) { id } }')

type Keys = FragmentOf<typeof API_KEYS>

function NewKey({ close }: { close(): void }) {
  const project = useProject()
  const [secret, setSecret] = useState<string>()
  const idempotencyKey = useIdempotencyKey()
  const [openedAt] = useState(Date.now)
  async function create(values: FormValues) {
    const days = values.number('days')
    const expiresAt = days ? new Date(openedAt + days * 86_400_000).toISOString() : undefined
    const input = {
      project: project.id,
      name: values.required('name'),
      role: values.text('role') as Schema<'Role'>,
      expiresAt,
      idempotencyKey,
    }
    setSecret((await mutate(CREATE, { input })).createApiKey.secret)
  }
  if (secret) {
    return (
      <OneTimeSecret
        label="API key"
        text={secret}
        about="Copy the key now. Forge keeps only its hash, and cannot show it again."
        close={close}
      >
        <TextBlock label="Use it in CI" mono>{`FORGE_URL=${location.origin} FORGE_API_KEY=… forge eval`}</TextBlock>
      </OneTimeSecret>
    )
  }
  return (
    <ActionForm submit="Create key" onCancel={close} action={create}>
      <TextField name="name" label="Name" required placeholder="What will use it" />
      <RoleField highest={project.organization.viewerRole} />
      <Select
        name="days"
        label="Expires"
        options={[
          ['', 'Never'],
          ['30', 'In 30 days'],
          ['90', 'In 90 days'],
          ['365', 'In a year'],
        ]}
      />
    </ActionForm>
  )
}

function getKeyStatus({ revokedAt, expiresAt }: Keys['nodes'][number]): StatusDisplay {
  if (revokedAt) return { tone: 'unknown', word: 'Revoked' }
  return expiresAt && Date.parse(expiresAt) < Date.now()
    ? { tone: 'warn', word: 'Expired' }
    : { tone: 'good', word: 'In use' }
}

const never = <span className="text-muted">Never</span>

export const ApiKeys = ({ keys }: { keys: Keys }) => (
  <>
    <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
      <p className="text-muted">A key lets CI or a script work in this project, and in no other.</p>
      <Dialog title="New API key" trigger={<AddButton>New key</AddButton>}>
        {(close) => <NewKey close={close} />}
      </Dialog>
    </div>
    {keys.totalCount === 0 ? (
      <EmptyState icon={KeyRound} title="No key yet">
        Make one with "New key" to run <Code>forge eval</Code> from CI.
      </EmptyState>
    ) : (
      <DataTable
        label="API keys"
        rows={keys.nodes}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Name', fit: 'text', cell: ({ name }) => <span className="font-medium">{name}</span> },
          { title: 'State', cell: (key) => <StatusLabel {...getKeyStatus(key)} /> },
          { title: 'Key', optional: true, cell: ({ hint }) => <Code>{hint}</Code> },
          { title: 'Role', cell: ({ role }) => humanizeName(role) },
          { title: 'Made by', optional: true, cell: ({ createdBy }) => createdBy.name },
          { title: 'Last used', cell: ({ lastUsedAt }) => (lastUsedAt ? <RelativeTime at={lastUsedAt} /> : never) },
          { title: 'Expires', cell: ({ expiresAt }) => (expiresAt ? <RelativeTime at={expiresAt} /> : never) },
          {
            title: 'Actions',
            fit: 'actions',
            cell: ({ id, name, hint, role, createdBy, lastUsedAt, revokedAt }) =>
              !revokedAt && (
                <ConfirmDialog
                  title={`Revoke ${name}?`}
                  about="Whatever uses it is refused from its next request."
                  verb="Revoke"
                  action={() => mutate(REVOKE, { id })}
                >
                  <DescriptionList
                    rows={[
                      ['Key', <Code>{hint}</Code>],
                      ['Role', humanizeName(role)],
                      ['Made by', createdBy.name],
                      ['Last used', lastUsedAt ? <RelativeTime at={lastUsedAt} /> : never],
                    ]}
                  />
                </ConfirmDialog>
              ),
          },
        ]}
      />
    )}
    <Pager list={keys} />
  </>
)
