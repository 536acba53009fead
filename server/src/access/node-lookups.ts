// `node(id:)` for users, sign-ins, members, invitations and audit entries, with the same access rules as their lists.
import type { Context } from '../platform/context.ts'
import { parseUuid } from '../platform/ids.ts'
import { findMe } from './accounts/accounts.ts'
import { organizationIdsWithRole, requirePrincipal } from './authorize.ts'
import { whereInvitationIsOpen } from './organizations/invitations.ts'
import { visibleOrganizations } from './organizations/organizations.ts'

const administeredOrganizations = (ctx: Context) => ({
  id: { in: organizationIdsWithRole(ctx, 'ADMIN') },
  deletedAt: null,
})

/** A fellow member has an address, as in the members list. Anyone else who acted where the caller can look has a name. */
export async function findUser(ctx: Context, publicId: string) {
  const [{ userId, projectId }, id] = [requirePrincipal(ctx), parseUuid('user', publicId)]
  if (!id) return null
  if (id === userId) return findMe(ctx)
  const user = await ctx.db.user.findUnique({ where: { id }, select: { id: true, name: true, email: true } })
  if (!user) return null
  const organization = visibleOrganizations(ctx)
  if (userId && (await ctx.db.membership.count({ where: { userId: id, organization } }))) return user
  const inSight = { organizationId: { in: organizationIdsWithRole(ctx, 'VIEWER') }, ...(projectId && { projectId }) }
  const trace =
    (await ctx.db.artifact.findFirst({ where: { ...inSight, ownerId: id, visibility: 'PROJECT' } })) ??
    (await ctx.db.auditEntry.findFirst({ where: { ...inSight, createdBy: publicId } }))
  return trace && { ...user, email: null }
}

export async function findSignIn(ctx: Context, publicId: string) {
  const [{ userId, signInId }, id] = [requirePrincipal(ctx), parseUuid('sign-in', publicId)]
  if (!userId || !id) return null
  const row = await ctx.db.signIn.findFirst({ where: { id, userId, expiresAt: { gt: new Date() } } })
  return row && { ...row, isCurrent: id === signInId }
}

export async function findMember(ctx: Context, publicId: string) {
  const [{ userId }, id] = [requirePrincipal(ctx), parseUuid('member', publicId)]
  return userId && id ? ctx.db.membership.findFirst({ where: { id, organization: visibleOrganizations(ctx) } }) : null
}

export async function findInvitation(ctx: Context, publicId: string) {
  const [{ userId }, id] = [requirePrincipal(ctx), parseUuid('invitation', publicId)]
  if (!userId || !id) return null
  return ctx.db.invitation.findFirst({
    where: { ...whereInvitationIsOpen(), id, organization: administeredOrganizations(ctx) },
  })
}

export async function findAuditEntry(ctx: Context, publicId: string) {
  const [{ projectId }, id] = [requirePrincipal(ctx), parseUuid('audit-entry', publicId)]
  if (!id) return null
  return ctx.db.auditEntry.findFirst({
    where: { id, organization: administeredOrganizations(ctx), ...(projectId && { projectId }) },
  })
}
