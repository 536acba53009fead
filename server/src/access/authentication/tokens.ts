import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto'
import { ForgeError } from '@broks-forge/sdk/errors'
import { errors, jwtVerify, SignJWT } from 'jose'
import type { Services } from '../../platform/context.ts'
import { sha256 } from '../../platform/fingerprint.ts'

const ACCESS_TOKEN_SECONDS = 15 * 60
const AUDIENCE = 'broks-forge'

type Signer = Pick<Services, 'signingKey'>
type Purpose = 'set-up' | 'refresh' | 'browser' | 'api-key'

export const createToken = () => randomBytes(32).toString('base64url')

/** Derived from the signing key, so every process of this install gets the same token and nobody else can compute it. */
export const deriveToken = ({ signingKey }: Signer, purpose: Purpose, seed: string) =>
  createHmac('sha256', signingKey).update(`${purpose} ${seed}`).digest('base64url')

export const isSameToken = (a: string, b: string) => timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)))

/** No API key has a dot in it. */
export const isAccessToken = (token: string) => token.split('.').length === 3

export async function signAccessToken({ signingKey }: Signer, signIn: { id: string; userId: string }, now: Date) {
  const expiry = Math.floor(now.getTime() / 1000) + ACCESS_TOKEN_SECONDS
  const accessToken = await new SignJWT({ sid: signIn.id })
    .setProtectedHeader({ alg: 'HS256' })
    .setSubject(`user:${signIn.userId}`)
    .setAudience(AUDIENCE)
    .setIssuedAt(now)
    .setExpirationTime(expiry)
    .sign(signingKey)
  return { accessToken, expiresAt: new Date(expiry * 1000) }
}

/** Gives the id of the token's sign-in. Roles are not in a token, so they cannot go stale there. */
export async function verifyAccessToken({ signingKey }: Signer, token: string, now: Date) {
  const checks = { algorithms: ['HS256'], audience: AUDIENCE, requiredClaims: ['exp', 'sid'], currentDate: now }
  try {
    return (await jwtVerify<{ sid: string }>(token, signingKey, checks)).payload.sid
  } catch (error) {
    const problem = error instanceof errors.JWTExpired ? 'has expired' : 'is not valid here'
    throw new ForgeError('UNAUTHENTICATED', `That access token ${problem}. Refresh the session, or sign in again.`)
  }
}
