import { UserPlus } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog, Dialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { Section } from '../../ui/layout/page.tsx'
import { OneTimeSecret } from '../../ui/overlays/one-time-secret.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { toast } from '../../ui/overlays/toast.tsx'
import { RoleField } from './roles.tsx'

const INVITATIONS = graphql(`
  query Invitations($id: ID!, $after: String) {
    organization(id: $id) {
      invitations(after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          email
          role
          expiresAt
          createdBy {
            name
          }
        }
      }
    }
  }
`)

const INVITE = graphql('mutation Invite($input: InviteMemberInput!) { inviteMember(input: $input) { link } }')
const REVOKE = graphql('mutation RevokeInvitation($id: ID!) { revokeInvitation(id: $id) { id } }')

type Props = { organization: { id: string; name: string; viewerRole: Schema<'Role'> } }

function InviteForm({ organization, close }: Props & { close(): void }) {
  const [link, setLink] = useState<string>()
  async function invite(values: FormValues) {
    const input = {
      organizationId: organization.id,
      email: values.required('email'),
      role: values.text('role') as Schema<'Role'>,
    }
    const made = (await mutate(INVITE, { input })).inviteMember
    if (made.link) return setLink(made.link)
    close()
    toast(`An invitation is on its way to ${input.email}.`)
  }
  return link ? (
    <OneTimeSecret
      label="Invitation link"
      text={link}
      about="No mail was sent, so pass this link on yourself. It works once, and is not shown again."
      close={close}
    />
  ) : (
    <ActionForm submit="Invite" onCancel={close} action={invite}>
      <TextField name="email" label="E-mail address" type="email" required />
      <RoleField highest={organization.viewerRole} />
    </ActionForm>
  )
}

export const Invite = ({ organization }: Props) => (
  <Dialog
    title={`Invite someone to ${organization.name}`}
    trigger={
      <Button look="primary" icon={UserPlus}>
        Invite someone
      </Button>
    }
  >
    {(close) => <InviteForm organization={organization} close={close} />}
  </Dialog>
)

export function Invitations({ organizationId }: { organizationId: string }) {
  const [after, setAfter] = useState<string>()
  const invitations = useApiQuery(INVITATIONS, { id: organizationId, after }).data?.organization?.invitations
  if (!invitations?.totalCount) return null
  return (
    <Section title="Open invitations">
      <PagedTable
        label="Open invitations"
        list={invitations}
        after={after}
        onPage={setAfter}
        columns={[
          { title: 'E-mail address', fit: 'text', cell: ({ email }) => email },
          { title: 'Role', cell: ({ role }) => humanizeName(role) },
          { title: 'Invited by', optional: true, cell: ({ createdBy }) => createdBy.name },
          { title: 'Expires', cell: ({ expiresAt }) => <RelativeTime at={expiresAt} /> },
          {
            title: 'Actions',
            fit: 'actions',
            cell: ({ id, email }) => (
              <ConfirmDialog
                title={`Withdraw the invitation of ${email}?`}
                verb="Withdraw"
                action={() => mutate(REVOKE, { id })}
              />
            ),
          },
        ]}
      />
    </Section>
  )
}
