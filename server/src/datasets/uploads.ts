import { organizationsWhere, signedIn } from '../access/authorize.ts'
import type { Context, Services } from '../platform/context.ts'
import { ForgeError, notFound } from '../platform/errors.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { clip, storable } from '../platform/text.ts'
import { fileTooLarge, MAX_FILE_BYTES } from './limits.ts'
import type { DatasetFile } from './read-file.ts'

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
    await ctx.db.$executeRaw`INSERT INTO "UploadChunk" VALUES (${id}::uuid, ${number}, ${bytes})`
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
  const upload =
    uploadId && (await ctx.db.upload.findFirst({ where: { id: uploadId, createdBy }, include: { _count: true } }))
  if (!upload) throw notFound('upload', id)
  return {
    name: upload.fileName,
    async *bytes() {
      for (let number = 0; number < upload._count.chunks; number++) {
        // As Base64, because Prisma's path for binary columns is several times slower.
        const [chunk] = await ctx.db.$queryRaw<{ base64: string }[]>`
          SELECT encode(bytes, 'base64') AS base64 FROM "UploadChunk" WHERE "uploadId" = ${upload.id}::uuid AND number = ${number}`
        if (!chunk) throw notFound('upload', id)
        yield Buffer.from(chunk.base64, 'base64')
      }
    },
    discard: () => ctx.db.upload.deleteMany({ where: { id: upload.id } }),
  }
}

export const expireUploads = ({ db }: Services) =>
  db.upload.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - KEPT_MS) } } })
