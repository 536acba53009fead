import type { Schema } from '../../api/graphql.ts'
import { Select } from '../../ui/forms/fields.tsx'
import { isRoleAtLeast, ROLE_ORDER } from '../../ui/navigation/workspace.ts'

export const ROLE_MEANINGS: Record<Schema<'Role'>, string> = {
  VIEWER: 'Viewer: reads and exports',
  MEMBER: 'Member: also creates, runs and promotes',
  ADMIN: 'Admin: also deletes, and manages keys and people',
  OWNER: 'Owner: also deletes or hands over the organization',
}

export const RoleField = ({ highest }: { highest: Schema<'Role'> }) => (
  <Select
    name="role"
    label="Role"
    defaultValue="MEMBER"
    options={ROLE_ORDER.filter((role) => isRoleAtLeast(highest, role)).map((role) => [role, ROLE_MEANINGS[role]])}
  />
)
