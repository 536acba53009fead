import * as z from 'zod'
import type { Prisma, Role } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, lock } from '../platform/database.ts'
import { ForgeError, notFound } from '../platform/errors.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { byId } from '../platform/loaders.ts'
import { slugOf } from '../platform/text.ts'
import { name, validate } from '../platform/validation.ts'
import {
  deletedBy,
  editedBy,
  freshEdit,
  madeBy,
  organizationsWhere,
  requirePerson,
  requireRole,
  signedIn,
} from './authorize.ts'

const named = z.object({ name })

export const loadOrganization = byId((ctx, ids) => ctx.db.organization.findMany({ where: { id: { in: ids } } }))

export const visibleOrganizations = (ctx: Context): Prisma.OrganizationWhereInput => ({
  id: { in: organizationsWhere(ctx, 'VIEWER') },
  deletedAt: null,
})

export async function findOrganization(ctx: Context, id: string) {
  const uuid = uuidOf('org', id)
  return uuid ? ctx.db.organization.findFirst({ where: { AND: [visibleOrganizations(ctx), { id: uuid }] } }) : null
}

export const findOrganizationBySlug = (ctx: Context, slug: string) =>
  ctx.db.organization.findFirst({ where: { ...visibleOrganizations(ctx), slug: slugOf(slug) } })

/** For an action on the organization itself, which only a person may take. */
export async function requireOrganization(ctx: Context, id: string, least: Role) {
  const organization = await findOrganization(ctx, id)
  if (!organization) throw notFound('organization', id)
  requireRole(ctx, { organizationId: organization.id }, least)
  requirePerson(ctx)
  return organization
}

export async function createOrganization(request: Context, input: unknown) {
  const userId = requirePerson(request)
  const data = validate(named, input)
  const slug = slugOf(data.name)
  const organization = await inTransaction(request, async (ctx) => {
    await lock(ctx.db, `organization ${slug}`)
    if (await ctx.db.organization.findUnique({ where: { slug } })) {
      throw new ForgeError('CONFLICT', `The slug "${slug}" is taken. Choose another name.`)
    }
    const memberships = { create: { id: newUuid(), userId, role: 'OWNER' as const, ...madeBy(ctx) } }
    return ctx.db.organization.create({ data: { id: newUuid(), ...data, slug, memberships, ...madeBy(ctx) } })
  })
  signedIn(request).roles.set(organization.id, 'OWNER')
  return organization
}

export async function renameOrganization(ctx: Context, id: string, input: { name: string; revision: number }) {
  const organization = await requireOrganization(ctx, id, 'ADMIN')
  const where = { id: organization.id, revision: input.revision }
  const data = { ...validate(named, input), ...editedBy(ctx) }
  return freshEdit(await ctx.db.organization.updateManyAndReturn({ where, data }))
}

export function deleteOrganization(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const organization = await requireOrganization(ctx, id, 'OWNER')
    const where = { organizationId: organization.id, deletedAt: null }
    await ctx.db.project.updateMany({ where, data: { deletedAt: new Date(), ...editedBy(ctx) } })
    return ctx.db.organization.update({ where: { id: organization.id }, data: deletedBy(ctx, organization) })
  })
}
