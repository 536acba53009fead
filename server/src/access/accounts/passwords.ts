// Resetting a forgotten password and changing a known one. Both end every sign-in.
import { randomInt } from 'node:crypto'
import { badInput } from '@broks-forge/sdk/errors'
import { email, validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { User } from '../../../generated/prisma/client.ts'
import type { Context, Services } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { newUuid } from '../../platform/ids.ts'
import { findTokenHolder, consumeToken, storeToken } from './account-tokens.ts'
import { countAttempt, resetAttempts, withPasswordRateLimit, getClientNetwork } from '../authentication/rate-limits.ts'
import { rememberBrowser } from '../authentication/known-browsers.ts'
import { changeCodeMail, requireMailer, resetMail } from './mails.ts'
import { hashPassword, verifyPassword, passwordSchema } from './password-hash.ts'
import { lockAccount } from '../authentication/sign-ins.ts'
import { createToken } from '../authentication/tokens.ts'
import { requireEmail, requireUser } from './users.ts'

const resetRequestSchema = z.object({ email })
const passwordChangeSchema = z.object({
  currentPassword: z.string().max(1000),
  newPassword: passwordSchema,
  code: z.string().trim().default(''),
})

/** `confirm` consumes the link or the code, in the same transaction. */
async function replacePassword(request: Context, user: User, plain: string, confirm: (ctx: Context) => Promise<void>) {
  const passwordHash = await hashPassword(plain)
  await inTransaction(request, async (ctx) => {
    await lockAccount(ctx, user.id)
    await confirm(ctx)
    await ctx.db.user.update({ where: { id: user.id }, data: { passwordHash } })
    await ctx.db.signIn.deleteMany({ where: { userId: user.id } })
    await ctx.db.accountToken.deleteMany({ where: { userId: user.id, purpose: { not: 'VERIFY_EMAIL' } } })
  })
  request.log.info({ userId: user.id }, 'a password was replaced')
  return { ...user, passwordHash }
}

/** Null when nobody has that address. It checks no caller, so only the operator and the address's holder may see it. */
export async function createResetLink(services: Services, baseUrl: string, address: string) {
  const user = await services.db.user.findUnique({ where: validate(resetRequestSchema, { email: address }) })
  if (!user) return null
  const token = createToken()
  await storeToken(services, user.id, 'RESET_PASSWORD', token)
  return `${baseUrl}/reset-password#${token}`
}

export async function requestPasswordReset(ctx: Context, input: unknown) {
  const { email: address } = validate(resetRequestSchema, input)
  const mailer = requireMailer(ctx, 'Ask whoever runs it for a link from `forge reset-link`.')
  await countAttempt(ctx, 'mail by address', getClientNetwork(ctx))
  await countAttempt(ctx, 'mail by account', address)
  // Even the look-up is left for later, so that the reply takes as long for an unknown address.
  const link = createResetLink(ctx, ctx.baseUrl, address)
  mailer.inBackground(link.then((made) => (made ? mailer.send(resetMail(address, made)) : undefined)))
  return true
}

export async function resetPassword(request: Context, token: string, input: unknown) {
  const given = validate(z.object({ password: passwordSchema }), input)
  const deadLink = badInput('That link has expired or was already used. Ask for a new one.', 'token')
  const user = await findTokenHolder(request, 'RESET_PASSWORD', token)
  if (!user) throw deadLink
  const changed = await replacePassword(request, user, given.password, async (ctx) => {
    if (!(await consumeToken(ctx, 'RESET_PASSWORD', token))) throw deadLink
  })
  await resetAttempts(request, requireEmail(user))
  rememberBrowser(request, changed, newUuid())
  return true
}

/** Includes the user's id, since two users may be sent the same code. */
const toCodeToken = (user: User, code: string) => `${user.id} ${code}`

export async function requestPasswordChangeCode(ctx: Context) {
  const user = await requireUser(ctx)
  const mailer = requireMailer(ctx, 'Change your password without a code.')
  await countAttempt(ctx, 'mail by account', user.id)
  const code = String(randomInt(1_000_000)).padStart(6, '0')
  await storeToken(ctx, user.id, 'CHANGE_PASSWORD', toCodeToken(user, code))
  await mailer.send(changeCodeMail(requireEmail(user), code))
  return true
}

export async function changePassword(request: Context, input: object) {
  const user = await requireUser(request)
  const { currentPassword, newPassword, code } = validate(passwordChangeSchema, withoutNulls(input))
  if (request.mailer && !code) throw badInput('Ask for a code by e-mail, and enter it here.', 'code')
  const wrongPassword = badInput('That is not your current password.', 'currentPassword')
  // Whoever has the password can become any number of known browsers, so a code is guessed under the common limits.
  const changed = await withPasswordRateLimit(request, requireEmail(user), request.mailer ? null : user, async () => {
    if (!(await verifyPassword(user.passwordHash, currentPassword))) throw wrongPassword
    return replacePassword(request, user, newPassword, async (ctx) => {
      // A reset that came first must not be undone with the password that it replaced.
      if ((await requireUser(ctx)).passwordHash !== user.passwordHash) throw wrongPassword
      if (ctx.mailer && !(await consumeToken(ctx, 'CHANGE_PASSWORD', toCodeToken(user, code))))
        throw badInput('That code is wrong or has expired. Check it, or ask for a new one.', 'code')
    })
  })
  request.visitor.setRefreshToken(null)
  rememberBrowser(request, changed, newUuid())
  return true
}
