import { count, plural } from '@broks-forge/sdk/format'
import { Undo2 } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type Schema } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm } from '../../ui/dialog.tsx'
import { words } from '../../ui/format.ts'
import { Options } from '../../ui/forms/fields.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Facts } from '../../ui/text.tsx'
import { toast } from '../../ui/toast.tsx'
import { atLeast, ROLES } from '../../ui/workspace.ts'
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
  <Facts
    rows={[
      ['Name', name],
      ['E-mail address', email],
      ['Role now', words(role)],
    ]}
  />
)

/** What becomes of a member's API keys when they get `role`, or with none, when they are removed. */
export function AffectedKeys({ member, role }: { member: Member; role?: Role }) {
  return (
    <Loaded read={useRead(KEYS, { id: member.id, above: role })}>
      {({ node }) => {
        if (!node || !('apiKeys' in node)) return <p>They are no longer a member.</p>
        const { totalCount, nodes } = node.apiKeys
        if (totalCount === 0) return <p>No API key that they made is affected.</p>
        return (
          <div className="rounded-md bg-warn-soft px-3 py-2 wrap-anywhere">
            {plural(totalCount, 'API key')} that they made will be{' '}
            {role ? `lowered to ${words(role)} for good, even if they get their role back` : 'revoked'}:
            <ul className="mt-1 list-disc pl-5">
              {nodes.map((key) => (
                <li key={key.id}>
                  {key.name} ({words(key.role)}, in {key.project.name})
                </li>
              ))}
              {totalCount > nodes.length && <li>and {count(totalCount - nodes.length)} more</li>}
            </ul>
          </div>
        )
      }}
    </Loaded>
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
    toast(`${member.name} is now ${words(role)}.`)
  }
  return (
    <div className="flex w-52 items-center gap-1.5">
      <select
        aria-label={`Role of ${member.name}`}
        className="control -ml-1.5 h-6 w-24 pl-1.5"
        value={role}
        onChange={(event) => choose(event.target.value as Role)}
      >
        <Options options={ROLES.filter((each) => atLeast(highest, each)).map((each) => [each, words(each)])} />
      </select>
      {role !== member.role && (
        <>
          <Confirm
            title={`Change the role of ${member.name} to ${words(role)}?`}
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
            {atLeast(member.role, 'ADMIN') && atLeast(member.role, role) && (
              <p>Their open invitations are withdrawn where they could no longer send them.</p>
            )}
          </Confirm>
          <Button
            look="quiet"
            small
            icon={Undo2}
            aria-label={`Keep ${member.name} as ${words(member.role)}`}
            onClick={() => choose(member.role)}
          />
        </>
      )}
    </div>
  )
}
