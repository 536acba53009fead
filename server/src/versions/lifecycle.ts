// What people do to an artifact's pointer: promote, roll back, archive and restore.
import { ForgeError } from '@broks-forge/sdk/errors'
import { reasonText, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { ArtifactStatus } from '../../generated/prisma/client.ts'
import { defineTransaction } from '../platform/context.ts'
import { lockArtifact, parseArtifactId, requireArtifact, requireActiveArtifact } from './artifacts.ts'
import { setActiveVersion, setArtifactStatus } from './pointer.ts'
import { requireVersion } from './versions.ts'

type Reason = string | null | undefined

const parseReason = (reason: Reason) =>
  validate(z.object({ reason: reasonText(10_000).nullish() }), { reason }).reason || undefined

export interface Promotion {
  reason?: Reason
  /** The active versions that the caller read. */
  previousVersionIds?: string[] | null | undefined
}

export const promoteVersion = defineTransaction(async (ctx, id: string, promotion: Promotion, jobId?: string) => {
  const { reason, previousVersionIds } = promotion
  const version = await requireVersion(ctx, id, 'MEMBER')
  const artifact = await lockArtifact(ctx, version.artifact)
  requireActiveArtifact(artifact)
  const expected = previousVersionIds?.map((previous) => parseArtifactId(previous, '-version')?.id)
  if (expected && ![version.id, ...expected].includes(artifact.activeVersionId ?? ''))
    throw new ForgeError('CONFLICT', `Another version of ${artifact.name} has become active since you read it.`)
  await setActiveVersion(ctx, artifact, version, { reason: parseReason(reason), jobId })
  return version
})

export const changeStatus = defineTransaction(async (ctx, id: string, status: ArtifactStatus, reason: Reason) => {
  const artifact = await lockArtifact(ctx, await requireArtifact(ctx, id, 'MEMBER'))
  return setArtifactStatus(ctx, artifact, status, parseReason(reason))
})
