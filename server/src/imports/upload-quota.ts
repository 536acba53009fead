// Quotas for uploads that are stored and not yet imported.
import { ForgeError } from '@broks-forge/sdk/errors'
import { formatBytes, formatCount, pluralize } from '@broks-forge/sdk/format'
import type { Upload } from '../../generated/prisma/client.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../platform/database/database.ts'

const UPLOAD_RETENTION_MS = 60 * 60_000

/** A dataset may bring thousands of small images, so each counts as this much at least, and not as a file. */
const MIN_ATTACHMENT_BYTES = 100_000

/** Each is at most half of the next, so nobody can use up another's. */
const QUOTAS = [
  { holder: 'uploader', whose: 'Your', bytes: 1.5e9, files: 500 },
  { holder: 'organization', whose: "Your organization's", bytes: 3e9, files: 2000 },
  { holder: 'server', whose: "The server's", bytes: 10e9, files: 10_000 },
] as const

interface QuotaUsage {
  holder: (typeof QUOTAS)[number]['holder']
  bytes: number
  files: number
  oldest: Date
}

export const uploadExpiryCutoff = () => new Date(Date.now() - UPLOAD_RETENTION_MS)

function requireRoom(usage: QuotaUsage[], addedBytes: number) {
  for (const { holder, whose, ...most } of QUOTAS) {
    const used = usage.find((each) => each.holder === holder)
    if (!used || (used.bytes + addedBytes <= most.bytes && used.files < most.files)) continue
    const retryAfterSeconds = Math.max(1, Math.ceil((used.oldest.getTime() - uploadExpiryCutoff().getTime()) / 1000))
    throw new ForgeError(
      'RATE_LIMITED',
      `${whose} uploads that are not yet imported may take ${formatBytes(most.bytes)} in ${formatCount(most.files)} files, and ` +
        `this one does not fit. Import or delete some, or wait ${pluralize(Math.ceil(retryAfterSeconds / 60), 'minute')} ` +
        'for the oldest to expire.',
      { retryAfterSeconds },
    )
  }
}

/** Creates the upload's row or raises its size, if there is room. */
export const reserveUpload = (services: Services, upload: Omit<Upload, 'createdAt' | 'mediaType' | 'sha256'>) =>
  inTransaction(services, async ({ db }) => {
    const { id, fileName, createdBy, organizationId, bytes } = upload
    await takeAdvisoryLock(db, 'upload quotas')
    const usage = await db.$queryRaw<QuotaUsage[]>`
      SELECT holder, min("createdAt") AS oldest, count(*) FILTER (WHERE sha256 IS NULL)::int AS files,
        sum(greatest(bytes, CASE WHEN sha256 IS NOT NULL THEN ${MIN_ATTACHMENT_BYTES}::int END))::float8 AS bytes
      FROM "Upload", LATERAL (VALUES ('uploader', "createdBy" = ${createdBy}),
        ('organization', "organizationId" = ${organizationId}::uuid), ('server', true)) AS quota(holder, applies)
      WHERE applies AND id <> ${id}::uuid AND "createdAt" >= ${uploadExpiryCutoff()} GROUP BY holder`
    requireRoom(usage, bytes)
    await db.$executeRaw`
      INSERT INTO "Upload" (id, "fileName", "createdBy", "organizationId", bytes)
      VALUES (${id}::uuid, ${fileName}, ${createdBy}, ${organizationId}::uuid, ${bytes})
      ON CONFLICT (id) DO UPDATE SET bytes = excluded.bytes`
  })
