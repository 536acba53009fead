import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { name, prose, text, validate } from '@broks-forge/sdk/schema/validation'
import { likeLiteral, slugOf } from '@broks-forge/sdk/text'
import * as z from 'zod'
import type { Artifact, ArtifactKind, Prisma, Project, Role } from '../../generated/prisma/client.ts'
import { audit, changedFields } from '../access/audit.ts'
import {
  deletedBy,
  editedBy,
  freshEdit,
  madeBy,
  organizationsWhere,
  requireRole,
  signedIn,
  visibleProjects,
} from '../access/authorize.ts'
import { findProject } from '../access/projects.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, lock, type Db } from '../platform/database.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { byId } from '../platform/loaders.ts'
import { artifactTarget, KINDS, nounOf } from './kinds.ts'

export const artifactFields = z.object({
  name,
  description: prose.nullish(),
  tags: z.array(text(50).trim().min(1)).max(50).optional(),
})

export const loadArtifact = byId((ctx, ids) => ctx.db.artifact.findMany({ where: { id: { in: ids } } }))

/** `visibleArtifacts`, and the deleted ones that wait to be erased. */
export function artifactsInReach(ctx: Context): Prisma.ArtifactWhereInput {
  const { userId } = signedIn(ctx)
  const administered = { organizationId: { in: organizationsWhere(ctx, 'ADMIN') } }
  return {
    project: visibleProjects(ctx),
    OR: [{ visibility: 'PROJECT' }, administered, ...(userId ? [{ ownerId: userId }] : [])],
  }
}

/** A deleted artifact is included only if a job pinned it, because that job still leads to it. */
export const visibleArtifacts = (ctx: Context): Prisma.ArtifactWhereInput => ({
  ...artifactsInReach(ctx),
  eraseAt: null,
})

/** The kind and UUID inside an id such as `agent:…`, or with the suffix `-version`, `agent-version:…`. */
export function parseId(id: string, suffix: '' | '-version', only?: ArtifactKind) {
  for (const kind of only ? [only] : KINDS) {
    const uuid = uuidOf(nounOf(kind) + suffix, id)
    if (uuid) return { kind, id: uuid }
  }
  return null
}

export async function findArtifact(ctx: Context, id: string, kind?: ArtifactKind) {
  const visible = visibleArtifacts(ctx)
  const key = parseId(id, '', kind)
  return key && ctx.db.artifact.findFirst({ where: { ...visible, ...key } })
}

export async function findArtifactBySlug(ctx: Context, projectReference: string, kind: ArtifactKind, slug: string) {
  const project = await findProject(ctx, projectReference)
  const key = project && { projectId: project.id, kind, slug: slugOf(slug) }
  return key && ctx.db.artifact.findFirst({ where: { ...visibleArtifacts(ctx), ...key } })
}

export async function requireArtifact(ctx: Context, id: string, least: Role, kind?: ArtifactKind) {
  const artifact = await findArtifact(ctx, id, kind)
  if (!artifact || artifact.deletedAt) throw notFound(kind ? nounOf(kind) : 'artifact', id)
  requireRole(ctx, artifact, least)
  return artifact
}

export function requireInUse(artifact: Artifact) {
  const subject = `The ${nounOf(artifact.kind)} "${artifact.name}"`
  if (artifact.erasedAt) throw new ForgeError('NOT_FOUND', `The ${nounOf(artifact.kind)} was erased.`)
  if (artifact.deletedAt) throw new ForgeError('NOT_FOUND', `${subject} was deleted.`)
  if (artifact.status === 'ARCHIVED') throw new ForgeError('CONFLICT', `${subject} is archived. Restore it first.`)
}

type Key = Pick<Artifact, 'projectId' | 'kind' | 'slug'>

// A transaction that takes several of these locks takes them in one order: dataset, agent, prompt, profile.
const lockKey = (ctx: { db: Db }, { projectId, kind, slug }: Key) =>
  lock(ctx.db, `artifact ${projectId} ${kind} ${slug}`)

/** Serializes changes to an artifact's versions and pointer, and gives its state once the lock is held. */
export async function lockArtifact(ctx: { db: Db }, artifact: Artifact) {
  await lockKey(ctx, artifact)
  return ctx.db.artifact.findUniqueOrThrow({ where: { id: artifact.id } })
}

type NewArtifact = z.output<typeof artifactFields> &
  Pick<Prisma.ArtifactCreateManyInput, 'visibility' | 'details' | 'ownerId'>

/** Call it inside a transaction that goes on to add the first version. */
export async function createArtifact(ctx: Context, project: Project, kind: ArtifactKind, fields: NewArtifact) {
  const key = { projectId: project.id, kind, slug: slugOf(fields.name) }
  await lockKey(ctx, key)
  if (await ctx.db.artifact.findUnique({ where: { projectId_kind_slug: key } })) {
    const advice = (await ctx.db.artifact.count({ where: { ...visibleArtifacts(ctx), ...key } }))
      ? `Write "${key.slug}" to mean that one`
      : 'It is private: ask its owner or an ADMIN to share it with the project'
    throw new ForgeError(
      'CONFLICT',
      `Another ${nounOf(kind)} has the slug "${key.slug}". ${advice}, or choose another name.`,
    )
  }
  const tenancy = { organizationId: project.organizationId, ownerId: signedIn(ctx).userId }
  const artifact = await ctx.db.artifact.create({
    data: { id: newUuid(), ...key, ...tenancy, tags: [], ...fields, ...madeBy(ctx) },
  })
  await audit(ctx, `${nounOf(kind)}.created`, artifactTarget(artifact))
  return artifact
}

/** The artifact that now has this name under another slug, if there is exactly one. */
async function renamedTo(ctx: Context, { projectId, kind }: Key, artifactName: string) {
  const named = { name: { equals: likeLiteral(artifactName), mode: 'insensitive' as const } }
  const where = { ...visibleArtifacts(ctx), projectId, kind, deletedAt: null, ...named }
  const [only, other] = await ctx.db.artifact.findMany({ where, take: 2 })
  return other ? undefined : only
}

/** The artifact with this slug or else this name, and created if it is missing. Call it inside a transaction. */
export async function ensureArtifact(ctx: Context, project: Project, kind: ArtifactKind, artifactName: string) {
  const key = { projectId: project.id, kind, slug: slugOf(artifactName) }
  await lockKey(ctx, key)
  const existing = await ctx.db.artifact.findFirst({ where: { ...visibleArtifacts(ctx), ...key } })
  if (!existing)
    return (await renamedTo(ctx, key, artifactName)) ?? createArtifact(ctx, project, kind, { name: artifactName })
  // "C++" and "C#" share a slug, and must not share a history. A renamed artifact still answers to its first name.
  const spelling = (written: string) => written.toLowerCase().replace(/[\s_-]+/g, '-')
  const isSame =
    [key.slug, spelling(existing.name)].includes(spelling(artifactName)) || slugOf(existing.name) !== key.slug
  return isSame ? existing : createArtifact(ctx, project, kind, { name: artifactName })
}

export function saveEdit(
  request: Context,
  artifact: Artifact,
  revision: number,
  data: Prisma.ArtifactUncheckedUpdateManyInput,
) {
  return inTransaction(request, async (ctx) => {
    const where = { id: artifact.id, revision }
    const edited = freshEdit(await ctx.db.artifact.updateManyAndReturn({ where, data: { ...data, ...editedBy(ctx) } }))
    await audit(ctx, `${nounOf(edited.kind)}.updated`, artifactTarget(edited), changedFields(artifact, edited))
    return edited
  })
}

export async function updateArtifact<Edit extends { revision: number }>(ctx: Context, id: string, input: Edit) {
  const artifact = await requireArtifact(ctx, id, 'MEMBER')
  return saveEdit(ctx, artifact, input.revision, validate(artifactFields.partial(), input))
}

export async function isPinned(db: Db, { id, kind }: Artifact) {
  const where = { [`${nounOf(kind)}Version`]: { artifactId: id } }
  return (await db.evaluationJob.findFirst({ where, select: { id: true } })) !== null
}

export function deleteArtifact(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const artifact = await requireArtifact(ctx, id, 'ADMIN')
    await audit(ctx, `${nounOf(artifact.kind)}.deleted`, artifactTarget(artifact))
    const data = { ...deletedBy(ctx, artifact), ...((await isPinned(ctx.db, artifact)) && { eraseAt: null }) }
    return ctx.db.artifact.update({ where: { id: artifact.id }, data })
  })
}
