// Sends a `forge.yaml`'s dataset. It is read here too only if it may name files, since that is slow for a large one.
import fs from 'node:fs'
import path from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { printNote } from '../output/terminal.ts'

export interface LocalDataset {
  /** The folder of the `forge.yaml`. No file outside it is attached. */
  folder: string
  datasetPath: string
  /** In place of what the file holds. */
  text: string | undefined
  options: ReadOptions
}

const START_BYTES = 64_000
const NAMES_MEDIA = /\{\s*"+file"+\s*:\s*"+[^"]{1,500}\.(png|jpe?g|gif|webp|pdf|wav|mp3|flac|ogg|m4a)"+\s*\}/i

async function mayNameFiles({ datasetPath, text, options }: LocalDataset) {
  if (text !== undefined) return text.includes('"file"')
  // A pipe can be read only once.
  if (!fs.statSync(datasetPath).isFile()) return false
  const isYaml = options.format ? options.format === 'YAML' : /\.ya?ml(\.gz)?$/i.test(datasetPath)
  if (isYaml || options.turns || options.files)
    return (
      /\.(gz|xlsx|parquet)$/i.test(datasetPath) ||
      Boolean(options.encoding) ||
      /XLSX|PARQUET/.test(options.format ?? '') ||
      fs.readFileSync(datasetPath).includes('file')
    )
  const start = await readAll(fs.createReadStream(datasetPath, { end: START_BYTES }))
  if (options.files === undefined && NAMES_MEDIA.test(start))
    printNote(
      `In ${path.basename(datasetPath)}, {"file": …} is plain data. To send the files, set dataset.files to true.`,
    )
  return start.includes('"attachment":"sha256:')
}

/** Refuses a bad file before any call. The function that it gives uploads, and gives the API's `DatasetVersionInput`. */
export async function prepareDatasetUpload(dataset: LocalDataset, project: string) {
  const { datasetPath, text, options } = dataset
  const attach = (await mayNameFiles(dataset)) && (await (await import('./attachments.ts')).prepareAttachments(dataset))
  return async (client: ForgeClient) => ({
    ...options,
    ...(attach && (await attach(client, project))),
    uploadId: await client.upload(datasetPath, text),
  })
}
