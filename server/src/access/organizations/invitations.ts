import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { email, validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { Prisma, type Invitation, type Membership, type Role, type User } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { sha256 } from '../../platform/fingerprint.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { pageNewestFirst, type PageArgs } from '../../platform/graphql/paging.ts'
import { countAttempt } from '../authentication/rate-limits.ts'
import { audit, auditAs } from '../audit.ts'
import { hasRoleAtLeast, requirePerson, requireRole, ROLES, rolesAbove, requirePrincipal } from '../authorize.ts'
import { invitationMail } from '../accounts/mails.ts'
import { IN_LIVE_ORGANIZATION, requireOrganization, visibleOrganizations } from './organizations.ts'
import { lockMembers, lockRoles } from './role-lock.ts'
import { createToken } from '../authentication/tokens.ts'
import { requireEmail, requireUser } from '../accounts/users.ts'

const LIFETIME_MS = 7 * 86_400_000

const invitationSchema = z.object({ email, role: z.enum(ROLES).default('MEMBER') })

export const whereInvitationIsOpen = (): Prisma.InvitationWhereInput => ({
  closedAt: null,
  expiresAt: { gt: new Date() },
  organization: { deletedAt: null },
})

export function listOpenInvitations(ctx: Context, organizationId: string, args: PageArgs) {
  const isOpen = Prisma.sql`"closedAt" IS NULL AND "expiresAt" > ${new Date()} AND ${IN_LIVE_ORGANIZATION}`
  return pageNewestFirst(ctx, args, 'Invitation', Prisma.sql`"organizationId" = ${organizationId}::uuid AND ${isOpen}`)
}

const auditTarget = (row: Invitation) => ({ ...row, id: `invitation:${row.id}`, name: row.email })

const invalidInvitationError = () =>
  badInput('That invitation has expired, or was used or withdrawn. Ask for a new one.', 'token')

/** Gives those that were still open. */
const close = ({ db }: Context, which: Prisma.InvitationWhereInput) =>
  db.invitation.updateManyAndReturn({ where: { ...whereInvitationIsOpen(), ...which }, data: { closedAt: new Date() } })

async function revoke(ctx: Context, which: Prisma.InvitationWhereInput, why?: string) {
  for (const invitation of await close(ctx, which)) await audit(ctx, 'invitation.revoked', auditTarget(invitation), why)
}

export async function inviteMember(request: Context, input: { organizationId: string }) {
  const organization = await requireOrganization(request, input.organizationId, 'ADMIN')
  const data = { ...validate(invitationSchema, withoutNulls(input)), organizationId: organization.id }
  const inviter = await requireUser(request)
  await countAttempt(request, 'invitation by account', inviter.id)
  const token = createToken()
  const invitation = await inTransaction(request, async (ctx) => {
    await lockRoles(ctx, data, 'ADMIN')
    requireRole(ctx, data, data.role)
    if (await ctx.db.membership.count({ where: { organizationId: organization.id, user: { email: data.email } } }))
      throw new ForgeError('CONFLICT', `${data.email} is already a member. Change their role instead.`)
    await revoke(ctx, { organizationId: organization.id, email: data.email }, 'Replaced by a new one')
    const stored = { sha256: sha256(token), expiresAt: new Date(Date.now() + LIFETIME_MS) }
    const created = await ctx.db.invitation.create({
      data: { id: newUuid(), ...data, ...stored, createdBy: requirePrincipal(ctx).actor },
    })
    await audit(ctx, 'invitation.created', auditTarget(created), `As ${data.role}`)
    return created
  })

  const link = `${request.baseUrl}/invitation#${token}`
  const mail = invitationMail(data.email, inviter.name, organization.name, data.role, link)
  // If the mail server is down, the inviter passes the link on, as they would with none.
  const wasMailed = await request.mailer?.send(mail).then(
    () => true,
    () => false,
  )
  if (wasMailed) await request.db.invitation.update({ where: { id: invitation.id }, data: { wasMailed } })
  return { invitation, link: wasMailed ? null : link }
}

export const revokeInvitation = defineTransaction(async (ctx, id: string) => {
  const organization = visibleOrganizations(ctx)
  const uuid = parseUuid('invitation', id)
  const invitation = uuid && (await ctx.db.invitation.findFirst({ where: { id: uuid, organization } }))
  if (!invitation) throw notFound('invitation', id)
  requireRole(ctx, invitation, 'ADMIN')
  requirePerson(ctx)
  await revoke(ctx, { id: invitation.id })
  return invitation
})

/** An inviter may hold the link, so those that they could no longer make are withdrawn. `role` is null once they left. */
export function limitMemberInvitations(ctx: Context, { organizationId, userId }: Membership, role: Role | null) {
  const beyond = role && hasRoleAtLeast(role, 'ADMIN') ? rolesAbove(role) : ROLES
  const theirs = { organizationId, createdBy: `user:${userId}`, role: { in: beyond } }
  return revoke(ctx, theirs, 'Its sender may no longer give that role')
}

const findByToken = ({ db }: Context, token: string) =>
  db.invitation.findFirst({
    where: { ...whereInvitationIsOpen(), sha256: sha256(token) },
    include: { organization: true },
  })

export async function previewInvitation(ctx: Context, token: string) {
  const invitation = await findByToken(ctx, token)
  if (!invitation) return null
  const hasAccount = (await ctx.db.user.count({ where: { email: invitation.email } })) > 0
  return { email: invitation.email, role: invitation.role, organizationName: invitation.organization.name, hasAccount }
}

export async function requireInvitation(ctx: Context, token: string, address: string) {
  const invitation = await findByToken(ctx, token)
  if (!invitation) throw invalidInvitationError()
  if (invitation.email !== address)
    throw badInput(`This invitation is for ${invitation.email}. Use that address, or ask for another.`, 'email')
  return invitation
}

/** Consumes the invitation, and returns the updated user. Call it inside a transaction. */
export async function joinOrganization(ctx: Context, user: User, { id, organizationId, role, wasMailed }: Invitation) {
  await lockMembers(ctx, organizationId)
  if ((await close(ctx, { id })).length === 0) throw invalidInvitationError()
  const actor = `user:${user.id}`
  const key = { organizationId, userId: user.id }
  // The machine's owner can be invited before they have an address, to an organization that they are already in.
  if (await ctx.db.membership.count({ where: key })) throw new ForgeError('CONFLICT', 'You are already a member.')
  const member = await ctx.db.membership.create({
    data: { id: newUuid(), ...key, role, createdBy: actor, updatedBy: actor },
  })
  const target = { id: `member:${member.id}`, name: user.name, organizationId }
  await auditAs(ctx, actor, 'member.joined', target, `As ${role}`)
  return wasMailed ? ctx.db.user.update({ where: { id: user.id }, data: { emailVerified: true } }) : user
}

export async function acceptInvitation(request: Context, token: string) {
  const user = await requireUser(request)
  const invitation = await requireInvitation(request, token, requireEmail(user))
  await inTransaction(request, (ctx) => joinOrganization(ctx, user, invitation))
  requirePrincipal(request).roles.set(invitation.organizationId, invitation.role)
  return invitation.organization
}
