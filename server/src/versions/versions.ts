import { notFound } from '@broks-forge/sdk/errors'
import type { Artifact, ArtifactKind, Prisma, Role } from '../../generated/prisma/client.ts'
import { audit } from '../access/audit.ts'
import { requireRole, signedIn } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { newParentUuid, newUuid } from '../platform/ids.ts'
import { byId } from '../platform/loaders.ts'
import { lockArtifact, parseId, requireInUse, visibleArtifacts } from './artifacts.ts'
import { activatesAtOnce, nounOf, versionTarget } from './kinds.ts'
import { pointTo } from './pointer.ts'

export const loadVersion = byId((ctx, ids) => ctx.db.version.findMany({ where: { id: { in: ids } } }))

export async function findVersion(ctx: Context, id: string, kind?: ArtifactKind) {
  const artifact = visibleArtifacts(ctx)
  const key = parseId(id, '-version', kind)
  return key && ctx.db.version.findFirst({ where: { ...key, artifact }, include: { artifact: true } })
}

/** Goes by the id's form alone, so it tells nothing of what exists. */
function adviceOn(id: string) {
  if (id.startsWith('evaluation:')) return " That is a job's id. To promote what it ran, use promoteEvaluation."
  const noun = /^(agent|prompt|dataset|profile):/.exec(id)?.[1]
  return noun ? ` That is the ${noun}'s own id. Use a version's, such as its activeVersion { id }.` : ''
}

export async function requireVersion(ctx: Context, id: string, least: Role, kind?: ArtifactKind) {
  const version = await findVersion(ctx, id, kind)
  if (!version) throw notFound(kind ? `${nounOf(kind)} version` : 'version', id, adviceOn(id))
  requireRole(ctx, version.artifact, least)
  return version
}

interface Draft {
  content: Prisma.InputJsonObject
  /** What makes two versions the same. The whole content, unless this says otherwise. */
  identity?: unknown
  /** In place of that of `identity`. */
  fingerprint?: string
  notes?: string | undefined
  /** Leaves the pointer where it is, for a kind whose new versions are active at once. */
  staysInactive?: boolean
  /** Writes the rows that belong to a new version. */
  fill?: (versionId: string) => Promise<void>
}

/** Adds a version, or gives the one that already means the same. Call it inside a transaction. */
export async function addVersion(ctx: Context, unlocked: Artifact, draft: Draft) {
  const artifact = await lockArtifact(ctx, unlocked)
  requireInUse(artifact)
  const { id: artifactId, kind } = artifact
  const key = { artifactId, fingerprint: draft.fingerprint ?? fingerprint(draft.identity ?? draft.content) }
  let version = await ctx.db.version.findUnique({ where: { artifactId_fingerprint: key } })
  if (!version) {
    const number = (await ctx.db.version.count({ where: { artifactId } })) + 1
    const id = draft.fill ? newParentUuid() : newUuid()
    const { content, notes } = draft
    version = await ctx.db.version.create({
      data: { id, ...key, kind, number, content, notes, createdBy: signedIn(ctx).actor },
    })
    await draft.fill?.(id)
    await audit(ctx, `${nounOf(kind)}-version.created`, versionTarget(artifact, version))
  }
  if (!artifact.activeVersionId || (activatesAtOnce(kind) && !draft.staysInactive))
    await pointTo(ctx, artifact, version)
  return version
}

export type VersionWithArtifact = NonNullable<Awaited<ReturnType<typeof findVersion>>>
