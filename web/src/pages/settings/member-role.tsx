import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { Undo2 } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { Options } from '../../ui/forms/fields.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { DescriptionList } from '../../ui/display/text.tsx'
import { toast } from '../../ui/overlays/toast.tsx'
import { isRoleAtLeast, ROLE_ORDER } from '../../ui/navigation/workspace.ts'
import { ROLE_MEANINGS } from './roles.tsx'

type Role = Schema<'Role'>
type Member = { id: string; name: string; email: string | null; role: Role }

const CHANGE_ROLE = graphql(
  'mutation ChangeRole($id: ID!, $role: Role!, $was: Role!) { changeMemberRole(id: $id, role: $role, previousRole: $was) { id } }',
)

const KEYS = graphql(
  'query KeysOfMember($id: ID!, $above: Role) { node(id: $id) { ... on Member { apiKeys(first: 8, above: $above) { totalCount nodes { id name role project { name } } } } } }',
)

export const MemberFacts = ({ name, email, role }: Member) => (
  <DescriptionList
    rows={[
      ['Name', name],
      ['E-mail address', email],
      ['Role now', humanizeName(role)],
    ]}
  />
)

/** What becomes of a member's API keys when they get `role`, or with none, when they are removed. */
export function AffectedKeys({ member, role }: { member: Member; role?: Role }) {
  return (
    <QueryBoundary read={useApiQuery(KEYS, { id: member.id, above: role })}>
      {({ node }) => {
        if (!node || !('apiKeys' in node)) return <p>They are no longer a member.</p>
        const { totalCount, nodes } = node.apiKeys
        if (totalCount === 0) return <p>No API key that they made is affected.</p>
        return (
          <div className="rounded-md bg-warn-soft px-3 py-2 wrap-anywhere">
            {pluralize(totalCount, 'API key')} that they made will be{' '}
            {role ? `lowered to ${humanizeName(role)} for good, even if they get their role back` : 'revoked'}:
            <ul className="mt-1 list-disc pl-5">
              {nodes.map((key) => (
                <li key={key.id}>
                  {key.name} ({humanizeName(key.role)}, in {key.project.name})
                </li>
              ))}
              {totalCount > nodes.length && <li>and {formatCount(totalCount - nodes.length)} more</li>}
            </ul>
          </div>
        )
      }}
    </QueryBoundary>
  )
}

/** A choice saves nothing until it is confirmed. */
export function RoleSelect({ member, highest }: { member: Member; highest: Role }) {
  const [choice, setChoice] = useState({ from: member.role, role: member.role })
  if (choice.from !== member.role) setChoice({ from: member.role, role: member.role })
  const { role } = choice
  const choose = (chosen: Role) => setChoice({ ...choice, role: chosen })
  async function change() {
    await mutate(CHANGE_ROLE, { id: member.id, role, was: member.role })
    toast(`${member.name} is now ${humanizeName(role)}.`)
  }
  return (
    <div className="flex items-center gap-1.5 sm:w-52">
      <select
        aria-label={`Role of ${member.name}`}
        className="control sm:-ml-1.5 h-6 w-24 pl-1.5"
        value={role}
        onChange={(event) => choose(event.target.value as Role)}
      >
        <Options
          options={ROLE_ORDER.filter((each) => isRoleAtLeast(highest, each)).map((each) => [each, humanizeName(each)])}
        />
      </select>
      {role !== member.role && (
        <>
          <ConfirmDialog
            title={`Change the role of ${member.name} to ${humanizeName(role)}?`}
            about={`${ROLE_MEANINGS[role]}.`}
            verb="Change role"
            action={change}
            trigger={
              <Button look="primary" small>
                Change…
              </Button>
            }
          >
            <MemberFacts {...member} />
            <AffectedKeys member={member} role={role} />
            {isRoleAtLeast(member.role, 'ADMIN') && isRoleAtLeast(member.role, role) && (
              <p>Their open invitations are withdrawn where they could no longer send them.</p>
            )}
          </ConfirmDialog>
          <Button
            look="quiet"
            small
            icon={Undo2}
            aria-label={`Keep ${member.name} as ${humanizeName(member.role)}`}
            onClick={() => choose(member.role)}
          />
        </>
      )}
    </div>
  )
}
