import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { quoteList } from '@broks-forge/sdk/format'
import { name, prose, validate } from '@broks-forge/sdk/schema/validation'
import { slugOf } from '@broks-forge/sdk/text'
import * as z from 'zod'
import type { Project, Role } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, lock } from '../platform/database.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { byId } from '../platform/loaders.ts'
import { audit, changedFields } from './audit.ts'
import {
  deletedBy,
  editedBy,
  freshEdit,
  madeBy,
  organizationsWhere,
  requireRole,
  signedIn,
  visibleProjects,
} from './authorize.ts'
import { requireOrganization, visibleOrganizations } from './organizations.ts'

const fields = z.object({ name, description: prose.nullish() })
const editable = fields.partial().extend({ retentionDays: z.int().min(1).max(36_500).nullish() })

const projectTarget = ({ id, name, organizationId }: Project) => ({
  id: `project:${id}`,
  name,
  organizationId,
  projectId: id,
})

export const loadProject = byId((ctx, ids) => ctx.db.project.findMany({ where: { id: { in: ids } } }))

function splitReference(reference: string) {
  const at = reference.indexOf('/')
  const organization = at < 0 ? undefined : { slug: slugOf(reference.slice(0, at)) }
  return { organization, name: reference.slice(at + 1) }
}

/** `reference` is an id, a slug, or `organization/project` where a slug alone is ambiguous. */
export async function findProject(ctx: Context, reference: string) {
  const id = uuidOf('project', reference)
  const { organization, name: projectName } = splitReference(reference)
  const where = { ...visibleProjects(ctx), ...(id ? { id } : { slug: slugOf(projectName), organization }) }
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

export function createProject(request: Context, organizationId: string, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const organization = await requireOrganization(ctx, organizationId, 'ADMIN')
    const data = validate(fields, input)
    const key = { organizationId: organization.id, slug: slugOf(data.name) }
    await lock(ctx.db, `project ${key.slug}`)
    if (await ctx.db.project.findUnique({ where: { organizationId_slug: key } })) {
      throw new ForgeError('CONFLICT', `The project "${key.slug}" already exists.`)
    }
    const project = await ctx.db.project.create({ data: { id: newUuid(), ...key, ...data, ...madeBy(ctx) } })
    await audit(ctx, 'project.created', projectTarget(project))
    return project
  })
}

/** The project to work in, created if it is missing and the caller may. Call it inside a transaction. */
export async function ensureProject(ctx: Context, reference: string) {
  const { organization, name: projectName } = splitReference(reference)
  let project = await findProject(ctx, reference)
  if (!project) {
    await lock(ctx.db, `project ${slugOf(projectName)}`)
    project = await findProject(ctx, reference)
  }
  if (project) {
    requireRole(ctx, project, 'MEMBER')
    return project
  }
  const { projectId } = signedIn(ctx)
  if (projectId) {
    const { slug } = await ctx.db.project.findUniqueOrThrow({ where: { id: projectId } })
    throw new ForgeError(
      'NOT_FOUND',
      `There is no project "${reference}" for this API key, which belongs to "${slug}".`,
    )
  }
  const where = { ...visibleOrganizations(ctx), id: { in: organizationsWhere(ctx, 'ADMIN') }, ...organization }
  const candidates = await ctx.db.organization.findMany({ where })
  const home = candidates.length === 1 ? candidates[0] : candidates.find(({ slug }) => slug === 'default')
  if (candidates.length === 0 || reference.startsWith('project:')) throw notFound('project', reference)
  if (!home) {
    const choices = quoteList(candidates.map(({ slug }) => `${slug}/${projectName}`))
    throw badInput(`Say which organization the new project belongs to: ${choices}.`, 'project')
  }
  return createProject(ctx, `org:${home.id}`, { name: projectName })
}

export function updateProject(request: Context, id: string, input: { revision: number }) {
  return inTransaction(request, async (ctx) => {
    const project = await requireProject(ctx, id, 'ADMIN')
    const data = { ...validate(editable, input), ...editedBy(ctx) }
    const edited = freshEdit(
      await ctx.db.project.updateManyAndReturn({ where: { id: project.id, revision: input.revision }, data }),
    )
    await audit(ctx, 'project.updated', projectTarget(edited), changedFields(project, edited))
    return edited
  })
}

export function deleteProject(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const project = await requireProject(ctx, id, 'ADMIN')
    await audit(ctx, 'project.deleted', projectTarget(project))
    return ctx.db.project.update({ where: { id: project.id }, data: deletedBy(ctx, project) })
  })
}
