import { badInput } from '@broks-forge/sdk/errors'
import type { User } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import type { Mailer } from '../../platform/network/mail.ts'
import { findTokenHolder, consumeToken, storeToken } from './account-tokens.ts'
import { countAttempt } from '../authentication/rate-limits.ts'
import { requireMailer, verificationMail } from './mails.ts'
import { createToken } from '../authentication/tokens.ts'
import { requireEmail, requireUser } from './users.ts'

export async function mailVerificationLink(ctx: Context, mailer: Mailer, user: User) {
  const token = createToken()
  await storeToken(ctx, user.id, 'VERIFY_EMAIL', token)
  await mailer.send(verificationMail(requireEmail(user), `${ctx.baseUrl}/verify-email#${token}`))
}

export async function sendVerificationEmail(ctx: Context) {
  const user = await requireUser(ctx)
  if (user.emailVerified) return false
  const mailer = requireMailer(ctx, 'Your account works without a confirmed address.')
  await countAttempt(ctx, 'mail by account', user.id)
  await mailVerificationLink(ctx, mailer, user)
  return true
}

export const verifyEmail = defineTransaction(async (ctx, token: string) => {
  const user = await findTokenHolder(ctx, 'VERIFY_EMAIL', token)
  if (!user || !(await consumeToken(ctx, 'VERIFY_EMAIL', token)))
    throw badInput('That link has expired or was already used. Sign in and ask for a new one.', 'token')
  await ctx.db.user.update({ where: { id: user.id }, data: { emailVerified: true } })
  return true
})
