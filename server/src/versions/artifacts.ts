import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { name, prose, text, validate } from '@broks-forge/sdk/schema/validation'
import { escapeLike, slugify } from '@broks-forge/sdk/text'
import * as z from 'zod'
import { Prisma, type Artifact, type ArtifactKind, type Project, type Role } from '../../generated/prisma/client.ts'
import { describeChangedFields } from '../access/audit.ts'
import {
  deletionFields,
  updateFields,
  requireUpdated,
  creationFields,
  organizationIdsWithRole,
  requireRole,
  requirePrincipal,
  visibleProjects,
} from '../access/authorize.ts'
import { findProject } from '../access/organizations/projects.ts'
import { defineTransaction, type Context } from '../platform/context.ts'
import { takeAdvisoryLock, type Db } from '../platform/database/database.ts'
import { prepared } from '../platform/database/prepared.ts'
import { newUuid, parseUuid } from '../platform/ids.ts'
import { defineIdLoader } from '../platform/graphql/loaders.ts'
import { ARTIFACT_KINDS, auditArtifact, kindNoun } from './kinds.ts'

export const artifactFieldsSchema = z.object({
  name,
  description: prose.nullish(),
  tags: z.array(text(50).trim().min(1)).max(50).optional(),
})

export const loadArtifact = defineIdLoader((ctx, ids) => ctx.db.artifact.findMany({ where: { id: { in: ids } } }))

/** `visibleArtifacts`, and the deleted ones that wait to be erased. */
export function accessibleArtifacts(ctx: Context): Prisma.ArtifactWhereInput {
  const { userId } = requirePrincipal(ctx)
  const administered = { organizationId: { in: organizationIdsWithRole(ctx, 'ADMIN') } }
  return {
    project: visibleProjects(ctx),
    OR: [{ visibility: 'PROJECT' }, administered, ...(userId ? [{ ownerId: userId }] : [])],
  }
}

/** A deleted artifact is included only if a job pinned it, because that job still leads to it. */
export const visibleArtifacts = (ctx: Context): Prisma.ArtifactWhereInput => ({
  ...accessibleArtifacts(ctx),
  eraseAt: null,
})

/** The kind and UUID inside an id such as `agent:…`, or with the suffix `-version`, `agent-version:…`. */
export function parseArtifactId(id: string, suffix: '' | '-version', only?: ArtifactKind) {
  for (const kind of only ? [only] : ARTIFACT_KINDS) {
    const uuid = parseUuid(kindNoun(kind) + suffix, id)
    if (uuid) return { kind, id: uuid }
  }
  return null
}

export async function findArtifact(ctx: Context, id: string, kind?: ArtifactKind) {
  const visible = visibleArtifacts(ctx)
  const key = parseArtifactId(id, '', kind)
  return key && ctx.db.artifact.findFirst({ where: { ...visible, ...key } })
}

export async function findArtifactBySlug(ctx: Context, projectReference: string, kind: ArtifactKind, slug: string) {
  const project = await findProject(ctx, projectReference)
  const key = project && { projectId: project.id, kind, slug: slugify(slug) }
  return key && ctx.db.artifact.findFirst({ where: { ...visibleArtifacts(ctx), ...key } })
}

export async function requireArtifact(ctx: Context, id: string, least: Role, kind?: ArtifactKind) {
  const artifact = await findArtifact(ctx, id, kind)
  if (!artifact || artifact.deletedAt) throw notFound(kind ? kindNoun(kind) : 'artifact', id)
  requireRole(ctx, artifact, least)
  return artifact
}

type ArtifactState = Pick<Artifact, 'projectId' | 'kind' | 'name' | 'status' | 'deletedAt' | 'erasedAt'>

/** Of a few artifacts, in the order of their kinds. */
export const loadArtifactStates = (db: Db, ids: string[]) =>
  db.$queryRaw<ArtifactState[]>(prepared`
    SELECT "projectId", kind, name, status, "deletedAt", "erasedAt" FROM "Artifact" WHERE id IN (${Prisma.join(ids)}) ORDER BY kind`)

export function requireActiveArtifact(artifact: ArtifactState) {
  const subject = `The ${kindNoun(artifact.kind)} "${artifact.name}"`
  if (artifact.erasedAt) throw new ForgeError('NOT_FOUND', `The ${kindNoun(artifact.kind)} was erased.`)
  if (artifact.deletedAt) throw new ForgeError('NOT_FOUND', `${subject} was deleted.`)
  if (artifact.status === 'ARCHIVED') throw new ForgeError('CONFLICT', `${subject} is archived. Restore it first.`)
}

type Key = Pick<Artifact, 'projectId' | 'kind' | 'slug'>

// A transaction that takes several of these locks takes them in one order: dataset, agent, prompt, profile.
const lockKey = (ctx: { db: Db }, { projectId, kind, slug }: Key) =>
  takeAdvisoryLock(ctx.db, `artifact ${projectId} ${kind} ${slug}`)

/** Serializes changes to an artifact's versions and pointer, and gives its state once the lock is held. */
export async function lockArtifact(ctx: { db: Db }, artifact: Artifact) {
  await lockKey(ctx, artifact)
  return ctx.db.artifact.findUniqueOrThrow({ where: { id: artifact.id } })
}

const hasName = (artifactName: string) => ({
  name: { equals: escapeLike(artifactName), mode: 'insensitive' as const },
  deletedAt: null,
})

/** The caller holds the lock of the name's slug. A slug stays through a rename, so a free slug is not a free name. */
async function requireFreeName(ctx: Context, { projectId, kind }: Key, artifactName: string) {
  if (await ctx.db.artifact.count({ where: { projectId, kind, ...hasName(artifactName) } }))
    throw new ForgeError('CONFLICT', `Another ${kindNoun(kind)} is named "${artifactName}". Choose another name.`)
}

type NewArtifact = z.output<typeof artifactFieldsSchema> &
  Pick<Prisma.ArtifactCreateManyInput, 'visibility' | 'details' | 'ownerId'>

/** Call it inside a transaction that goes on to add the first version. */
export async function createArtifact(ctx: Context, project: Project, kind: ArtifactKind, fields: NewArtifact) {
  const key = { projectId: project.id, kind, slug: slugify(fields.name) }
  await lockKey(ctx, key)
  const holder = await ctx.db.artifact.findUnique({ where: { projectId_kind_slug: key } })
  if (holder) {
    const isVisible = await ctx.db.artifact.count({ where: { ...visibleArtifacts(ctx), ...key } })
    const problem = isVisible
      ? `The name is taken by the ${kindNoun(kind)} "${holder.name}" (\`${key.slug}\`). Add a version to that one`
      : `Another ${kindNoun(kind)} has the slug "${key.slug}". It is private: ask its owner or an admin to share it with the project`
    throw new ForgeError('CONFLICT', `${problem}, or choose another name.`)
  }
  await requireFreeName(ctx, key, fields.name)
  const tenancy = { organizationId: project.organizationId, ownerId: requirePrincipal(ctx).userId }
  const artifact = await ctx.db.artifact.create({
    data: { id: newUuid(), ...key, ...tenancy, tags: [], ...fields, ...creationFields(ctx) },
  })
  await auditArtifact(ctx, artifact, 'created')
  return artifact
}

/** The artifact that now has this name under another slug, if there is exactly one. */
async function findRenamedArtifact(ctx: Context, { projectId, kind }: Key, artifactName: string) {
  const where = { ...visibleArtifacts(ctx), projectId, kind, ...hasName(artifactName) }
  const [only, other] = await ctx.db.artifact.findMany({ where, take: 2 })
  return other ? undefined : only
}

/** The artifact with this slug or else this name, and created if it is missing. Call it inside a transaction. */
export async function ensureArtifact(ctx: Context, project: Project, kind: ArtifactKind, artifactName: string) {
  const key = { projectId: project.id, kind, slug: slugify(artifactName) }
  await lockKey(ctx, key)
  const existing = await ctx.db.artifact.findFirst({ where: { ...visibleArtifacts(ctx), ...key } })
  const create = () => createArtifact(ctx, project, kind, { name: artifactName })
  if (!existing) return (await findRenamedArtifact(ctx, key, artifactName)) ?? create()
  // "C++" and "C#" share a slug, and must not share a history. A renamed artifact still answers to its first name.
  const spelling = (written: string) => written.toLowerCase().replace(/[\s_-]+/g, '-')
  const isSame =
    [key.slug, spelling(existing.name)].includes(spelling(artifactName)) || slugify(existing.name) !== key.slug
  return isSame ? existing : create()
}

type Edit = Prisma.ArtifactUncheckedUpdateManyInput

export const saveArtifactEdit = defineTransaction(async (ctx, artifact: Artifact, revision: number, edit: Edit) => {
  if (typeof edit.name === 'string' && edit.name.toLowerCase() !== artifact.name.toLowerCase()) {
    await lockKey(ctx, { ...artifact, slug: slugify(edit.name) })
    await requireFreeName(ctx, artifact, edit.name)
  }
  const where = { id: artifact.id, revision }
  const data = { ...edit, ...updateFields(ctx) }
  const edited = requireUpdated(await ctx.db.artifact.updateManyAndReturn({ where, data }))
  await auditArtifact(ctx, edited, 'updated', describeChangedFields(artifact, edited))
  return edited
})

export async function updateArtifact<Input extends { revision: number }>(ctx: Context, id: string, input: Input) {
  const artifact = await requireArtifact(ctx, id, 'MEMBER')
  return saveArtifactEdit(ctx, artifact, input.revision, validate(artifactFieldsSchema.partial(), input))
}

export async function isPinnedByJob(db: Db, { id, kind }: Artifact) {
  const where = { [`${kindNoun(kind)}Version`]: { artifactId: id } }
  return (await db.evaluationJob.findFirst({ where, select: { id: true } })) !== null
}

export const deleteArtifact = defineTransaction(async (ctx, id: string) => {
  const artifact = await requireArtifact(ctx, id, 'ADMIN')
  await auditArtifact(ctx, artifact, 'deleted')
  const data = { ...deletionFields(ctx, artifact), ...((await isPinnedByJob(ctx.db, artifact)) && { eraseAt: null }) }
  return ctx.db.artifact.update({ where: { id: artifact.id }, data })
})
