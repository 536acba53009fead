import { KeyRound, Plus } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/idempotency.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm, Dialog } from '../../ui/dialog.tsx'
import { words } from '../../ui/format.ts'
import { Select, TextField } from '../../ui/forms/fields.tsx'
import { Form } from '../../ui/forms/form.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { Empty } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { ShownOnce } from '../../ui/shown-once.tsx'
import { StateLabel, type State } from '../../ui/state.tsx'
import { Table } from '../../ui/table.tsx'
import { Code, Facts, TextBlock, Time } from '../../ui/text.tsx'
import { useProject } from '../../ui/workspace.ts'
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
  async function create(values: Values) {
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
      <ShownOnce
        label="API key"
        text={secret}
        about="Copy the key now. Forge keeps only its hash, and cannot show it again."
        close={close}
      >
        <TextBlock label="Use it in CI" mono>{`FORGE_URL=${location.origin} FORGE_API_KEY=… forge eval`}</TextBlock>
      </ShownOnce>
    )
  }
  return (
    <Form submit="Create key" onCancel={close} action={create}>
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
    </Form>
  )
}

function stateOf({ revokedAt, expiresAt }: Keys['nodes'][number]): State {
  if (revokedAt) return { tone: 'unknown', word: 'Revoked' }
  return expiresAt && Date.parse(expiresAt) < Date.now()
    ? { tone: 'warn', word: 'Expired' }
    : { tone: 'good', word: 'In use' }
}

const never = <span className="text-muted">Never</span>

export const ApiKeys = ({ keys }: { keys: Keys }) => (
  <>
    <div className="flex items-center justify-between gap-4">
      <p className="text-muted">A key lets CI or a script work in this project, and in no other.</p>
      <Dialog
        title="New API key"
        trigger={
          <Button look="primary" icon={Plus}>
            New key
          </Button>
        }
      >
        {(close) => <NewKey close={close} />}
      </Dialog>
    </div>
    {keys.totalCount === 0 ? (
      <Empty icon={KeyRound} title="No key yet">
        Make one with "New key" to run <Code>forge eval</Code> from CI.
      </Empty>
    ) : (
      <Table
        label="API keys"
        rows={keys.nodes}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Name', fit: 'text', cell: ({ name }) => <span className="font-medium">{name}</span> },
          { title: 'State', cell: (key) => <StateLabel {...stateOf(key)} /> },
          { title: 'Key', optional: true, cell: ({ hint }) => <Code>{hint}</Code> },
          { title: 'Role', cell: ({ role }) => words(role) },
          { title: 'Made by', optional: true, cell: ({ createdBy }) => createdBy.name },
          { title: 'Last used', cell: ({ lastUsedAt }) => (lastUsedAt ? <Time at={lastUsedAt} /> : never) },
          { title: 'Expires', cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : never) },
          {
            title: 'Actions',
            fit: 'actions',
            cell: ({ id, name, hint, role, createdBy, lastUsedAt, revokedAt }) =>
              !revokedAt && (
                <Confirm
                  title={`Revoke ${name}?`}
                  about="Whatever uses it is refused from its next request."
                  verb="Revoke"
                  action={() => mutate(REVOKE, { id })}
                  trigger={
                    <Button look="quiet" small>
                      Revoke
                    </Button>
                  }
                >
                  <Facts
                    rows={[
                      ['Key', <Code key="key">{hint}</Code>],
                      ['Role', words(role)],
                      ['Made by', createdBy.name],
                      ['Last used', lastUsedAt ? <Time at={lastUsedAt} /> : never],
                    ]}
                  />
                </Confirm>
              ),
          },
        ]}
      />
    )}
    <Pager list={keys} />
  </>
)
