import { createHash } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { detectMediaType, MAX_ATTACHMENT_BYTES, type MediaType } from '@broks-forge/sdk/attachments'
import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { toStorableText } from '@broks-forge/sdk/text'
import { organizationIdsWithRole, requirePrincipal } from '../access/authorize.ts'
import type { Context, Services } from '../platform/context.ts'
import { newUuid, parseUuid } from '../platform/ids.ts'
import { inBulkQueue, tenantKey } from '../platform/concurrency/request-queues.ts'
import type { DatasetFile } from '../datasets/formats/file.ts'
import { fileTooLargeError, MAX_FILE_BYTES } from '../datasets/limits.ts'
import { uploadExpiryCutoff, reserveUpload } from './upload-quota.ts'

const CHUNK_BYTES = 512 * 1024
/** A body of unknown length takes its room in steps of this size. */
const RESERVED_STEP_BYTES = 8_000_000

export async function storeUpload(ctx: Context, fileName: string, declaredBytes: number, body: AsyncIterable<Buffer>) {
  const [organizationId] = organizationIdsWithRole(ctx, 'MEMBER').sort()
  if (!organizationId) throw new ForgeError('FORBIDDEN', 'This needs the Member role, and yours is Viewer.')
  if (declaredBytes > MAX_FILE_BYTES) throw fileTooLargeError()
  const id = newUuid()
  const upload = {
    id,
    fileName: toStorableText(truncate(fileName, 500)),
    createdBy: requirePrincipal(ctx).actor,
    organizationId,
  }
  let reserved = declaredBytes
  await reserveUpload(ctx, { ...upload, bytes: reserved })

  const pieces: Buffer[] = []
  let size = 0
  let written = 0
  let number = 0
  let mediaType: MediaType | undefined
  const hash = createHash('sha256')
  async function write() {
    const bytes = Buffer.concat(pieces.splice(0))
    if (number === 0) mediaType = detectMediaType(bytes)
    if (size > MAX_ATTACHMENT_BYTES) mediaType = undefined
    if (mediaType) hash.update(bytes)
    // Prisma would copy the bytes several times, as Base64.
    const insert = () => ctx.pool.query('INSERT INTO "UploadChunk" VALUES ($1, $2, $3)', [id, number, bytes])
    await inBulkQueue(ctx, tenantKey(ctx), insert)
    number += 1
    written = size
  }
  try {
    for await (const piece of body) {
      if ((size += piece.length) > MAX_FILE_BYTES) throw fileTooLargeError()
      if (size > reserved) await reserveUpload(ctx, { ...upload, bytes: (reserved = size + RESERVED_STEP_BYTES) })
      pieces.push(piece)
      if (size - written >= CHUNK_BYTES) await write()
    }
    await write()
    const data = { bytes: size, ...(mediaType && { mediaType, sha256: hash.digest('hex') }) }
    if (size !== reserved || mediaType) await ctx.db.upload.updateMany({ where: { id }, data })
  } catch (error) {
    // If this fails too, the first error is the one that names the cause.
    await ctx.db.upload.deleteMany({ where: { id } }).catch(() => {})
    throw error
  }
  return { id: `upload:${id}`, bytes: size }
}

/** Only the one who uploaded a file can read it. */
export async function findUpload(ctx: Context, id: string) {
  const createdBy = requirePrincipal(ctx).actor
  const uploadId = parseUuid('upload', id)
  return uploadId ? ctx.db.upload.findFirst({ where: { id: uploadId, createdBy } }) : null
}

export async function sumUploadBytes(ctx: Context, files: { uploadId?: string | undefined }[]) {
  const ids = files.flatMap(({ uploadId }) => parseUuid('upload', uploadId ?? '') ?? [])
  const [{ bytes }] = await ctx.db.$queryRaw<[{ bytes: number }]>`
    SELECT coalesce(sum(bytes), 0)::float8 AS bytes FROM "Upload"
    WHERE id = ANY (${ids}::uuid[]) AND "createdBy" = ${requirePrincipal(ctx).actor}`
  return bytes
}

export async function deleteUpload(ctx: Context, id: string) {
  const upload = await findUpload(ctx, id)
  if (!upload) throw notFound('upload', id)
  await inBulkQueue(ctx, tenantKey(ctx), async () => ctx.db.upload.deleteMany({ where: { id: upload.id } }))
}

export async function openUpload(ctx: Context, id: string): Promise<DatasetFile & { discard(): Promise<unknown> }> {
  const upload = await findUpload(ctx, id)
  if (!upload) throw notFound('upload', id)
  const uploadId = upload.id
  const chunks = await ctx.db.$queryRaw<{ number: number; start: number; end: number }[]>`
    SELECT number, (sum(octet_length(bytes)) OVER so_far - octet_length(bytes))::int AS start, (sum(octet_length(bytes)) OVER so_far)::int AS end
    FROM "UploadChunk" WHERE "uploadId" = ${upload.id}::uuid WINDOW so_far AS (ORDER BY number) ORDER BY number`
  const size = chunks.at(-1)?.end ?? 0

  async function* between(start: number, end: number) {
    for (const chunk of chunks) {
      const from = Math.max(start, chunk.start)
      const length = Math.min(end, chunk.end) - from
      if (length <= 0) continue
      // As Base64, because Prisma's path for binary columns is several times slower.
      const [piece] = await ctx.db.$queryRaw<{ base64: string }[]>`
        SELECT encode(substr(bytes, ${from - chunk.start + 1}::int, ${length}::int), 'base64') AS base64
        FROM "UploadChunk" WHERE "uploadId" = ${uploadId}::uuid AND number = ${chunk.number}`
      if (!piece) throw notFound('upload', id)
      yield Buffer.from(piece.base64, 'base64')
    }
  }
  return {
    name: upload.fileName,
    size,
    bytes: () => between(0, size),
    slice: (start, end) => buffer(between(start, end)),
    discard: () => ctx.db.upload.deleteMany({ where: { id: upload.id } }),
  }
}

export const expireUploads = ({ db }: Services) =>
  db.upload.deleteMany({ where: { createdAt: { lt: uploadExpiryCutoff() } } })
