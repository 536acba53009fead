// Rate limits on password attempts and on requests that send mail. The counts are in the database, so they hold across API processes.
import { ForgeError } from '@broks-forge/sdk/errors'
import { pluralize } from '@broks-forge/sdk/format'
import ipaddr from 'ipaddr.js'
import { RateLimiterPostgres } from 'rate-limiter-flexible'
import type { User } from '../../../generated/prisma/client.ts'
import type { Context, Services } from '../../platform/context.ts'
import { findBrowserToken } from './known-browsers.ts'
import { sha256 } from '../../platform/fingerprint.ts'

const WINDOW_SECONDS = 15 * 60

const LIMITS = {
  'password by account': 10,
  'password by address': 50,
  'password by browser': 10,
  'mail by account': 5,
  'mail by address': 20,
  'sign-up by address': 20,
  'invitation by account': 100,
}

type Limit = keyof typeof LIMITS

function createLimiter({ pool }: Services, limit: Limit) {
  const store = { storeClient: pool, storeType: 'pool', tableName: 'RateLimit', tableCreated: true }
  const rule = { keyPrefix: limit, points: LIMITS[limit], duration: WINDOW_SECONDS }
  return new RateLimiterPostgres({ ...store, ...rule, clearExpiredByTimeout: false })
}

/** One IPv6 customer has a whole /64 to choose addresses from. */
export function getClientNetwork({ visitor: { address } }: Pick<Context, 'visitor'>) {
  return ipaddr.IPv6.isValid(address) ? ipaddr.IPv6.parse(address).parts.slice(0, 4).join(':') : address
}

/** Call it outside any transaction: it takes a connection of its own. */
export async function countAttempt(ctx: Context, limit: Limit, subject: string) {
  const { consumedPoints, msBeforeNext } = await createLimiter(ctx, limit).penalty(sha256(subject))
  if (consumedPoints <= LIMITS[limit]) return
  const retryAfterSeconds = Math.max(1, Math.ceil(msBeforeNext / 1000))
  const wait = pluralize(Math.ceil(retryAfterSeconds / 60), 'minute')
  throw new ForgeError('RATE_LIMITED', `Too many attempts. Try again in ${wait}.`, { retryAfterSeconds })
}

export async function resetAttempts(ctx: Context, email: string) {
  await createLimiter(ctx, 'password by account').delete(sha256(email))
}

/** A known browser has its own count: others' failed attempts do not block it, and its sign-in does not reset theirs. */
async function withKnownBrowserLimit<T>(ctx: Context, email: string, token: string, guess: () => Promise<T>) {
  await countAttempt(ctx, 'password by browser', token)
  const result = await guess().catch(async (error: unknown) => {
    await createLimiter(ctx, 'password by address').penalty(sha256(getClientNetwork(ctx)))
    await createLimiter(ctx, 'password by account').penalty(sha256(email))
    throw error
  })
  await createLimiter(ctx, 'password by browser').delete(sha256(token))
  return result
}

/**
 * Counts the guess before it is checked, so that parallel ones cannot slip past, and takes it back if it was right.
 * A browser that is known to `user` has a count of its own.
 */
export async function withPasswordRateLimit<T>(
  ctx: Context,
  email: string,
  user: User | null,
  guess: () => Promise<T>,
) {
  const token = findBrowserToken(ctx, user)
  if (token) return withKnownBrowserLimit(ctx, email, token, guess)
  await countAttempt(ctx, 'password by address', getClientNetwork(ctx))
  await countAttempt(ctx, 'password by account', email)
  const result = await guess()
  await createLimiter(ctx, 'password by address').reward(sha256(getClientNetwork(ctx)))
  await resetAttempts(ctx, email)
  return result
}

export const expireAttempts = ({ db }: Services) => db.rateLimit.deleteMany({ where: { expire: { lt: Date.now() } } })
