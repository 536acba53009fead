// A project's files. Each is stored once, and for as long as a dataset version uses it.
import { notFound } from '@broks-forge/sdk/errors'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { requireRole } from '../../access/authorize.ts'
import { findProject, requireProject } from '../../access/organizations/projects.ts'
import type { Context } from '../../platform/context.ts'
import { takeAdvisoryLock, type Db } from '../../platform/database/database.ts'
import { loadStoredFiles } from './content.ts'

const ERASED_AT_ONCE = 20

const hashesSchema = z.object({
  hashes: z.array(z.string().regex(/^[\da-f]{64}$/, 'must be a SHA-256 in hex')).max(1000),
})

/** Until the transaction ends, no other one gives a file a use or takes its last. */
export const lockAttachments = (db: Db, projectId: string) => takeAdvisoryLock(db, `attachments ${projectId}`)

/** A project that the caller cannot see lacks them all, as one does that is yet to be made. */
export async function listMissingAttachments(ctx: Context, reference: string, given: string[]) {
  const project = await findProject(ctx, reference)
  const { hashes } = validate(hashesSchema, { hashes: given })
  if (!project) return hashes
  requireRole(ctx, project, 'VIEWER')
  const stored = new Set((await loadStoredFiles(ctx.pool, project.id, hashes)).map(({ sha256 }) => sha256))
  return hashes.filter((hash) => !stored.has(hash))
}

export async function requireAttachment(ctx: Context, reference: string, sha256: string) {
  const project = await requireProject(ctx, reference, 'VIEWER')
  const [file] = await loadStoredFiles(ctx.pool, project.id, [sha256])
  if (!file) throw notFound('file', sha256)
  return { project, file }
}

/** Ends some of a version's uses, and deletes the files that then have none. Says whether it had any. */
export async function releaseAttachments(db: Db, versionId: string) {
  const uses = await db.attachmentUse.findMany({ where: { versionId }, take: ERASED_AT_ONCE })
  const projectId = uses[0]?.projectId
  if (!projectId) return false
  const sha256 = { in: uses.map((use) => use.sha256) }
  await lockAttachments(db, projectId)
  await db.attachmentUse.deleteMany({ where: { versionId, sha256 } })
  await db.attachment.deleteMany({ where: { projectId, sha256, uses: { none: {} } } })
  return true
}

/** Those that no other version uses. */
export async function countOwnAttachments(db: Db, versions: string[]) {
  const [{ count }] = await db.$queryRaw<[{ count: number }]>`
    SELECT count(DISTINCT ("projectId", sha256))::int FROM "AttachmentUse" u
    WHERE "versionId" = ANY (${versions}::uuid[]) AND NOT EXISTS (
      SELECT FROM "AttachmentUse" o
      WHERE (o."projectId", o.sha256) = (u."projectId", u.sha256) AND o."versionId" <> ALL (${versions}::uuid[]))`
  return count
}
