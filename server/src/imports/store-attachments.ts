// The files that come with an import: by name for its items, and then into the project for its new version.
import { ATTACHMENT_FAULTS, MAX_ATTACHMENT_BYTES, quoteFileName, type MediaType } from '@broks-forge/sdk/attachments'
import { badInput, notFound } from '@broks-forge/sdk/errors'
import type { GivenAttachment } from '@broks-forge/sdk/schema/dataset'
import { requirePrincipal } from '../access/authorize.ts'
import { lockAttachments } from '../datasets/attachments/attachments.ts'
import type { GivenFiles, UsedFile } from '../datasets/attachments/file-collector.ts'
import type { Context } from '../platform/context.ts'
import type { Db } from '../platform/database/database.ts'
import { parseUuid } from '../platform/ids.ts'

const NOT_IN_PROJECT = 'is not in this project. Upload it beside the dataset'

async function loadProjectFiles(db: Db, projectId: string, hashes: string[]) {
  const rows = await db.$queryRaw<{ sha256: string; mediaType: MediaType; bytes: number }[]>`
    SELECT sha256, "mediaType", bytes FROM "Attachment" WHERE "projectId" = ${projectId}::uuid AND sha256 = ANY (${hashes}::text[])`
  return new Map(rows.map((file) => [file.sha256, file]))
}

/** Only the one who uploaded a file can use it, and a hash finds only the project's own. */
export async function openAttachments(ctx: Context, projectId: string, attachments: GivenAttachment[] = []) {
  const { db } = ctx
  const ids = attachments.flatMap(({ uploadId }) => parseUuid('upload', uploadId ?? '') ?? [])
  const hashes = attachments.flatMap(({ sha256 }) => sha256 ?? [])
  const rows =
    ids.length === 0
      ? []
      : await db.$queryRaw<
          { id: string; fileName: string; bytes: number; mediaType: MediaType | null; sha256: string | null }[]
        >`
    SELECT id, "fileName", bytes, "mediaType", sha256 FROM "Upload"
    WHERE id = ANY (${ids}::uuid[]) AND "createdBy" = ${requirePrincipal(ctx).actor}`
  const uploads = new Map(rows.map((upload) => [upload.id, upload]))
  const stored = hashes.length === 0 ? undefined : await loadProjectFiles(db, projectId, hashes)
  const givenFiles: GivenFiles = new Map()
  for (const { name: given, uploadId, sha256: hash } of attachments) {
    const upload = uploads.get(parseUuid('upload', uploadId ?? '') ?? '')
    if (uploadId !== undefined && !upload) throw notFound('upload', uploadId)
    const name = given ?? upload?.fileName ?? ''
    if (givenFiles.has(name)) throw badInput(`Two files are named ${quoteFileName(name)}.`, 'attachments')
    if (!upload) givenFiles.set(name, stored?.get(hash ?? '') ?? NOT_IN_PROJECT)
    else {
      const { sha256, mediaType, bytes } = upload
      const fault = ATTACHMENT_FAULTS[bytes > MAX_ATTACHMENT_BYTES ? 'tooLarge' : 'unsupported']
      givenFiles.set(name, sha256 && mediaType ? { sha256, mediaType, bytes } : fault)
    }
  }
  return {
    givenFiles,
    uploadIds: ids,
    discard: async () =>
      void (ids.length > 0 && (await db.$executeRaw`DELETE FROM "Upload" WHERE id = ANY (${ids}::uuid[])`)),
  }
}

/** Call it in the transaction that makes the version. `uploadIds` come from `openAttachments`. */
export async function storeAttachments(
  db: Db,
  projectId: string,
  versionId: string,
  used: UsedFile[],
  uploadIds: string[],
) {
  if (used.length === 0) return
  const hashes = used.map(({ sha256 }) => sha256)
  await lockAttachments(db, projectId)
  await db.$executeRaw`
    INSERT INTO "Attachment" ("projectId", sha256, "mediaType", bytes, content)
    SELECT ${projectId}::uuid, sha256, "mediaType", bytes,
      (SELECT string_agg(c.bytes, '' ORDER BY number) FROM "UploadChunk" c WHERE "uploadId" = fresh.id)
    FROM (
      SELECT DISTINCT ON (sha256) * FROM "Upload" u WHERE id = ANY (${uploadIds}::uuid[]) AND sha256 = ANY (${hashes}::text[])
        AND NOT EXISTS (SELECT FROM "Attachment" a WHERE a."projectId" = ${projectId}::uuid AND a.sha256 = u.sha256)
    ) fresh`
  const stored = await loadProjectFiles(db, projectId, hashes)
  for (const { sha256, mediaType, bytes, name, place } of used) {
    const file = stored.get(sha256)
    if (file?.mediaType === mediaType && file.bytes === bytes) continue
    const fault = file ? 'has another size or type than the item says' : NOT_IN_PROJECT
    throw badInput(`The item at ${place}: The file ${quoteFileName(name)} with this hash ${fault}.`)
  }
  await db.$executeRaw`
    INSERT INTO "AttachmentUse" ("versionId", "projectId", sha256)
    SELECT ${versionId}::uuid, ${projectId}::uuid, unnest(${hashes}::text[])`
}
