// A browser that has signed in to an account keeps a token for it, which outlives the sign-in. Its wrong passwords are
// counted apart, so that nobody else's can lock it out. The token lets nobody in, and ends with the password.
import type { User } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { deriveToken, isSameToken } from './tokens.ts'

/** The accounts that one browser is known to. */
const MAX_ACCOUNTS = 10

type Account = Pick<User, 'id' | 'passwordHash'>

const deriveBrowserToken = (ctx: Context, { id, passwordHash }: Account, seed: string) =>
  `${seed}.${deriveToken(ctx, 'browser', `${id} ${passwordHash} ${seed}`)}`

/** It does the same work when there is no such account, so that the reply takes as long. */
export function findBrowserToken(ctx: Context, user: Account | null) {
  const account = user ?? { id: '', passwordHash: null }
  const isOwn = (token: string) => isSameToken(token, deriveBrowserToken(ctx, account, token.split('.')[0] ?? ''))
  return ctx.visitor.browserTokens.slice(0, MAX_ACCOUNTS).find(isOwn)
}

/** Each token has guesses of its own, so only a right password, or a reset, may give a new `seed`. */
export function rememberBrowser(ctx: Context, user: Account, seed: string) {
  const token = findBrowserToken(ctx, user) ?? deriveBrowserToken(ctx, user, seed)
  const others = ctx.visitor.browserTokens.filter((other) => other !== token)
  ctx.visitor.setBrowserTokens([token, ...others].slice(0, MAX_ACCOUNTS))
}
