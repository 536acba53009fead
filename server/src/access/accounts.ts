// Creating an account, by set-up or registration, and editing one's own.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { email, name, validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { User } from '../../generated/prisma/client.ts'
import type { Context, Services } from '../platform/context.ts'
import { inTransaction, lock } from '../platform/database.ts'
import { newUuid } from '../platform/ids.ts'
import { countAttempt, networkOf } from './attempts.ts'
import { freshEdit, requirePerson, signedIn } from './authorize.ts'
import { join, requireInvitation } from './invitations.ts'
import { hashPassword, password } from './password-hash.ts'
import { startSession } from './sign-ins.ts'
import { derivedToken, isSameToken } from './tokens.ts'
import { mailVerificationLink } from './verification.ts'

const newAccount = z.object({ name, email, password })

const AWAITS_SET_UP = { isMachineOwner: true, passwordHash: null }

export const needsSetUp = async ({ db }: Services) => (await db.user.count({ where: AWAITS_SET_UP })) > 0

/** Derived, so that every process prints the same link at every start. Null once it has been used. */
async function setUpToken(services: Services) {
  const owner = await services.db.user.findFirst({ where: AWAITS_SET_UP })
  return owner && derivedToken(services, 'set-up', owner.id)
}

export async function setUpLink(services: Services, baseUrl: string) {
  const token = await setUpToken(services)
  return token && `${baseUrl}/set-up#${token}`
}

async function claimAddress({ db }: Context, address: string) {
  await lock(db, `address ${address}`)
  if (await db.user.count({ where: { email: address } })) {
    const message = 'That address already has an account. Sign in, or reset its password.'
    throw new ForgeError('CONFLICT', message, { fields: [{ path: 'email', message }] })
  }
}

function welcome(ctx: Context, user: User) {
  const { mailer } = ctx
  if (mailer && !user.emailVerified) mailer.inBackground(mailVerificationLink(ctx, mailer, user))
  return startSession(ctx, user)
}

const alreadySetUp = () =>
  new ForgeError('CONFLICT', 'This server is already set up. Sign in, or ask for an invitation.')

export async function completeSetUp(request: Context, input: { token: string }) {
  const expected = await setUpToken(request)
  if (!expected) throw alreadySetUp()
  if (!isSameToken(input.token, expected))
    throw badInput('That is not the set-up link. Open the one that `forge serve` prints.', 'token')
  const { password: plain, ...fields } = validate(newAccount, input)
  const data = { ...fields, passwordHash: await hashPassword(plain) }
  const [owner] = await inTransaction(request, async (ctx) => {
    await claimAddress(ctx, fields.email)
    return ctx.db.user.updateManyAndReturn({ where: AWAITS_SET_UP, data })
  })
  if (!owner) throw alreadySetUp()
  return welcome(request, owner)
}

export async function register(request: Context, input: { invitationToken?: string | null | undefined }) {
  const { invitationToken } = input
  if (!invitationToken && !request.config.openSignUp)
    throw new ForgeError('FORBIDDEN', 'People join this server by invitation. Ask an administrator for one.')
  const { password: plain, ...fields } = validate(newAccount, input)
  const invitation = invitationToken ? await requireInvitation(request, invitationToken, fields.email) : null
  if (!invitation) await countAttempt(request, 'sign-up by address', networkOf(request))
  const data = { id: newUuid(), ...fields, passwordHash: await hashPassword(plain) }
  const user = await inTransaction(request, async (ctx) => {
    await claimAddress(ctx, fields.email)
    const created = await ctx.db.user.create({ data })
    return invitation ? join(ctx, created, invitation) : created
  })
  return welcome(request, user)
}

export async function findMe(ctx: Context) {
  const { userId, signInId } = signedIn(ctx)
  return userId ? { ...(await ctx.db.user.findUniqueOrThrow({ where: { id: userId } })), signInId } : null
}

export async function updateUser(ctx: Context, input: object) {
  const id = requirePerson(ctx)
  const { previousName, ...fields } = validate(z.object({ name, previousName: name }).partial(), withoutNulls(input))
  const edit = { where: { id, name: previousName }, data: { ...fields, updatedAt: new Date() } }
  return { ...freshEdit(await ctx.db.user.updateManyAndReturn(edit)), signInId: signedIn(ctx).signInId }
}
