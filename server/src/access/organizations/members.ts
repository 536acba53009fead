// Changing and taking away roles. Nobody acts on a role above their own, and an organization always keeps an owner.
import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { Prisma, type Membership, type Role, type User } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import { countRows } from '../../platform/graphql/loaders.ts'
import { parseUuid } from '../../platform/ids.ts'
import { limitMemberKeys } from '../authentication/api-keys.ts'
import { audit } from '../audit.ts'
import { requirePerson, requireRole, requirePrincipal, editConflictError } from '../authorize.ts'
import { limitMemberInvitations } from './invitations.ts'
import { organizationAuditTarget, requireOrganization, visibleOrganizations } from './organizations.ts'
import { lockRoles } from './role-lock.ts'

type Member = Membership & { user: User }

const auditTarget = (member: Member) => ({ ...member, id: `member:${member.id}`, name: member.user.name })

async function requireMember(ctx: Context, id: string) {
  const organization = visibleOrganizations(ctx)
  const uuid = parseUuid('member', id)
  const member =
    uuid && (await ctx.db.membership.findFirst({ where: { id: uuid, organization }, include: { user: true } }))
  if (!member) throw notFound('member', id)
  return member
}

/** The member as they are once the lock is held. */
async function lockMember(ctx: Context, id: string) {
  const found = await requireMember(ctx, id)
  requirePerson(ctx)
  await lockRoles(ctx, found, 'VIEWER')
  return requireMember(ctx, id)
}

export const isOnlyOwner = async (ctx: Context, { role, organizationId }: Membership) =>
  role === 'OWNER' &&
  (await countRows(
    ctx,
    Prisma.sql`"Membership" WHERE "organizationId" = ${organizationId}::uuid AND role = 'OWNER'`,
  )) === 1

/** Checks that an owner remains, and limits the member's keys and invitations to `role`, which is null once they left. */
async function applyRoleChange(ctx: Context, member: Member, role: Role | null) {
  const { organizationId } = member
  if (member.role === 'OWNER' && !(await ctx.db.membership.count({ where: { organizationId, role: 'OWNER' } })))
    throw new ForgeError('CONFLICT', 'An organization needs an owner. Hand it over first, or delete it.')
  await limitMemberKeys(ctx, member, role)
  await limitMemberInvitations(ctx, member, role)
  // A later mutation in this same request must see it too.
  const { userId, roles } = requirePrincipal(ctx)
  if (member.userId !== userId) return
  if (role) roles.set(organizationId, role)
  else roles.delete(organizationId)
}

async function setRole(ctx: Context, member: Member, role: Role) {
  if (member.role === role) return member
  const data = { role, updatedBy: requirePrincipal(ctx).actor }
  const changed = await ctx.db.membership.update({ where: { id: member.id }, data })
  await audit(ctx, 'member.role-changed', auditTarget(member), `From ${member.role} to ${role}`)
  await applyRoleChange(ctx, member, role)
  return changed
}

export const changeMemberRole = defineTransaction(async (ctx, id: string, role: Role, previousRole?: Role | null) => {
  const member = await lockMember(ctx, id)
  for (const least of ['ADMIN', member.role, role] as const) requireRole(ctx, member, least)
  if (previousRole && previousRole !== member.role) throw editConflictError()
  return setRole(ctx, member, role)
})

export const removeMember = defineTransaction(async (ctx, id: string) => {
  const member = await lockMember(ctx, id)
  const isLeaving = member.userId === requirePrincipal(ctx).userId
  if (!isLeaving) for (const least of ['ADMIN', member.role] as const) requireRole(ctx, member, least)
  await ctx.db.membership.delete({ where: { id: member.id } })
  await audit(ctx, isLeaving ? 'member.left' : 'member.removed', auditTarget(member), `Was ${member.role}`)
  await applyRoleChange(ctx, member, null)
  return member
})

export const transferOrganization = defineTransaction(async (ctx, id: string, memberId: string) => {
  const organization = await requireOrganization(ctx, id, 'OWNER')
  const organizationId = organization.id
  const userId = await lockRoles(ctx, { organizationId }, 'OWNER')
  const heir = await requireMember(ctx, memberId)
  if (heir.organizationId !== organizationId) throw notFound('member', memberId)
  if (heir.userId === userId) throw badInput('Name another member to hand it to.', 'memberId')
  const giver = await ctx.db.membership.findFirstOrThrow({
    where: { organizationId, userId },
    include: { user: true },
  })
  await setRole(ctx, heir, 'OWNER')
  await setRole(ctx, giver, 'ADMIN')
  await audit(ctx, 'organization.transferred', organizationAuditTarget(organization), `To ${heir.user.name}`)
  return organization
})
