// Finds the files that a dataset's messages name, and uploads those that the project lacks.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { ATTACHMENT_FAULTS, detectMediaType, MAX_ATTACHMENT_BYTES } from '@broks-forge/sdk/attachments'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { MISSING_ATTACHMENTS } from '@broks-forge/sdk/client/operations'
import { badInput, errorMessage, ForgeError, systemErrorCode } from '@broks-forge/sdk/errors'
import { quoteFileName } from '../../datasets/attachments/file-collector.ts'
import { fileInMemory } from '../../datasets/formats/file.ts'
import { readRows, withFormatRoles } from '../../datasets/formats/read-file.ts'
import { inBatches } from '../../datasets/formats/rows.ts'
import { ItemBuilder } from '../../imports/item-builder.ts'
import type { LocalDataset } from './dataset-upload.ts'

const HASHES_AT_ONCE = 1000
const UPLOADS_AT_ONCE = 4

async function scanDataset({ datasetPath, text, options }: LocalDataset) {
  const file = fileInMemory(
    path.basename(datasetPath),
    text === undefined ? fs.readFileSync(datasetPath) : Buffer.from(text),
  )
  const given = { ...withFormatRoles(file, options), givenFiles: 'unread' as const }
  const builder = new ItemBuilder(given)
  try {
    for await (const rows of readRows(file, given)) for (const row of rows) builder.add(row)
  } catch (error) {
    throw error instanceof ForgeError ? new ForgeError(error.code, `${file.name}: ${error.message}`) : error
  }
  return { unread: builder.files.unread, used: builder.files.used, takesNames: given.files === true }
}

function isInside(folder: string, file: string) {
  const relative = path.relative(folder, file)
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative)
}

/** A dataset is data, so what it names must be in the project's folder once links are followed, and must be media. */
function readAttachment({ folder, datasetPath }: LocalDataset, name: string, place: string) {
  const refusal = (fault: string) =>
    badInput(`${path.basename(datasetPath)}: The item at ${place}: The file ${quoteFileName(name)} ${fault}.`)
  const outside = "is outside the project's folder, where the forge.yaml is"
  const written = path.resolve(path.dirname(datasetPath), name)
  if (!isInside(path.resolve(folder), written)) throw refusal(outside)
  try {
    const file = fs.realpathSync(written)
    if (!isInside(fs.realpathSync(folder), file)) throw refusal(outside)
    const stats = fs.statSync(file)
    if (!stats.isFile()) throw refusal('is not an ordinary file')
    if (stats.size > MAX_ATTACHMENT_BYTES) throw refusal(ATTACHMENT_FAULTS.tooLarge)
    const content = fs.readFileSync(file)
    if (!detectMediaType(content)) throw refusal(ATTACHMENT_FAULTS.unsupported)
    return { name, file, sha256: createHash('sha256').update(content).digest('hex') }
  } catch (error) {
    if (error instanceof ForgeError) throw error
    throw refusal(
      systemErrorCode(error) === 'ENOENT' ? `does not exist at ${written}` : `cannot be read: ${errorMessage(error)}`,
    )
  }
}

/** Refuses a bad file at once. The function that it gives uploads, and gives what the API needs of them. */
export async function prepareAttachments(dataset: LocalDataset) {
  const { unread, used, takesNames } = await scanDataset(dataset)
  const named = [...unread].map(([name, place]) => readAttachment(dataset, name, place))
  return async (client: ForgeClient, project: string) => {
    const missing = new Set<string>()
    for (const hashes of inBatches(
      [...new Set([...named.map(({ sha256 }) => sha256), ...used.keys()])],
      HASHES_AT_ONCE,
    ))
      for (const hash of (await client.query(MISSING_ATTACHMENTS, { project, hashes })).missingAttachments)
        missing.add(hash)
    // An export refers to its files by hash. Another project needs them beside it.
    const exported = [...used.values()]
      .filter(({ sha256 }) => missing.has(sha256))
      .map(({ name, place }) => readAttachment(dataset, name, place))
    const files = [...new Map([...named, ...exported].map((file) => [file.name, file])).values()]
    const wanted = [
      ...new Map(files.filter(({ sha256 }) => missing.has(sha256)).map((file) => [file.sha256, file])).values(),
    ]
    const uploadIds = new Map<string, string>()
    for (const batch of inBatches(wanted, UPLOADS_AT_ONCE))
      await Promise.all(batch.map(async ({ sha256, file }) => uploadIds.set(sha256, await client.upload(file))))
    const attachments = files.map(({ name, sha256 }) =>
      uploadIds.has(sha256) ? { name, uploadId: uploadIds.get(sha256) } : { name, sha256 },
    )
    return { files: takesNames, attachments }
  }
}
