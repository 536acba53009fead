// Every service starts here: first find the object among those the caller can see, then check the role.
import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma, type Role } from '../../generated/prisma/client.ts'
import type { Context, Principal } from '../platform/context.ts'

const RANK: Record<Role, number> = { VIEWER: 0, MEMBER: 1, ADMIN: 2, OWNER: 3 }

export const ROLES = Object.keys(RANK) as Role[]

export const rolesAbove = (role: Role) => ROLES.filter((other) => RANK[other] > RANK[role])

export const atLeast = (role: Role | undefined, least: Role) => role !== undefined && RANK[role] >= RANK[least]

export function signedIn({ principal, refusal }: Pick<Context, 'principal' | 'refusal'>): Principal {
  if (principal) return principal
  throw (
    refusal ??
    new ForgeError('UNAUTHENTICATED', 'Sign in, or send an API key in the Authorization (Bearer) or X-API-Key header.')
  )
}

export function requireRole(ctx: Context, { organizationId }: { organizationId: string }, least: Role) {
  const role = signedIn(ctx).roles.get(organizationId)
  if (!atLeast(role, least)) throw new ForgeError('FORBIDDEN', `This needs the ${least} role, and yours is ${role}.`)
}

/** For what reaches beyond one project, which an API key never does. */
export function requirePerson(ctx: Context) {
  const { userId } = signedIn(ctx)
  if (!userId) throw new ForgeError('FORBIDDEN', 'An API key works within its own project, and cannot do this.')
  return userId
}

export function requirePlatformAdmin(ctx: Context) {
  if (!signedIn(ctx).isPlatformAdmin) throw new ForgeError('FORBIDDEN', 'Only a platform administrator can do this.')
}

export function organizationsWhere(ctx: Context, least: Role) {
  return [...signedIn(ctx).roles].filter(([, role]) => atLeast(role, least)).map(([id]) => id)
}

export function visibleProjects(ctx: Context): Prisma.ProjectWhereInput {
  const { projectId } = signedIn(ctx)
  const organizationId = { in: organizationsWhere(ctx, 'VIEWER') }
  return { organizationId, deletedAt: null, ...(projectId && { AND: { id: projectId } }) }
}

/** `visibleProjects` as a condition on a row of "Project". */
export function visibleProjectsSql(ctx: Context) {
  const { projectId } = signedIn(ctx)
  return Prisma.sql`"organizationId" = ANY (${organizationsWhere(ctx, 'VIEWER')}::uuid[]) AND "deletedAt" IS NULL
    ${projectId ? Prisma.sql`AND id = ${projectId}::uuid` : Prisma.empty}`
}

export const madeBy = (ctx: Context) => ({ createdBy: signedIn(ctx).actor, updatedBy: signedIn(ctx).actor })

export const editedBy = (ctx: Context) => ({ updatedBy: signedIn(ctx).actor, revision: { increment: 1 } })

const ERASED_AFTER_MS = 30 * 24 * 60 * 60_000

/** A soft delete: the row frees its slug, and stays until it is erased. */
export const deletedBy = (ctx: Context, row: { id: string; slug: string }) => ({
  ...editedBy(ctx),
  deletedAt: new Date(),
  eraseAt: new Date(Date.now() + ERASED_AFTER_MS),
  slug: `${row.slug}~${row.id}`,
})

export const staleEdit = () =>
  new ForgeError('CONFLICT', 'Someone changed this after you read it. Read it again and repeat your edit.')

/** Takes the result of an update that matched on what the caller had read, such as the revision. */
export function freshEdit<Row>([row]: Row[]): Row {
  if (row) return row
  throw staleEdit()
}
