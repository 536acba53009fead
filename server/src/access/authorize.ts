// Every service starts here: first find the object among those the caller can see, then check the role.
import { humanizeName } from '@broks-forge/sdk/field-labels'
import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma, type Role } from '../../generated/prisma/client.ts'
import type { Context, Principal } from '../platform/context.ts'

const RANK: Record<Role, number> = { VIEWER: 0, MEMBER: 1, ADMIN: 2, OWNER: 3 }

export const ROLES = Object.keys(RANK) as Role[]

export const rolesAbove = (role: Role) => ROLES.filter((other) => RANK[other] > RANK[role])

export const hasRoleAtLeast = (role: Role | undefined, least: Role) => role !== undefined && RANK[role] >= RANK[least]

export function requirePrincipal({ principal, refusal }: Pick<Context, 'principal' | 'refusal'>): Principal {
  if (principal) return principal
  throw (
    refusal ??
    new ForgeError('UNAUTHENTICATED', 'Sign in, or send an API key in the Authorization (Bearer) or X-API-Key header.')
  )
}

export function requireRole(ctx: Context, { organizationId }: { organizationId: string }, least: Role) {
  const role = requirePrincipal(ctx).roles.get(organizationId)
  if (!hasRoleAtLeast(role, least))
    throw new ForgeError(
      'FORBIDDEN',
      `This needs the ${humanizeName(least)} role, and yours is ${humanizeName(role ?? 'none')}.`,
    )
}

/** For what reaches beyond one project, which an API key never does. */
export function requirePerson(ctx: Context) {
  const { userId } = requirePrincipal(ctx)
  if (!userId) throw new ForgeError('FORBIDDEN', 'An API key works within its own project, and cannot do this.')
  return userId
}

export function requirePlatformAdmin(ctx: Context) {
  if (!requirePrincipal(ctx).isPlatformAdmin)
    throw new ForgeError('FORBIDDEN', 'Only a platform administrator can do this.')
}

export function organizationIdsWithRole(ctx: Context, least: Role) {
  return [...requirePrincipal(ctx).roles].filter(([, role]) => hasRoleAtLeast(role, least)).map(([id]) => id)
}

export function visibleProjects(ctx: Context): Prisma.ProjectWhereInput {
  const { projectId } = requirePrincipal(ctx)
  const organizationId = { in: organizationIdsWithRole(ctx, 'VIEWER') }
  return { organizationId, deletedAt: null, ...(projectId && { AND: { id: projectId } }) }
}

/** `visibleProjects` as a condition on a row of "Project". */
export function visibleProjectsSql(ctx: Context) {
  const { projectId } = requirePrincipal(ctx)
  return Prisma.sql`"organizationId" = ANY (${organizationIdsWithRole(ctx, 'VIEWER')}::uuid[]) AND "deletedAt" IS NULL
    ${projectId ? Prisma.sql`AND id = ${projectId}::uuid` : Prisma.empty}`
}

export const creationFields = (ctx: Context) => ({
  createdBy: requirePrincipal(ctx).actor,
  updatedBy: requirePrincipal(ctx).actor,
})

export const updateFields = (ctx: Context) => ({ updatedBy: requirePrincipal(ctx).actor, revision: { increment: 1 } })

const ERASED_AFTER_MS = 30 * 24 * 60 * 60_000

/** A soft delete: the row frees its slug, and stays until it is erased. */
export const deletionFields = (ctx: Context, row: { id: string; slug: string }) => ({
  ...updateFields(ctx),
  deletedAt: new Date(),
  eraseAt: new Date(Date.now() + ERASED_AFTER_MS),
  slug: `${row.slug}~${row.id}`,
})

export const editConflictError = () =>
  new ForgeError('CONFLICT', 'Someone changed this after you read it. Read it again and repeat your edit.')

/** Takes the result of an update that matched on what the caller had read, such as the revision. */
export function requireUpdated<Row>([row]: Row[]): Row {
  if (row) return row
  throw editConflictError()
}
