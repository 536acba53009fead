// Single-use links and codes. A user has one for each purpose, so a new one replaces the last.
import type { TokenPurpose } from '../../../generated/prisma/client.ts'
import type { Services } from '../../platform/context.ts'
import { sha256 } from '../../platform/fingerprint.ts'

const LIFETIME_MINUTES: Record<TokenPurpose, number> = {
  VERIFY_EMAIL: 24 * 60,
  RESET_PASSWORD: 60,
  CHANGE_PASSWORD: 10,
}

export async function storeToken({ db }: Services, userId: string, purpose: TokenPurpose, token: string) {
  const key = { userId, purpose }
  const update = { sha256: sha256(token), expiresAt: new Date(Date.now() + LIFETIME_MINUTES[purpose] * 60_000) }
  await db.accountToken.upsert({ where: { userId_purpose: key }, create: { ...key, ...update }, update })
}

const whereUnexpired = (purpose: TokenPurpose, token: string) => ({
  purpose,
  sha256: sha256(token),
  expiresAt: { gt: new Date() },
})

export const findTokenHolder = ({ db }: Services, purpose: TokenPurpose, token: string) =>
  db.user.findFirst({ where: { tokens: { some: whereUnexpired(purpose, token) } } })

/** True for exactly one of any number of callers. */
export const consumeToken = async ({ db }: Services, purpose: TokenPurpose, token: string) =>
  (await db.accountToken.deleteMany({ where: whereUnexpired(purpose, token) })).count > 0
