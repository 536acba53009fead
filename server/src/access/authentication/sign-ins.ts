// A sign-in is a family of refresh tokens, each good for one use, and the access tokens given for them.
import { badInput, notFound } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { email, validate } from '@broks-forge/sdk/schema/validation'
import { toStorableText } from '@broks-forge/sdk/text'
import * as z from 'zod'
import type { SignIn, User } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context, type Services } from '../../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../../platform/database/database.ts'
import { sha256 } from '../../platform/fingerprint.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { withPasswordRateLimit } from './rate-limits.ts'
import { requirePerson } from '../authorize.ts'
import { rememberBrowser } from './known-browsers.ts'
import { verifyPassword } from '../accounts/password-hash.ts'
import { deriveToken, createToken, signAccessToken } from './tokens.ts'

const LIFETIME_MS = 30 * 86_400_000
/** A token that comes back this soon is from a second tab, or from a reply that was lost. Later, it was stolen. */
const REUSE_GRACE_MS = 30_000

const credentialsSchema = z.object({ email, password: z.string().max(1000) })

const wrongCredentialsError = () => badInput('The e-mail address or the password is wrong.')

/** Serializes whatever starts, renews or ends one person's sign-ins. */
export const lockAccount = ({ db }: Services, userId: string) => takeAdvisoryLock(db, `account ${userId}`)

function lastUseFields({ visitor: { address, userAgent } }: Context, now: Date) {
  const expiresAt = new Date(now.getTime() + LIFETIME_MS)
  return { address, userAgent: userAgent && toStorableText(truncate(userAgent, 300)), lastUsedAt: now, expiresAt }
}

async function issueTokens(ctx: Context, row: SignIn & { user: User }, refreshToken: string) {
  ctx.visitor.setRefreshToken({ value: refreshToken, expiresAt: row.expiresAt })
  rememberBrowser(ctx, row.user, row.id)
  return { ...(await signAccessToken(ctx, row, new Date())), user: { ...row.user, signInId: row.id } }
}

export type AuthSession = Awaited<ReturnType<typeof issueTokens>>

export async function startAuthSession(request: Context, { id: userId, passwordHash }: User) {
  const token = createToken()
  const row = await inTransaction(request, async (ctx) => {
    await lockAccount(ctx, userId)
    // The password may have changed while the old one was being checked.
    if (!(await ctx.db.user.count({ where: { id: userId, passwordHash } }))) throw wrongCredentialsError()
    const refreshTokens = { create: { sha256: sha256(token) } }
    const data = { id: newUuid(), userId, ...lastUseFields(ctx, new Date()), refreshTokens }
    return ctx.db.signIn.create({ data, include: { user: true } })
  })
  return issueTokens(request, row, token)
}

export async function signIn(ctx: Context, input: unknown) {
  const given = validate(credentialsSchema, input)
  const user = await ctx.db.user.findUnique({ where: { email: given.email } })
  return withPasswordRateLimit(ctx, given.email, user, async () => {
    if (!(await verifyPassword(user?.passwordHash, given.password)) || !user) throw wrongCredentialsError()
    return startAuthSession(ctx, user)
  })
}

const findToken = ({ db }: Context, token: string) =>
  db.refreshToken.findUnique({ where: { sha256: sha256(token) }, include: { signIn: true } })

/** Each token's successor is derived from it, so two tabs that refresh at once end up with the same cookie. */
async function rotateRefreshToken(ctx: Context, presented: string, now: Date) {
  const found = await findToken(ctx, presented)
  if (!found) return null
  await lockAccount(ctx, found.signIn.userId)
  const stored = await findToken(ctx, presented)
  if (!stored || stored.signIn.expiresAt <= now) return null
  const { signInId, usedAt } = stored
  if (usedAt && now.getTime() - usedAt.getTime() > REUSE_GRACE_MS) {
    ctx.log.warn({ signInId, userId: stored.signIn.userId }, 'an old refresh token came back, which ends its sign-in')
    await ctx.db.signIn.deleteMany({ where: { id: signInId } })
    return null
  }
  let token = deriveToken(ctx, 'refresh', presented)
  if (usedAt) {
    while ((await findToken(ctx, token))?.usedAt) token = deriveToken(ctx, 'refresh', token)
  } else {
    await ctx.db.refreshToken.update({ where: { sha256: stored.sha256 }, data: { usedAt: now } })
    await ctx.db.refreshToken.create({ data: { sha256: sha256(token), signInId } })
  }
  const data = lastUseFields(ctx, now)
  return { row: await ctx.db.signIn.update({ where: { id: signInId }, data, include: { user: true } }), token }
}

export async function refreshSession(request: Context) {
  const { refreshToken } = request.visitor
  if (!refreshToken) return null
  const rotated = await inTransaction(request, (ctx) => rotateRefreshToken(ctx, refreshToken, new Date()))
  return rotated && issueTokens(request, rotated.row, rotated.token)
}

const deleteSignIn = defineTransaction(async (ctx, userId: string, id: string) => {
  await lockAccount(ctx, userId)
  return (await ctx.db.signIn.deleteMany({ where: { id, userId } })).count > 0
})

/** Either token is enough, since the access token may have expired and a script has no cookie. */
export async function signOut(ctx: Context) {
  const { visitor, principal } = ctx
  const stored = visitor.refreshToken ? await findToken(ctx, visitor.refreshToken) : null
  if (stored) await deleteSignIn(ctx, stored.signIn.userId, stored.signInId)
  if (principal?.userId && principal.signInId) await deleteSignIn(ctx, principal.userId, principal.signInId)
  visitor.setRefreshToken(null)
  return true
}

export async function endSignIn(ctx: Context, id: string) {
  const userId = requirePerson(ctx)
  const uuid = parseUuid('sign-in', id)
  if (!uuid || !(await deleteSignIn(ctx, userId, uuid))) throw notFound('sign-in', id)
  return true
}

export async function expireSignIns({ db }: Services) {
  await db.signIn.deleteMany({ where: { expiresAt: { lt: new Date() } } })
  await db.refreshToken.deleteMany({ where: { usedAt: { lt: new Date(Date.now() - LIFETIME_MS) } } })
}
