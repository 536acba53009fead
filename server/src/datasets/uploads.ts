import { buffer } from 'node:stream/consumers'
import { organizationsWhere, signedIn } from '../access/authorize.ts'
import type { Context, Services } from '../platform/context.ts'
import { ForgeError, notFound } from '../platform/errors.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { clip, storable } from '../platform/text.ts'
import type { DatasetFile } from './file.ts'
import { fileTooLarge, MAX_FILE_BYTES } from './limits.ts'

const CHUNK_BYTES = 512 * 1024
const KEPT_MS = 60 * 60_000

export async function storeUpload(ctx: Context, fileName: string, declaredBytes: number, body: AsyncIterable<Buffer>) {
  if (organizationsWhere(ctx, 'MEMBER').length === 0) {
    throw new ForgeError('FORBIDDEN', 'This needs the MEMBER role, and yours is VIEWER.')
  }
  if (declaredBytes > MAX_FILE_BYTES) throw fileTooLarge()
  const id = newUuid()
  await ctx.db.upload.createMany({
    data: { id, fileName: storable(clip(fileName, 500)), createdBy: signedIn(ctx).actor },
  })

  const pieces: Buffer[] = []
  let size = 0
  let written = 0
  let number = 0
  async function write() {
    const bytes = Buffer.concat(pieces.splice(0))
    // Prisma would copy the bytes several times, as Base64.
    await ctx.pool.query('INSERT INTO "UploadChunk" VALUES ($1, $2, $3)', [id, number, bytes])
    number += 1
    written = size
  }
  try {
    for await (const piece of body) {
      if ((size += piece.length) > MAX_FILE_BYTES) throw fileTooLarge()
      pieces.push(piece)
      if (size - written >= CHUNK_BYTES) await write()
    }
    await write()
  } catch (error) {
    await ctx.db.upload.deleteMany({ where: { id } })
    throw error
  }
  return { id: `upload:${id}`, bytes: size }
}

/** Only the one who uploaded a file can read it. */
export async function openUpload(ctx: Context, id: string): Promise<DatasetFile & { discard(): Promise<unknown> }> {
  const createdBy = signedIn(ctx).actor
  const uploadId = uuidOf('upload', id)
  const upload = uploadId && (await ctx.db.upload.findFirst({ where: { id: uploadId, createdBy } }))
  if (!upload) throw notFound('upload', id)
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
  db.upload.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - KEPT_MS) } } })
