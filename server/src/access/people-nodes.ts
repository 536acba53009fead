// `node(id:)` for users, sign-ins, members, invitations and audit entries, with the same access rules as their lists.
import type { Context } from '../platform/context.ts'
import { uuidOf } from '../platform/ids.ts'
import { findMe } from './accounts.ts'
import { organizationsWhere, signedIn } from './authorize.ts'
import { openInvitations } from './invitations.ts'
import { visibleOrganizations } from './organizations.ts'

const administered = (ctx: Context) => ({ id: { in: organizationsWhere(ctx, 'ADMIN') }, deletedAt: null })

/** A fellow member has an address, as in the members list. Anyone else who acted where the caller can look has a name. */
export async function findUser(ctx: Context, publicId: string) {
  const [{ userId, projectId }, id] = [signedIn(ctx), uuidOf('user', publicId)]
  if (!id) return null
  if (id === userId) return findMe(ctx)
  const user = await ctx.db.user.findUnique({ where: { id }, select: { id: true, name: true, email: true } })
  if (!user) return null
  const organization = visibleOrganizations(ctx)
  if (userId && (await ctx.db.membership.count({ where: { userId: id, organization } }))) return user
  const inSight = { organizationId: { in: organizationsWhere(ctx, 'VIEWER') }, ...(projectId && { projectId }) }
  const trace =
    (await ctx.db.artifact.findFirst({ where: { ...inSight, ownerId: id, visibility: 'PROJECT' } })) ??
    (await ctx.db.auditEntry.findFirst({ where: { ...inSight, createdBy: publicId } }))
  return trace && { ...user, email: null }
}

export async function findSignIn(ctx: Context, publicId: string) {
  const [{ userId, signInId }, id] = [signedIn(ctx), uuidOf('sign-in', publicId)]
  if (!userId || !id) return null
  const row = await ctx.db.signIn.findFirst({ where: { id, userId, expiresAt: { gt: new Date() } } })
  return row && { ...row, isCurrent: id === signInId }
}

export async function findMember(ctx: Context, publicId: string) {
  const [{ userId }, id] = [signedIn(ctx), uuidOf('member', publicId)]
  return userId && id ? ctx.db.membership.findFirst({ where: { id, organization: visibleOrganizations(ctx) } }) : null
}

export async function findInvitation(ctx: Context, publicId: string) {
  const [{ userId }, id] = [signedIn(ctx), uuidOf('invitation', publicId)]
  if (!userId || !id) return null
  return ctx.db.invitation.findFirst({ where: { ...openInvitations(), id, organization: administered(ctx) } })
}

export async function findAuditEntry(ctx: Context, publicId: string) {
  const [{ projectId }, id] = [signedIn(ctx), uuidOf('audit-entry', publicId)]
  if (!id) return null
  return ctx.db.auditEntry.findFirst({
    where: { id, organization: administered(ctx), ...(projectId && { projectId }) },
  })
}
