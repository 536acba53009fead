import { useParams } from '@tanstack/react-router'
import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { reloadAppAt } from '../../api/session.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog } from '../../ui/overlays/dialog.tsx'
import { EraseDialog } from '../../ui/overlays/erase-dialog.tsx'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound, PageLayout, SettingsPanel } from '../../ui/layout/page.tsx'
import { Tabs } from '../../ui/layout/tabs.tsx'
import { Code } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { isRoleAtLeast } from '../../ui/navigation/workspace.ts'
import { AuditLog } from './audit-log.tsx'
import { MEMBERS, MembersTab } from './members.tsx'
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

type LoadedOrganization = NonNullable<ResultOf<typeof ORGANIZATION>['organization']>

function General({ id, name, slug, revision, viewerRole }: LoadedOrganization) {
  return (
    <>
      <SettingsPanel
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
      </SettingsPanel>
      {viewerRole === 'OWNER' && (
        <>
          <SettingsPanel title="Delete" about="Every project in it is deleted too. All of it is erased after 30 days.">
            <ConfirmDialog
              title={`Delete ${name}?`}
              about="Its running jobs stop. This cannot be undone."
              verb="Delete organization"
              typeToConfirm={slug}
              action={() => mutate(DELETE, { id }, { quiet: true }).then(() => reloadAppAt('/projects'))}
              trigger={
                <Button icon={Trash2} className="text-bad">
                  Delete organization
                </Button>
              }
            />
          </SettingsPanel>
          <SettingsPanel title="Erase" about="Every project in it is destroyed now, with the audit log.">
            <EraseDialog id={id} noun="organization" word={slug} leaveTo="/projects" />
          </SettingsPanel>
        </>
      )}
    </>
  )
}

export function OrganizationPage() {
  const { org } = useParams({ from: '/app/o/$org' })
  const [{ tab = 'members', after }] = useUrlState()
  return (
    <QueryBoundary read={usePageQuery(ORGANIZATION, { slug: org, after: tab === 'members' ? after : undefined })}>
      {({ organization }) => {
        if (!organization) return <NotFound what="organization" />
        const isAdmin = isRoleAtLeast(organization.viewerRole, 'ADMIN')
        return (
          <PageLayout title={organization.name} parent="Organization">
            <Tabs
              tabs={[
                {
                  key: 'members',
                  title: 'Members',
                  count: organization.members.totalCount,
                  content: <MembersTab organization={organization} />,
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
          </PageLayout>
        )
      }}
    </QueryBoundary>
  )
}
