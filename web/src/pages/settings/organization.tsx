import { useParams } from '@tanstack/react-router'
import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { restartAt } from '../../api/session.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm } from '../../ui/dialog.tsx'
import { Erase } from '../../ui/erase.tsx'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Missing, Page, Panel } from '../../ui/page.tsx'
import { Tabs } from '../../ui/tabs.tsx'
import { Code } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { atLeast } from '../../ui/workspace.ts'
import { AuditLog } from './audit-log.tsx'
import { MEMBERS, Members } from './members.tsx'
import { OrganizationStorage } from './storage.tsx'
import { Targets } from './targets.tsx'

const ORGANIZATION = graphql(
  `
    query Organization($slug: String!, $after: String) {
      organization(slug: $slug) {
        id
        name
        slug
        revision
        viewerRole
        members(after: $after) {
          ...Members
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

type Found = NonNullable<ResultOf<typeof ORGANIZATION>['organization']>

function General({ id, name, slug, revision, viewerRole }: Found) {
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
      {viewerRole === 'OWNER' && (
        <Panel title="Delete" about="Every project in it is deleted too. All of it is erased after 30 days.">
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
      {viewerRole === 'OWNER' && (
        <Panel title="Erase" about="Every project in it is destroyed now, with the audit log.">
          <Erase id={id} noun="organization" word={slug} leaveTo="/projects" />
        </Panel>
      )}
    </>
  )
}

export function OrganizationPage() {
  const { org } = useParams({ from: '/app/o/$org' })
  const [{ tab = 'members', after }] = useUrlState()
  return (
    <Loaded read={usePageRead(ORGANIZATION, { slug: org, after: tab === 'members' ? after : undefined })}>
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
                isAdmin && {
                  key: 'addresses',
                  title: 'Private addresses',
                  content: <Targets organizationId={organization.id} />,
                },
                isAdmin && { key: 'storage', title: 'Storage', content: <OrganizationStorage id={organization.id} /> },
                isAdmin && { key: 'general', title: 'General', content: <General {...organization} /> },
              ]}
            />
          </Page>
        )
      }}
    </Loaded>
  )
}
