import { useParams } from '@tanstack/react-router'
import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { restartAt } from '../../api/session.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm } from '../../ui/dialog.tsx'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { Form } from '../../ui/forms/form.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Missing, Page, Panel } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { Tabs } from '../../ui/tabs.tsx'
import { Code } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { atLeast, useWorkspace } from '../../ui/workspace.ts'
import { AuditLog } from './audit-log.tsx'
import { MEMBERS, Members } from './members.tsx'

const ORGANIZATION = graphql(
  `
    query Organization($slug: String!, $after: String, $targetsAfter: String) {
      organization(slug: $slug) {
        id
        name
        slug
        revision
        viewerRole
        members(after: $after) {
          ...Members
        }
        approvedTargets(after: $targetsAfter) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            origin
          }
        }
      }
    }
  `,
  [MEMBERS],
)

const RENAME = graphql(
  'mutation RenameOrganization($id: ID!, $name: String!, $revision: Int!) { renameOrganization(id: $id, name: $name, revision: $revision) { revision } }',
)
const DELETE = graphql('mutation DeleteOrganization($id: ID!) { deleteOrganization(id: $id) { id } }')
const APPROVE = graphql(
  'mutation ApproveOrigin($id: ID!, $origin: String!) { approveTarget(organizationId: $id, origin: $origin) { origin } }',
)
const REVOKE = graphql(
  'mutation RevokeOrigin($id: ID!, $origin: String!) { revokeTarget(organizationId: $id, origin: $origin) { origin } }',
)

type Found = NonNullable<ResultOf<typeof ORGANIZATION>['organization']>

function Targets({ id, approvedTargets }: Found) {
  const { nodes, totalCount } = approvedTargets
  const { isPlatformAdmin } = useWorkspace().me
  return (
    <Panel
      title="Private addresses"
      about="Forge calls a private or loopback origin only once a platform administrator has approved it."
    >
      <div className="flex flex-col gap-4">
        <ul className="card divide-y divide-line">
          {nodes.length === 0 && <li className="px-3 py-1.5 text-muted">None is approved.</li>}
          {nodes.map(({ origin }) => (
            <li key={origin} className="flex h-8 items-center justify-between px-3">
              <Code>{origin}</Code>
              {isPlatformAdmin && (
                <Confirm
                  title={`Withdraw ${origin}?`}
                  about="Agents at this origin can no longer be called."
                  verb="Withdraw"
                  action={() => mutate(REVOKE, { id, origin })}
                  trigger={
                    <Button look="quiet" small>
                      Withdraw
                    </Button>
                  }
                />
              )}
            </li>
          ))}
        </ul>
        <Pager list={approvedTargets} />
        {isPlatformAdmin && (
          <Form
            key={totalCount}
            submit="Approve"
            action={(values) => mutate(APPROVE, { id, origin: values.required('origin') })}
          >
            <TextField name="origin" label="Origin" type="url" required mono placeholder="http://10.0.0.5:8000" />
          </Form>
        )}
      </div>
    </Panel>
  )
}

function General(organization: Found) {
  const { id, name, slug, revision, viewerRole } = organization
  return (
    <>
      <Panel
        title="Details"
        about={
          <>
            Its slug stays <Code>{slug}</Code>.
          </>
        }
      >
        <EditForm
          revision={revision}
          save={async (values, from) =>
            (await mutate(RENAME, { id, name: values.required('name'), revision: from })).renameOrganization
          }
        >
          <TextField name="name" label="Name" required defaultValue={name} />
        </EditForm>
      </Panel>
      <Targets {...organization} />
      {viewerRole === 'OWNER' && (
        <Panel title="Delete" about="Every project in it is deleted too.">
          <Confirm
            title={`Delete ${name}?`}
            about="Its running jobs stop. This cannot be undone."
            verb="Delete organization"
            typeToConfirm={slug}
            action={() => mutate(DELETE, { id }, { quiet: true }).then(() => restartAt('/projects'))}
            trigger={
              <Button icon={Trash2} className="text-bad">
                Delete organization
              </Button>
            }
          />
        </Panel>
      )}
    </>
  )
}

export function Organization() {
  const { org } = useParams({ from: '/app/o/$org' })
  const [{ tab = 'members', after }] = useUrlState()
  const cursors = { after: tab === 'members' ? after : undefined, targetsAfter: tab === 'general' ? after : undefined }
  return (
    <Loaded read={usePageRead(ORGANIZATION, { slug: org, ...cursors })}>
      {({ organization }) => {
        if (!organization) return <Missing what="organization" />
        const isAdmin = atLeast(organization.viewerRole, 'ADMIN')
        return (
          <Page title={organization.name} parent="Organization">
            <Tabs
              tabs={[
                {
                  key: 'members',
                  title: 'Members',
                  count: organization.members.totalCount,
                  content: <Members organization={organization} />,
                },
                isAdmin && { key: 'audit', title: 'Audit log', content: <AuditLog organizationId={organization.id} /> },
                isAdmin && { key: 'general', title: 'General', content: <General {...organization} /> },
              ]}
            />
          </Page>
        )
      }}
    </Loaded>
  )
}
