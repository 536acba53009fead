// The active pointer and an artifact's status change only here, together with a row in the log.
import type { Artifact, Prisma, Version } from '../../generated/prisma/client.ts'
import { audit } from '../access/audit.ts'
import { requirePrincipal } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { auditArtifact, kindNoun, versionAuditTarget } from './kinds.ts'

type Move = Pick<Prisma.PointerMoveCreateManyInput, 'kind' | 'fromVersionId' | 'toVersionId' | 'reason' | 'jobId'>

async function recordMove(ctx: Context, { id }: Artifact, move: Move, change: Prisma.ArtifactUncheckedUpdateInput) {
  const { actor } = requirePrincipal(ctx)
  const number = (await ctx.db.pointerMove.count({ where: { artifactId: id } })) + 1
  await ctx.db.pointerMove.createMany({ data: { id: newUuid(), artifactId: id, number, ...move, createdBy: actor } })
  return ctx.db.artifact.update({ where: { id }, data: { ...change, updatedBy: actor } })
}

/** `artifact` must be locked. Pointing to the active version is recorded only when it names a new baseline job. */
export async function setActiveVersion(
  ctx: Context,
  artifact: Artifact,
  version: Version,
  why: Pick<Move, 'reason' | 'jobId'> = {},
) {
  const { activeVersionId } = artifact
  if (activeVersionId === version.id) {
    const where = { artifactId: artifact.id, kind: { in: ['PROMOTION' as const, 'ROLLBACK' as const] } }
    if (!why.jobId) return
    if ((await ctx.db.pointerMove.findFirst({ where, orderBy: { number: 'desc' } }))?.jobId === why.jobId) return
  }
  const active = activeVersionId ? await ctx.db.version.findUnique({ where: { id: activeVersionId } }) : null
  const kind = active && version.number < active.number ? 'ROLLBACK' : 'PROMOTION'
  const move = { kind, fromVersionId: activeVersionId, toVersionId: version.id, ...why } as const
  await recordMove(ctx, artifact, move, { activeVersionId: version.id })
  const verb = kind === 'ROLLBACK' ? 'rolled-back' : 'promoted'
  await audit(ctx, `${kindNoun(artifact.kind)}-version.${verb}`, versionAuditTarget(artifact, version), why.reason)
}

/** `artifact` must be locked. */
export async function setArtifactStatus(ctx: Context, artifact: Artifact, status: Artifact['status'], reason?: string) {
  if (artifact.status === status) return artifact
  const move: Move =
    status === 'ARCHIVED'
      ? { kind: 'DEPRECATION', fromVersionId: artifact.activeVersionId }
      : { kind: 'RESTORATION', toVersionId: artifact.activeVersionId }
  await auditArtifact(ctx, artifact, status === 'ARCHIVED' ? 'archived' : 'restored', reason)
  return recordMove(ctx, artifact, { ...move, reason }, { status })
}
