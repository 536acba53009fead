// An organization asks for a private origin, and a platform administrator answers. Approving it removes the request.
import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { reasonText, validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { Prisma, TargetRequest } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { refuseBlockedTarget } from '../../platform/network/address-guard.ts'
import { audit } from '../audit.ts'
import { requirePerson, requirePlatformAdmin, requireRole, requirePrincipal } from '../authorize.ts'
import { requireOrganization, visibleOrganizations } from '../organizations/organizations.ts'
import { lockTargets, parseOrigin } from './targets.ts'

const MAX_WAITING = 20

const reasonSchema = z.object({ reason: reasonText(500).optional() })

const requestAuditTarget = ({ origin: name, organizationId }: TargetRequest) => ({ name, organizationId })

/** Asking again changes nothing while the request waits, and replaces one that was declined. */
export async function createTargetRequest(request: Context, input: { organizationId: string; origin: string }) {
  const { id: organizationId } = await requireOrganization(request, input.organizationId, 'ADMIN')
  const [origin, { reason }] = [parseOrigin(input.origin), validate(reasonSchema, withoutNulls(input))]
  await refuseBlockedTarget(origin, [{ origin }])
  return inTransaction(request, async (ctx) => {
    await lockTargets(ctx, organizationId)
    const where = { organizationId, origin }
    if (await ctx.db.approvedTarget.count({ where })) throw new ForgeError('CONFLICT', `${origin} is approved already.`)
    const waiting = await ctx.db.targetRequest.findMany({ where: { organizationId, declinedAt: null } })
    const earlier = waiting.find((each) => each.origin === origin)
    if (earlier) return earlier
    if (waiting.length >= MAX_WAITING)
      throw new ForgeError('CONFLICT', `${MAX_WAITING} requests are waiting already. Withdraw one, or await an answer.`)
    await ctx.db.targetRequest.deleteMany({ where })
    const made = await ctx.db.targetRequest.create({
      data: { id: newUuid(), ...where, reason, createdBy: requirePrincipal(ctx).actor },
    })
    await audit(ctx, 'target.requested', requestAuditTarget(made), reason)
    return made
  })
}

/** The request as it is once the lock is held. */
async function lockRequest(ctx: Context, id: string, organization: Prisma.OrganizationWhereInput) {
  const uuid = parseUuid('target-request', id)
  async function find() {
    const found = uuid && (await ctx.db.targetRequest.findFirst({ where: { id: uuid, organization } }))
    if (!found) throw notFound('request', id, ' It may have been approved or withdrawn.')
    return found
  }
  await lockTargets(ctx, (await find()).organizationId)
  return find()
}

export function declineTargetRequest(request: Context, id: string, input: object) {
  requirePlatformAdmin(request)
  const { reason } = validate(reasonSchema, withoutNulls(input))
  return inTransaction(request, async (ctx) => {
    const found = await lockRequest(ctx, id, { deletedAt: null })
    if (found.declinedAt) return found
    await audit(ctx, 'target.declined', requestAuditTarget(found), reason)
    const data = { declinedAt: new Date(), declineReason: reason }
    return ctx.db.targetRequest.update({ where: { id: found.id }, data })
  })
}

export const withdrawTargetRequest = defineTransaction(async (ctx, id: string) => {
  const found = await lockRequest(ctx, id, visibleOrganizations(ctx))
  requireRole(ctx, found, 'ADMIN')
  requirePerson(ctx)
  await audit(ctx, 'target.request-withdrawn', requestAuditTarget(found))
  return ctx.db.targetRequest.delete({ where: { id: found.id } })
})
