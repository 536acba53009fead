import { ForgeError } from '@broks-forge/sdk/errors'
import type { Role } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { takeAdvisoryLock } from '../../platform/database/database.ts'
import { parseUuid } from '../../platform/ids.ts'
import { requireRole, requirePrincipal } from '../authorize.ts'

export const lockMembers = ({ db }: Context, organizationId: string) =>
  takeAdvisoryLock(db, `members ${organizationId}`)

/**
 * Serializes whatever gives or takes a role in one organization, and checks the caller's own again under the lock, so
 * that someone who is being removed cannot leave a key or an invitation behind. Gives the person behind the caller.
 */
export async function lockRoles(ctx: Context, { organizationId }: { organizationId: string }, least: Role) {
  await lockMembers(ctx, organizationId)
  const { actor, userId, roles } = requirePrincipal(ctx)
  const keyId = parseUuid('api-key', actor)
  const key = keyId ? await ctx.db.apiKey.findFirst({ where: { id: keyId, revokedAt: null } }) : null
  const personId = userId ?? key?.makerId
  const member = personId && (await ctx.db.membership.findFirst({ where: { organizationId, userId: personId } }))
  if (!member) throw new ForgeError('FORBIDDEN', 'You no longer have a role in this organization.')
  roles.set(organizationId, (key ?? member).role)
  requireRole(ctx, { organizationId }, least)
  return member.userId
}
