// What an id names for an erasure, and who may erase it. What was deleted is found too.
import { humanizeName } from '@broks-forge/sdk/field-labels'
import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import type { Prisma } from '../../generated/prisma/client.ts'
import { hasRoleAtLeast, requirePerson, requirePrincipal } from '../access/authorize.ts'
import { loadProject } from '../access/organizations/projects.ts'
import { findImportedBaseline } from '../evaluations/baselines/imported-baselines.ts'
import { findJob, loadAgentVersionWithArtifact } from '../evaluations/jobs/jobs.ts'
import type { Context } from '../platform/context.ts'
import { parseUuid } from '../platform/ids.ts'
import { accessibleArtifacts, parseArtifactId } from '../versions/artifacts.ts'
import { kindNoun } from '../versions/kinds.ts'

export interface ErasureTarget {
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

export const toTargetId = ({ prefix, id }: Pick<ErasureTarget, 'prefix' | 'id'>) => `${prefix}:${id}`

export const toArtifactTarget = (artifact: Prisma.ArtifactGetPayload<object>): ErasureTarget => ({
  ...artifact,
  kind: 'artifact',
  prefix: kindNoun(artifact.kind),
  isErased: artifact.erasedAt !== null,
})

type Named = Pick<ErasureTarget, 'id' | 'name'>

export function toProjectTarget({ id, name, organizationId }: Named & { organizationId: string }): ErasureTarget {
  return { kind: 'project', prefix: 'project', id, name, organizationId, projectId: id, isErased: false }
}

export function toOrganizationTarget({ id, name }: Named): ErasureTarget {
  return { kind: 'organization', prefix: 'org', id, name, organizationId: id, isErased: false }
}

async function findArtifactTarget(ctx: Context, id: string) {
  const key = parseArtifactId(id, '')
  const artifact = key && (await ctx.db.artifact.findFirst({ where: { ...accessibleArtifacts(ctx), ...key } }))
  return artifact && toArtifactTarget(artifact)
}

async function findJobTarget(ctx: Context, id: string): Promise<ErasureTarget | null> {
  const job = await findJob(ctx, id)
  if (!job) return null
  const { artifact, number } = await loadAgentVersionWithArtifact(ctx, job)
  return { ...job, kind: 'job', prefix: 'evaluation', name: `${artifact.name} v${number}`, isErased: !!job.erasedAt }
}

async function findBaselineTarget(ctx: Context, id: string): Promise<ErasureTarget | null> {
  const baseline = await findImportedBaseline(ctx, id)
  if (!baseline) return null
  const { organizationId } = await loadProject(ctx, baseline.projectId)
  const { fileName: name, erasedAt } = baseline
  return { ...baseline, kind: 'baseline', prefix: 'baseline', name, organizationId, isErased: !!erasedAt }
}

async function findProjectTarget(ctx: Context, id: string) {
  const uuid = parseUuid('project', id)
  const project = uuid && (await ctx.db.project.findUnique({ where: { id: uuid } }))
  return project && (requirePrincipal(ctx).projectId ?? uuid) === uuid ? toProjectTarget(project) : null
}

async function findOrganizationTarget(ctx: Context, id: string) {
  const uuid = parseUuid('org', id)
  const organization = uuid && (await ctx.db.organization.findUnique({ where: { id: uuid } }))
  return organization ? toOrganizationTarget(organization) : null
}

const FINDERS = new Map<string, [noun: string, find: (ctx: Context, id: string) => Promise<ErasureTarget | null>]>([
  ['dataset', ['dataset', findArtifactTarget]],
  ['agent', ['agent', findArtifactTarget]],
  ['prompt', ['prompt', findArtifactTarget]],
  ['profile', ['profile', findArtifactTarget]],
  ['evaluation', ['evaluation', findJobTarget]],
  ['baseline', ['baseline', findBaselineTarget]],
  ['project', ['project', findProjectTarget]],
  ['org', ['organization', findOrganizationTarget]],
])

/** A deleted organization is missing from the caller's roles, and its members may still erase it. */
async function findRole(ctx: Context, organizationId: string) {
  const { roles, userId } = requirePrincipal(ctx)
  if (roles.has(organizationId) || !userId) return roles.get(organizationId)
  return (await ctx.db.membership.findFirst({ where: { organizationId, userId } }))?.role
}

export async function requireErasureTarget(ctx: Context, id: string) {
  requirePrincipal(ctx)
  const finder = FINDERS.get(id.slice(0, id.indexOf(':')))
  if (!finder) {
    const kinds = [...FINDERS.keys()].map((prefix) => `${prefix}:…`).join(', ')
    const aside = id.includes('-version:') ? ' A version is erased only with its whole artifact.' : ''
    throw badInput(`"${id}" is not the id of something that can be erased: ${kinds}.${aside}`, 'id')
  }
  const [noun, find] = finder
  const target = await find(ctx, id)
  const role = target && (await findRole(ctx, target.organizationId))
  if (!target || !role) throw notFound(noun, id)
  // An ADMIN cannot delete an organization either.
  const least = target.kind === 'organization' ? 'OWNER' : 'ADMIN'
  if (!hasRoleAtLeast(role, least))
    throw new ForgeError(
      'FORBIDDEN',
      `This needs the ${humanizeName(least)} role, and yours is ${humanizeName(role ?? 'none')}.`,
    )
  if (target.kind === 'organization') requirePerson(ctx)
  return target
}
