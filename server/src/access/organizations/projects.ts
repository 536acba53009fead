import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { name, prose, validate } from '@broks-forge/sdk/schema/validation'
import { slugify } from '@broks-forge/sdk/text'
import * as z from 'zod'
import type { Project, Role } from '../../../generated/prisma/client.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import { takeAdvisoryLock } from '../../platform/database/database.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { defineIdLoader } from '../../platform/graphql/loaders.ts'
import { audit, describeChangedFields } from '../audit.ts'
import {
  deletionFields,
  updateFields,
  requireUpdated,
  creationFields,
  organizationIdsWithRole,
  requireRole,
  requirePrincipal,
  visibleProjects,
} from '../authorize.ts'
import { requireOrganization, visibleOrganizations } from './organizations.ts'

const projectSchema = z.object({ name, description: prose.nullish() })
const projectUpdateSchema = projectSchema.partial().extend({ retentionDays: z.int().min(1).max(36_500).nullish() })

const auditTarget = (project: Project) => ({ ...project, id: `project:${project.id}`, projectId: project.id })

export const loadProject = defineIdLoader((ctx, ids) => ctx.db.project.findMany({ where: { id: { in: ids } } }))

function splitReference(reference: string) {
  const at = reference.indexOf('/')
  const organization = at < 0 ? undefined : { slug: slugify(reference.slice(0, at)) }
  return { organization, name: reference.slice(at + 1) }
}

/** `reference` is an id, a slug, or `organization/project` where a slug alone is ambiguous. */
export async function findProject(ctx: Context, reference: string) {
  const id = parseUuid('project', reference)
  const { organization, name: projectName } = splitReference(reference)
  const where = { ...visibleProjects(ctx), ...(id ? { id } : { slug: slugify(projectName), organization }) }
  const [project, other] = await ctx.db.project.findMany({ where, take: 2 })
  if (other)
    throw badInput(`Several of your organizations have a project "${reference}". Write it as organization/project.`)
  return project ?? null
}

export async function requireProject(ctx: Context, reference: string, least: Role) {
  const project = await findProject(ctx, reference)
  if (!project) throw notFound('project', reference)
  requireRole(ctx, project, least)
  return project
}

export const createProject = defineTransaction(async (ctx, organizationId: string, input: unknown) => {
  const organization = await requireOrganization(ctx, organizationId, 'ADMIN')
  const data = validate(projectSchema, input)
  const key = { organizationId: organization.id, slug: slugify(data.name) }
  await takeAdvisoryLock(ctx.db, `project ${key.slug}`)
  if (await ctx.db.project.findUnique({ where: { organizationId_slug: key } })) {
    throw new ForgeError('CONFLICT', `The project "${key.slug}" already exists.`)
  }
  const project = await ctx.db.project.create({ data: { id: newUuid(), ...key, ...data, ...creationFields(ctx) } })
  await audit(ctx, 'project.created', auditTarget(project))
  return project
})

/** The project to work in, created if it is missing and the caller may. Call it inside a transaction. */
export async function ensureProject(ctx: Context, reference: string) {
  const { organization, name: projectName } = splitReference(reference)
  let project = await findProject(ctx, reference)
  if (!project) {
    await takeAdvisoryLock(ctx.db, `project ${slugify(projectName)}`)
    project = await findProject(ctx, reference)
  }
  if (project) {
    requireRole(ctx, project, 'MEMBER')
    return project
  }
  const { projectId } = requirePrincipal(ctx)
  if (projectId) {
    const { slug } = await ctx.db.project.findUniqueOrThrow({ where: { id: projectId } })
    throw new ForgeError(
      'NOT_FOUND',
      `There is no project "${reference}" for this API key, which belongs to "${slug}".`,
    )
  }
  const where = { ...visibleOrganizations(ctx), id: { in: organizationIdsWithRole(ctx, 'ADMIN') }, ...organization }
  const candidates = await ctx.db.organization.findMany({ where })
  const home = candidates.length === 1 ? candidates[0] : candidates.find(({ slug }) => slug === 'default')
  if (candidates.length === 0 || reference.startsWith('project:')) throw notFound('project', reference)
  if (!home) {
    const choices = formatQuotedList(candidates.map(({ slug }) => `${slug}/${projectName}`))
    throw badInput(`Say which organization the new project belongs to: ${choices}.`, 'project')
  }
  return createProject(ctx, `org:${home.id}`, { name: projectName })
}

export const updateProject = defineTransaction(async (ctx, id: string, input: { revision: number }) => {
  const project = await requireProject(ctx, id, 'ADMIN')
  const data = { ...validate(projectUpdateSchema, input), ...updateFields(ctx) }
  const where = { id: project.id, revision: input.revision }
  const edited = requireUpdated(await ctx.db.project.updateManyAndReturn({ where, data }))
  await audit(ctx, 'project.updated', auditTarget(edited), describeChangedFields(project, edited))
  return edited
})

export const deleteProject = defineTransaction(async (ctx, id: string) => {
  const project = await requireProject(ctx, id, 'ADMIN')
  await audit(ctx, 'project.deleted', auditTarget(project))
  return ctx.db.project.update({ where: { id: project.id }, data: deletionFields(ctx, project) })
})
