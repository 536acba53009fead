import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { reloadAppAt } from '../../api/session.ts'
import { ConfirmDialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { Tag } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { isRoleAtLeast } from '../../ui/navigation/workspace.ts'
import { Invitations, Invite } from './invitations.tsx'
import { AffectedKeys, MemberFacts, RoleSelect } from './member-role.tsx'

export const MEMBERS = graphql(`
  fragment Members on MemberConnection {
    totalCount
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      id
      name
      email
      role
      isViewer
      isOnlyOwner
      createdAt
    }
  }
`)

const REMOVE = graphql('mutation RemoveMember($id: ID!) { removeMember(id: $id) { id } }')
const TRANSFER = graphql(
  'mutation Transfer($id: ID!, $memberId: ID!) { transferOrganization(id: $id, memberId: $memberId) { id } }',
)

interface Organization {
  id: string
  name: string
  viewerRole: Schema<'Role'>
  members: FragmentOf<typeof MEMBERS>
}

type Props = { organization: Organization; member: Organization['members']['nodes'][number] }

const canManage = ({ organization: { viewerRole }, member }: Props) =>
  !member.isViewer && isRoleAtLeast(viewerRole, 'ADMIN') && isRoleAtLeast(viewerRole, member.role)

function RoleCell(props: Props) {
  const { organization, member } = props
  return canManage(props) ? <RoleSelect member={member} highest={organization.viewerRole} /> : humanizeName(member.role)
}

function Actions(props: Props) {
  const { organization, member } = props
  if (member.isOnlyOwner) return null
  if (member.isViewer) {
    return (
      <ConfirmDialog
        title={`Leave ${organization.name}?`}
        about="The API keys that you made are revoked, and you need a new invitation to come back."
        verb="Leave"
        action={() => mutate(REMOVE, { id: member.id }, { quiet: true }).then(() => reloadAppAt('/projects'))}
      />
    )
  }
  return (
    <>
      {organization.viewerRole === 'OWNER' && member.role !== 'OWNER' && (
        <ConfirmDialog
          title={`Hand ${organization.name} to ${member.name}?`}
          about="They become an owner, and you an admin. Any API key of yours with the Owner role is lowered to Admin for good."
          verb="Hand over"
          action={() => mutate(TRANSFER, { id: organization.id, memberId: member.id })}
        >
          <MemberFacts {...member} />
        </ConfirmDialog>
      )}
      {canManage(props) && (
        <ConfirmDialog
          title={`Remove ${member.name}?`}
          about="They lose access from their next request."
          verb="Remove"
          action={() => mutate(REMOVE, { id: member.id })}
        >
          <MemberFacts {...member} />
          <AffectedKeys member={member} />
        </ConfirmDialog>
      )}
    </>
  )
}

export function MembersTab({ organization }: { organization: Organization }) {
  const isAdmin = isRoleAtLeast(organization.viewerRole, 'ADMIN')
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <p className="text-muted">A member's role holds in every project of the organization.</p>
        {isAdmin && <Invite organization={organization} />}
      </div>
      <PagedTable
        label="Members"
        list={organization.members}
        columns={[
          {
            title: 'Name',
            fit: 'text',
            cell: ({ name, isViewer }) => (
              <>
                <span className="font-medium">{name}</span> {isViewer && <Tag>You</Tag>}
              </>
            ),
          },
          { title: 'E-mail address', fit: 'text', cell: ({ email }) => email },
          { title: 'Role', cell: (member) => <RoleCell organization={organization} member={member} /> },
          { title: 'Joined', optional: true, cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
          {
            title: 'Actions',
            fit: 'actions',
            cell: (member) => <Actions organization={organization} member={member} />,
          },
        ]}
      />
      {organization.members.nodes.some(({ isViewer, isOnlyOwner }) => isViewer && isOnlyOwner) && (
        <p className="text-muted">
          You are the only owner, so you cannot leave or take a lower role. First make another member an owner, or hand
          the organization over.
        </p>
      )}
      {isAdmin && <Invitations organizationId={organization.id} />}
    </>
  )
}
