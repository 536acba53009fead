// Creating an account, by set-up or registration, and editing one's own.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { email, name, validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { User } from '../../../generated/prisma/client.ts'
import type { Context, Services } from '../../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../../platform/database/database.ts'
import { newUuid } from '../../platform/ids.ts'
import { countAttempt, getClientNetwork } from '../authentication/rate-limits.ts'
import { requireUpdated, requirePerson, requirePrincipal } from '../authorize.ts'
import { joinOrganization, requireInvitation } from '../organizations/invitations.ts'
import { hashPassword, passwordSchema } from './password-hash.ts'
import { startAuthSession } from '../authentication/sign-ins.ts'
import { deriveToken, isSameToken } from '../authentication/tokens.ts'
import { mailVerificationLink } from './email-verification.ts'

const newAccountSchema = z.object({ name, email, password: passwordSchema })

const AWAITS_SET_UP = { isMachineOwner: true, passwordHash: null }

export const needsSetUp = async ({ db }: Services) => (await db.user.count({ where: AWAITS_SET_UP })) > 0

/** Derived, so that every process prints the same link at every start. Null once it has been used. */
async function deriveSetUpToken(services: Services) {
  const owner = await services.db.user.findFirst({ where: AWAITS_SET_UP })
  return owner && deriveToken(services, 'set-up', owner.id)
}

export async function createSetUpLink(services: Services, baseUrl: string) {
  const token = await deriveSetUpToken(services)
  return token && `${baseUrl}/set-up#${token}`
}

async function requireUnusedEmail({ db }: Context, address: string) {
  await takeAdvisoryLock(db, `address ${address}`)
  if (await db.user.count({ where: { email: address } })) {
    const message = 'That address already has an account. Sign in, or reset its password.'
    throw new ForgeError('CONFLICT', message, { fields: [{ path: 'email', message }] })
  }
}

function welcome(ctx: Context, user: User) {
  const { mailer } = ctx
  if (mailer && !user.emailVerified) mailer.inBackground(mailVerificationLink(ctx, mailer, user))
  return startAuthSession(ctx, user)
}

const alreadySetUpError = () =>
  new ForgeError('CONFLICT', 'This server is already set up. Sign in, or ask for an invitation.')

export async function completeSetUp(request: Context, input: { token: string }) {
  const expected = await deriveSetUpToken(request)
  if (!expected) throw alreadySetUpError()
  if (!isSameToken(input.token, expected))
    throw badInput('That is not the set-up link. Open the one that `forge serve` prints.', 'token')
  const { password: plain, ...fields } = validate(newAccountSchema, input)
  const data = { ...fields, passwordHash: await hashPassword(plain) }
  const [owner] = await inTransaction(request, async (ctx) => {
    await requireUnusedEmail(ctx, fields.email)
    return ctx.db.user.updateManyAndReturn({ where: AWAITS_SET_UP, data })
  })
  if (!owner) throw alreadySetUpError()
  return welcome(request, owner)
}

export async function register(request: Context, input: { invitationToken?: string | null | undefined }) {
  const { invitationToken } = input
  if (!invitationToken && !request.config.openSignUp)
    throw new ForgeError('FORBIDDEN', 'People join this server by invitation. Ask an administrator for one.')
  const { password: plain, ...fields } = validate(newAccountSchema, input)
  const invitation = invitationToken ? await requireInvitation(request, invitationToken, fields.email) : null
  if (!invitation) await countAttempt(request, 'sign-up by address', getClientNetwork(request))
  const data = { id: newUuid(), ...fields, passwordHash: await hashPassword(plain) }
  const user = await inTransaction(request, async (ctx) => {
    await requireUnusedEmail(ctx, fields.email)
    const created = await ctx.db.user.create({ data })
    return invitation ? joinOrganization(ctx, created, invitation) : created
  })
  return welcome(request, user)
}

export async function findMe(ctx: Context) {
  const { userId, signInId } = requirePrincipal(ctx)
  return userId ? { ...(await ctx.db.user.findUniqueOrThrow({ where: { id: userId } })), signInId } : null
}

export async function updateUser(ctx: Context, input: object) {
  const id = requirePerson(ctx)
  const { previousName, ...fields } = validate(z.object({ name, previousName: name }).partial(), withoutNulls(input))
  const edit = { where: { id, name: previousName }, data: { ...fields, updatedAt: new Date() } }
  return { ...requireUpdated(await ctx.db.user.updateManyAndReturn(edit)), signInId: requirePrincipal(ctx).signInId }
}
