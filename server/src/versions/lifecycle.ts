// What people do to an artifact's pointer: promote, roll back, archive and restore.
import * as z from 'zod'
import type { ArtifactStatus } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database.ts'
import { prose, validate } from '../platform/validation.ts'
import { lockArtifact, requireArtifact, requireInUse } from './artifacts.ts'
import { pointTo, setStatus } from './pointer.ts'
import { requireVersion } from './versions.ts'

type Reason = string | null | undefined

const readReason = (reason: Reason) => validate(z.object({ reason: prose.nullish() }), { reason }).reason || undefined

export function promoteVersion(request: Context, id: string, reason: Reason, jobId?: string) {
  return inTransaction(request, async (ctx) => {
    const version = await requireVersion(ctx, id, 'MEMBER')
    const artifact = await lockArtifact(ctx, version.artifact)
    requireInUse(artifact)
    await pointTo(ctx, artifact, version, { reason: readReason(reason), jobId })
    return version
  })
}

export function changeStatus(request: Context, id: string, status: ArtifactStatus, reason: Reason) {
  return inTransaction(request, async (ctx) => {
    const artifact = await lockArtifact(ctx, await requireArtifact(ctx, id, 'MEMBER'))
    return setStatus(ctx, artifact, status, readReason(reason))
  })
}
