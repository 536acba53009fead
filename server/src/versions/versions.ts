import { notFound } from '@broks-forge/sdk/errors'
import { Prisma, type Artifact, type ArtifactKind, type Role, type Version } from '../../generated/prisma/client.ts'
import { audit } from '../access/audit.ts'
import { requireRole, requirePrincipal } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { FENCE } from '../platform/database/planner.ts'
import { columnsSql, joinedColumnsSql, nestJoined, prepared } from '../platform/database/prepared.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { newParentUuid, newUuid } from '../platform/ids.ts'
import { defineIdLoader } from '../platform/graphql/loaders.ts'
import { lockArtifact, parseArtifactId, requireActiveArtifact } from './artifacts.ts'
import { activatesOnCreation, kindNoun, versionAuditTarget } from './kinds.ts'
import { setActiveVersion } from './pointer.ts'
import { visibleArtifactsSql } from './visible-sql.ts'

export const loadVersion = defineIdLoader((ctx, ids) => ctx.db.version.findMany({ where: { id: { in: ids } } }))

interface VersionName {
  id: string
  kind?: ArtifactKind | undefined
}

async function findVersions(ctx: Context, names: VersionName[]) {
  const isVisible = visibleArtifactsSql(ctx, 'artifact')
  const keys = names.map(({ id, kind }) => parseArtifactId(id, '-version', kind))
  const ids = keys.flatMap((key) => key?.id ?? [])
  if (ids.length === 0) return []
  const rows = await ctx.db.$queryRaw<object[]>(prepared`
    SELECT ${columnsSql(Prisma.VersionScalarFieldEnum, 'v')}, ${joinedColumnsSql(Prisma.ArtifactScalarFieldEnum, 'artifact')}
    FROM "Version" v, LATERAL (SELECT * FROM "Artifact" WHERE id = v."artifactId" ${FENCE}) artifact
    WHERE v.id IN (${Prisma.join(ids)}) AND ${isVisible}`)
  const found = rows.map((row) => nestJoined<VersionWithArtifact>(row, 'artifact'))
  return keys.map((key) => found.find(({ id, kind }) => id === key?.id && kind === key.kind))
}

export const findVersion = async (ctx: Context, id: string, kind?: ArtifactKind) =>
  (await findVersions(ctx, [{ id, kind }]))[0] ?? null

/** Goes by the id's form alone, so it tells nothing of what exists. */
function hintForWrongId(id: string) {
  if (id.startsWith('evaluation:')) return " That is a job's id. To promote what it ran, use promoteEvaluation."
  const noun = /^(agent|prompt|dataset|profile):/.exec(id)?.[1]
  return noun ? ` That is the ${noun}'s own id. Use a version's, such as its activeVersion { id }.` : ''
}

/** Reads them together, and refuses the first that is missing or needs a higher role. */
export async function requireVersions(ctx: Context, names: VersionName[], least: Role) {
  const versions = await findVersions(ctx, names)
  return names.map(({ id, kind }, index) => {
    const version = versions[index]
    if (!version) throw notFound(kind ? `${kindNoun(kind)} version` : 'version', id, hintForWrongId(id))
    requireRole(ctx, version.artifact, least)
    return version
  })
}

export const requireVersion = async (ctx: Context, id: string, least: Role, kind?: ArtifactKind) =>
  (await requireVersions(ctx, [{ id, kind }], least))[0] as VersionWithArtifact

interface VersionDraft {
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
export async function addVersion(ctx: Context, unlocked: Artifact, draft: VersionDraft) {
  const artifact = await lockArtifact(ctx, unlocked)
  requireActiveArtifact(artifact)
  const { id: artifactId, kind } = artifact
  const key = { artifactId, fingerprint: draft.fingerprint ?? fingerprint(draft.identity ?? draft.content) }
  let version = await ctx.db.version.findUnique({ where: { artifactId_fingerprint: key } })
  if (!version) {
    const number = (await ctx.db.version.count({ where: { artifactId } })) + 1
    const id = draft.fill ? newParentUuid() : newUuid()
    const { content, notes } = draft
    version = await ctx.db.version.create({
      data: { id, ...key, kind, number, content, notes, createdBy: requirePrincipal(ctx).actor },
    })
    await draft.fill?.(id)
    await audit(ctx, `${kindNoun(kind)}-version.created`, versionAuditTarget(artifact, version))
  }
  if (!artifact.activeVersionId || (activatesOnCreation(kind) && !draft.staysInactive))
    await setActiveVersion(ctx, artifact, version)
  return version
}

export type VersionWithArtifact = Version & { artifact: Artifact }

export type VersionContent = Pick<Version, 'id' | 'content'>
