import { Prisma } from '../../generated/prisma/client.ts'
import { organizationIdsWithRole, requirePrincipal, visibleProjectsSql } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'

/** `visibleArtifacts` as a condition on a row of "Artifact". `alias` is written into the SQL as it is. */
export function visibleArtifactsSql(ctx: Context, alias: string) {
  const { userId } = requirePrincipal(ctx)
  const artifact = Prisma.raw(alias)
  return Prisma.sql`(
    ${artifact}."projectId" = ANY (ARRAY(SELECT id FROM "Project" WHERE ${visibleProjectsSql(ctx)}))
    AND ${artifact}."eraseAt" IS NULL
    AND (${artifact}.visibility = 'PROJECT'
      OR ${artifact}."organizationId" = ANY (${organizationIdsWithRole(ctx, 'ADMIN')}::uuid[])
      OR (${artifact}."ownerId" = ${userId}::uuid) IS TRUE))`
}
