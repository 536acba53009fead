import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { name, validate } from '@broks-forge/sdk/schema/validation'
import { slugify } from '@broks-forge/sdk/text'
import * as z from 'zod'
import { Prisma, type Organization, type Role } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../../platform/database/database.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { defineIdLoader } from '../../platform/graphql/loaders.ts'
import { pageNewestFirst, type PageArgs } from '../../platform/graphql/paging.ts'
import { audit } from '../audit.ts'
import {
  deletionFields,
  updateFields,
  requireUpdated,
  creationFields,
  organizationIdsWithRole,
  requirePerson,
  requireRole,
  requirePrincipal,
} from '../authorize.ts'

const organizationSchema = z.object({ name })

export const organizationAuditTarget = ({ id, name }: Organization) => ({ id: `org:${id}`, name, organizationId: id })

export const loadOrganization = defineIdLoader((ctx, ids) =>
  ctx.db.organization.findMany({ where: { id: { in: ids } } }),
)

export const visibleOrganizations = (ctx: Context): Prisma.OrganizationWhereInput => ({
  id: { in: organizationIdsWithRole(ctx, 'VIEWER') },
  deletedAt: null,
})

/** For a row that has an "organizationId". */
export const IN_LIVE_ORGANIZATION = Prisma.sql`"organizationId" IN (SELECT id FROM "Organization" WHERE "deletedAt" IS NULL)`

export function listOrganizations(ctx: Context, args: PageArgs) {
  const visible = Prisma.sql`id = ANY (${organizationIdsWithRole(ctx, 'VIEWER')}::uuid[]) AND "deletedAt" IS NULL`
  return pageNewestFirst(ctx, args, 'Organization', visible)
}

export async function findOrganization(ctx: Context, id: string) {
  const uuid = parseUuid('org', id)
  return uuid ? ctx.db.organization.findFirst({ where: { AND: [visibleOrganizations(ctx), { id: uuid }] } }) : null
}

export const findOrganizationBySlug = (ctx: Context, slug: string) =>
  ctx.db.organization.findFirst({ where: { ...visibleOrganizations(ctx), slug: slugify(slug) } })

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
  const data = validate(organizationSchema, input)
  const slug = slugify(data.name)
  const organization = await inTransaction(request, async (ctx) => {
    await takeAdvisoryLock(ctx.db, `organization ${slug}`)
    if (await ctx.db.organization.findUnique({ where: { slug } })) {
      throw new ForgeError('CONFLICT', `The slug "${slug}" is taken. Choose another name.`)
    }
    const memberships = { create: { id: newUuid(), userId, role: 'OWNER' as const, ...creationFields(ctx) } }
    const created = await ctx.db.organization.create({
      data: { id: newUuid(), ...data, slug, memberships, ...creationFields(ctx) },
    })
    await audit(ctx, 'organization.created', organizationAuditTarget(created))
    return created
  })
  requirePrincipal(request).roles.set(organization.id, 'OWNER')
  return organization
}

export const renameOrganization = defineTransaction(
  async (ctx, id: string, input: { name: string; revision: number }) => {
    const organization = await requireOrganization(ctx, id, 'ADMIN')
    const where = { id: organization.id, revision: input.revision }
    const data = { ...validate(organizationSchema, input), ...updateFields(ctx) }
    const renamed = requireUpdated(await ctx.db.organization.updateManyAndReturn({ where, data }))
    await audit(ctx, 'organization.renamed', organizationAuditTarget(renamed), `Was "${organization.name}"`)
    return renamed
  },
)

export const deleteOrganization = defineTransaction(async (ctx, id: string) => {
  const organization = await requireOrganization(ctx, id, 'OWNER')
  const where = { organizationId: organization.id, deletedAt: null }
  await ctx.db.project.updateMany({ where, data: { deletedAt: new Date(), ...updateFields(ctx) } })
  await audit(ctx, 'organization.deleted', organizationAuditTarget(organization))
  return ctx.db.organization.update({ where: { id: organization.id }, data: deletionFields(ctx, organization) })
})
