// Reads the files that a dataset's messages name, and uploads those that the project lacks.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { ATTACHMENT_FAULTS, detectMediaType, MAX_ATTACHMENT_BYTES, quoteFileName } from '@broks-forge/sdk/attachments'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { MISSING_ATTACHMENTS } from '@broks-forge/sdk/client/operations'
import { badInput, errorMessage, ForgeError, systemErrorCode } from '@broks-forge/sdk/errors'

const HASHES_AT_ONCE = 1000

export interface DatasetLocation {
  /** The folder of the `forge.yaml`. No file outside it is attached. */
  folder: string
  datasetPath: string
}

function isInside(folder: string, file: string) {
  const relative = path.relative(folder, file)
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative)
}

/** A dataset is data, so what it names must be in the project's folder once links are followed, and must be media. */
function readAttachment({ folder, datasetPath }: DatasetLocation, name: string, place: string) {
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

/** Gives the API's `attachments`. Every file is checked before one is sent. */
export async function uploadAttachments(
  client: ForgeClient,
  project: string,
  dataset: DatasetLocation,
  listed: { name: string; place: string; sha256: string | null }[],
) {
  const read = ({ name, place }: (typeof listed)[number]) => readAttachment(dataset, name, place)
  const named = listed.filter(({ sha256 }) => sha256 === null).map(read)
  const all = [...new Set([...named, ...listed].flatMap(({ sha256 }) => sha256 ?? []))]
  const missing = new Set<string | null>()
  for (let start = 0; start < all.length; start += HASHES_AT_ONCE) {
    const hashes = all.slice(start, start + HASHES_AT_ONCE)
    for (const hash of (await client.query(MISSING_ATTACHMENTS, { project, hashes })).missingAttachments)
      missing.add(hash)
  }
  // An export refers to its files by hash. Another project needs them beside it.
  const exported = listed.filter(({ sha256 }) => missing.has(sha256)).map(read)
  const files = [...new Map([...named, ...exported].map((file) => [file.name, file])).values()]
  const uploadIds = new Map<string, string>()
  for (const { sha256, file } of files)
    if (missing.has(sha256) && !uploadIds.has(sha256)) uploadIds.set(sha256, await client.upload(file))
  return files.map(({ name, sha256 }) =>
    uploadIds.has(sha256) ? { name, uploadId: uploadIds.get(sha256) } : { name, sha256 },
  )
}
