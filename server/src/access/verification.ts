import { badInput } from '@broks-forge/sdk/errors'
import type { User } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database.ts'
import type { Mailer } from '../platform/mail.ts'
import { holderOf, spendToken, storeToken } from './account-tokens.ts'
import { countAttempt } from './attempts.ts'
import { requireMailer, verificationMail } from './mails.ts'
import { newToken } from './tokens.ts'
import { addressOf, requireUser } from './users.ts'

export async function mailVerificationLink(ctx: Context, mailer: Mailer, user: User) {
  const token = newToken()
  await storeToken(ctx, user.id, 'VERIFY_EMAIL', token)
  await mailer.send(verificationMail(addressOf(user), `${ctx.baseUrl}/verify-email#${token}`))
}

export async function sendVerificationEmail(ctx: Context) {
  const user = await requireUser(ctx)
  if (user.emailVerified) return false
  const mailer = requireMailer(ctx, 'Your account works without a confirmed address.')
  await countAttempt(ctx, 'mail by account', user.id)
  await mailVerificationLink(ctx, mailer, user)
  return true
}

export function verifyEmail(request: Context, token: string) {
  return inTransaction(request, async (ctx) => {
    const user = await holderOf(ctx, 'VERIFY_EMAIL', token)
    if (!user || !(await spendToken(ctx, 'VERIFY_EMAIL', token)))
      throw badInput('That link has expired or was already used. Sign in and ask for a new one.', 'token')
    await ctx.db.user.update({ where: { id: user.id }, data: { emailVerified: true } })
    return true
  })
}
