// What an id names for an erasure, and who may erase it. What was deleted is found too.
import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import type { Prisma } from '../../generated/prisma/client.ts'
import { atLeast, requirePerson, signedIn } from '../access/authorize.ts'
import { loadProject } from '../access/projects.ts'
import { findImportedBaseline } from '../evaluations/imported-baselines.ts'
import { findJob } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import { uuidOf } from '../platform/ids.ts'
import { artifactsInReach, parseId } from '../versions/artifacts.ts'
import { nounOf } from '../versions/kinds.ts'

export interface Target {
  kind: 'artifact' | 'job' | 'baseline' | 'project' | 'organization'
  /** The start of its public id. */
  prefix: string
  id: string
  name: string
  organizationId: string
  /** Absent for an organization. */
  projectId?: string
  /** An earlier erasure took it. */
  isErased: boolean
}

export const publicId = ({ prefix, id }: Pick<Target, 'prefix' | 'id'>) => `${prefix}:${id}`

export const artifactAsTarget = (artifact: Prisma.ArtifactGetPayload<object>): Target => ({
  ...artifact,
  kind: 'artifact',
  prefix: nounOf(artifact.kind),
  isErased: artifact.erasedAt !== null,
})

type Named = Pick<Target, 'id' | 'name'>

export const projectAsTarget = ({ id, name, organizationId }: Named & Pick<Target, 'organizationId'>): Target => ({
  kind: 'project',
  prefix: 'project',
  id,
  name,
  organizationId,
  projectId: id,
  isErased: false,
})

export const organizationAsTarget = ({ id, name }: Named): Target => ({
  kind: 'organization',
  prefix: 'org',
  id,
  name,
  organizationId: id,
  isErased: false,
})

async function artifactTarget(ctx: Context, id: string) {
  const key = parseId(id, '')
  const artifact = key && (await ctx.db.artifact.findFirst({ where: { ...artifactsInReach(ctx), ...key } }))
  return artifact && artifactAsTarget(artifact)
}

async function jobTarget(ctx: Context, id: string): Promise<Target | null> {
  const job = await findJob(ctx, id)
  if (!job) return null
  const where = { id: job.agentVersionId }
  const { artifact, number } = await ctx.db.version.findUniqueOrThrow({ where, include: { artifact: true } })
  return { ...job, kind: 'job', prefix: 'evaluation', name: `${artifact.name} v${number}`, isErased: !!job.erasedAt }
}

async function baselineTarget(ctx: Context, id: string): Promise<Target | null> {
  const baseline = await findImportedBaseline(ctx, id)
  if (!baseline) return null
  const { organizationId } = await loadProject(ctx, baseline.projectId)
  const { fileName: name, erasedAt } = baseline
  return { ...baseline, kind: 'baseline', prefix: 'baseline', name, organizationId, isErased: !!erasedAt }
}

async function projectTarget(ctx: Context, id: string) {
  const uuid = uuidOf('project', id)
  const project = uuid && (await ctx.db.project.findUnique({ where: { id: uuid } }))
  return project && (signedIn(ctx).projectId ?? uuid) === uuid ? projectAsTarget(project) : null
}

async function organizationTarget(ctx: Context, id: string) {
  const uuid = uuidOf('org', id)
  const organization = uuid && (await ctx.db.organization.findUnique({ where: { id: uuid } }))
  return organization ? organizationAsTarget(organization) : null
}

const FINDERS = new Map<string, [noun: string, find: (ctx: Context, id: string) => Promise<Target | null>]>([
  ['dataset', ['dataset', artifactTarget]],
  ['agent', ['agent', artifactTarget]],
  ['prompt', ['prompt', artifactTarget]],
  ['profile', ['profile', artifactTarget]],
  ['evaluation', ['evaluation', jobTarget]],
  ['baseline', ['baseline', baselineTarget]],
  ['project', ['project', projectTarget]],
  ['org', ['organization', organizationTarget]],
])

/** A deleted organization is missing from the caller's roles, and its members may still erase it. */
async function roleIn(ctx: Context, organizationId: string) {
  const { roles, userId } = signedIn(ctx)
  if (roles.has(organizationId) || !userId) return roles.get(organizationId)
  return (await ctx.db.membership.findFirst({ where: { organizationId, userId } }))?.role
}

export async function requireTarget(ctx: Context, id: string) {
  signedIn(ctx)
  const finder = FINDERS.get(id.slice(0, id.indexOf(':')))
  if (!finder) {
    const kinds = [...FINDERS.keys()].map((prefix) => `${prefix}:…`).join(', ')
    const aside = id.includes('-version:') ? ' A version is erased only with its whole artifact.' : ''
    throw badInput(`"${id}" is not the id of something that can be erased: ${kinds}.${aside}`, 'id')
  }
  const [noun, find] = finder
  const target = await find(ctx, id)
  const role = target && (await roleIn(ctx, target.organizationId))
  if (!target || !role) throw notFound(noun, id)
  // An ADMIN cannot delete an organization either.
  const least = target.kind === 'organization' ? 'OWNER' : 'ADMIN'
  if (!atLeast(role, least)) throw new ForgeError('FORBIDDEN', `This needs the ${least} role, and yours is ${role}.`)
  if (target.kind === 'organization') requirePerson(ctx)
  return target
}
