// The private origins that the server may call for an organization.
import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { AllowedTarget } from '../../platform/network/address-rules.ts'
import { defineTransaction, type Context, type Services } from '../../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { refuseBlockedTarget } from '../../platform/network/address-guard.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { audit } from '../audit.ts'
import { requirePlatformAdmin, requirePrincipal } from '../authorize.ts'

export const approvedOriginsSql = (organizationId: string) =>
  Prisma.sql`ARRAY(SELECT origin FROM "ApprovedTarget" WHERE "organizationId" = ${organizationId}::uuid ORDER BY 1)`

export const listAllowedTargets = ({ config }: Services, approvedOrigins: string[]): AllowedTarget[] => [
  ...config.allowTargets,
  ...approvedOrigins.map((origin) => ({ origin })),
]

export async function loadAllowedTargets(services: Services, organizationId: string) {
  const [{ origins }] = await services.db.$queryRaw<[{ origins: string[] }]>(
    prepared`SELECT ${approvedOriginsSql(organizationId)} AS origins`,
  )
  return listAllowedTargets(services, origins)
}

export const parseOrigin = (url: string) =>
  new URL(validate(z.object({ origin: httpUrl }), { origin: url }).origin).origin

/** Serializes one organization's requests and their answers. */
export const lockTargets = ({ db }: Context, organizationId: string) =>
  takeAdvisoryLock(db, `targets ${organizationId}`)

const approve = defineTransaction(async (ctx, organizationId: string, origin: string) => {
  await ctx.db.targetRequest.deleteMany({ where: { organizationId, origin } })
  const data = { id: newUuid(), organizationId, origin, createdBy: requirePrincipal(ctx).actor }
  const { count } = await ctx.db.approvedTarget.createMany({ data, skipDuplicates: true })
  if (count > 0) await audit(ctx, 'target.approved', { name: origin, organizationId })
})

/** Refuses a URL that the server may not call. By naming a private one, the machine's owner approves it. */
export async function requireAllowedUrl(ctx: Context, organizationId: string, url: string) {
  if (ctx.skipsTargetChecks) return
  try {
    await refuseBlockedTarget(url, await loadAllowedTargets(ctx, organizationId), ctx.config.proxy)
  } catch (error) {
    if (!(error instanceof ForgeError && error.details.origin && requirePrincipal(ctx).isLocal)) throw error
    // Without `lockTargets`: the caller holds artifacts' locks and goes on to take more, which would deadlock.
    await approve(ctx, organizationId, error.details.origin)
  }
}

/** A platform administrator decides for any organization, member or not. */
async function resolveApproval(ctx: Context, id: string, url: string) {
  requirePlatformAdmin(ctx)
  const uuid = parseUuid('org', id)
  const organization = uuid && (await ctx.db.organization.findFirst({ where: { id: uuid, deletedAt: null } }))
  if (!organization) throw notFound('organization', id)
  return { organizationId: organization.id, origin: parseOrigin(url) }
}

export async function approveTarget(request: Context, id: string, url: string) {
  const { organizationId, origin } = await resolveApproval(request, id, url)
  await refuseBlockedTarget(origin, [{ origin }])
  await inTransaction(request, async (ctx) => {
    await lockTargets(ctx, organizationId)
    await approve(ctx, organizationId, origin)
  })
  return { organizationId, origin }
}

export const revokeTarget = defineTransaction(async (ctx, id: string, url: string) => {
  const where = await resolveApproval(ctx, id, url)
  const { count } = await ctx.db.approvedTarget.deleteMany({ where })
  if (count > 0) await audit(ctx, 'target.revoked', { name: where.origin, organizationId: where.organizationId })
  return where
})
