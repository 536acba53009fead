import { ForgeError } from '@broks-forge/sdk/errors'
import type { ApiKey, User } from '../../../generated/prisma/client.ts'
import type { Principal, Services } from '../../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { sha256 } from '../../platform/fingerprint.ts'
import { newUuid } from '../../platform/ids.ts'
import { classifyStorageFault } from '../../platform/database/outage.ts'
import { isAccessToken, isSameToken, verifyAccessToken } from './tokens.ts'

/** How stale an API key's last use may be. Writing it on every request would make each read a write. */
const LAST_USE_STEP_MS = 60_000

/** The user that local commands act as, made with a first organization on the first start. */
export async function ensureMachineOwner(services: Services) {
  const where = { isMachineOwner: true }
  return (
    (await services.db.user.findUnique({ where })) ??
    inTransaction(services, async ({ db }) => {
      await takeAdvisoryLock(db, 'machine owner')
      const existing = await db.user.findUnique({ where })
      if (existing) return existing
      const id = newUuid()
      const by = { createdBy: `user:${id}`, updatedBy: `user:${id}` }
      const organization = { create: { id: newUuid(), name: 'Default', slug: 'default', ...by } }
      const memberships = { create: { id: newUuid(), role: 'OWNER' as const, organization, ...by } }
      return db.user.create({ data: { id, name: 'Machine owner', isPlatformAdmin: true, ...where, memberships } })
    })
  )
}

/** `signInId` is null for a local command. */
async function loadUserPrincipal({ db }: Services, user: User, signInId: string | null): Promise<Principal> {
  const memberships = await db.membership.findMany({ where: { userId: user.id, organization: { deletedAt: null } } })
  const roles = new Map(memberships.map(({ organizationId, role }) => [organizationId, role]))
  const { id, isPlatformAdmin } = user
  const isLocal = signInId === null
  return { actor: `user:${id}`, userId: id, signInId, isPlatformAdmin, isLocal, projectId: null, roles }
}

async function loadSignInPrincipal(services: Services, accessToken: string, receivedAt: Date) {
  const id = await verifyAccessToken(services, accessToken, receivedAt)
  const signIn = await services.db.signIn.findUnique({ where: { id }, include: { user: true } })
  if (!signIn || signIn.expiresAt <= new Date())
    throw new ForgeError('UNAUTHENTICATED', 'That sign-in has ended. Sign in again.')
  return loadUserPrincipal(services, signIn.user, id)
}

type PresentedKey = Pick<ApiKey, 'id' | 'projectId' | 'role' | 'expiresAt' | 'revokedAt' | 'lastUsedAt'> & {
  organizationId: string
}

async function loadApiKeyPrincipal({ db }: Services, secret: string): Promise<Principal> {
  const [key] = await db.$queryRaw<PresentedKey[]>(prepared`
    SELECT k.id, "projectId", "organizationId", role, "expiresAt", "revokedAt", "lastUsedAt"
    FROM "ApiKey" k JOIN "Project" p ON p.id = k."projectId" WHERE sha256 = ${sha256(secret)} AND p."deletedAt" IS NULL`)
  const now = new Date()
  if (!key) throw new ForgeError('UNAUTHENTICATED', 'This server does not know that API key.')
  if (key.revokedAt) throw new ForgeError('UNAUTHENTICATED', 'That API key was revoked. Make a new one.')
  if (key.expiresAt && key.expiresAt <= now)
    throw new ForgeError('UNAUTHENTICATED', 'That API key has expired. Make a new one.')
  if (now.getTime() - (key.lastUsedAt?.getTime() ?? 0) > LAST_USE_STEP_MS) {
    await db.apiKey.update({ where: { id: key.id }, data: { lastUsedAt: now } }).catch((error: unknown) => {
      // Reads go on while nothing can be written.
      if (!classifyStorageFault(error)) throw error
    })
  }
  const roles = new Map([[key.organizationId, key.role]])
  const noPerson = { userId: null, signInId: null, isPlatformAdmin: false, isLocal: false }
  return { actor: `api-key:${key.id}`, ...noPerson, projectId: key.projectId, roles }
}

export interface LocalAccess {
  /** Made at each start and written to the data folder, where only the machine's owner can read it. */
  token: string
  owner: User
}

/**
 * Reads the database on every request, so a revoked key or a removed member is out at once. An access token's expiry
 * is judged as of `receivedAt`, so a subscription lasts as long as its sign-in does.
 */
export async function authenticate(
  services: Services,
  local: LocalAccess,
  token: string | undefined,
  receivedAt: Date,
) {
  if (!token) return null
  if (isSameToken(token, local.token)) return loadUserPrincipal(services, local.owner, null)
  return isAccessToken(token) ? loadSignInPrincipal(services, token, receivedAt) : loadApiKeyPrincipal(services, token)
}
