// Sends a `forge.yaml`'s dataset. The server is asked for its files only if it may name some, since that reads it once more.
import fs from 'node:fs'
import path from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { DATASET_FILES } from '@broks-forge/sdk/client/operations'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { printNote } from '../output/terminal.ts'
import { uploadAttachments, type DatasetLocation } from './attachments.ts'

interface LocalDataset extends DatasetLocation {
  /** In place of what the file holds. */
  text: string | undefined
  /** `text` is JSON that goes as the API's `items`, which mean what YAML does and are read many times faster. */
  isList: boolean
  options: ReadOptions
}

/** It leaves room for the rest of a request's 10 MB. */
const MAX_LIST_BYTES = 8_000_000
const START_BYTES = 64_000
const NAMES_MEDIA = /\{\s*"+file"+\s*:\s*"+[^"]{1,500}\.(png|jpe?g|gif|webp|pdf|wav|mp3|flac|ogg|m4a)"+\s*\}/i

const isYaml = ({ datasetPath, options }: LocalDataset) =>
  options.format ? options.format === 'YAML' : /\.ya?ml(\.gz)?$/i.test(datasetPath)

async function mayNameFiles(dataset: LocalDataset) {
  const { datasetPath, text, options } = dataset
  if (text !== undefined) return text.includes('"file"')
  // A pipe can be read only once.
  if (!fs.statSync(datasetPath).isFile()) return false
  if (isYaml(dataset) || options.turns || options.files)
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

/** The function that it gives uploads the dataset with its files, and gives the API's `DatasetVersionInput`. */
export async function prepareDatasetUpload(dataset: LocalDataset, project: string) {
  const { datasetPath, text = '', isList, options } = dataset
  if (isList && Buffer.byteLength(text) > MAX_LIST_BYTES)
    throw new ForgeError(
      'TOO_LARGE',
      'dataset.items is over 8 MB. Write them to a .jsonl file, and give that as dataset.file.',
    )
  const items = isList ? (JSON.parse(text) as unknown[]) : undefined
  const mayHaveFiles = await mayNameFiles(dataset)
  return async (client: ForgeClient) => {
    const version = { ...options, items, uploadId: items ? undefined : await client.upload(datasetPath, dataset.text) }
    if (!mayHaveFiles) return version
    const listed = await client.query(DATASET_FILES, { input: version }).catch((error: unknown) => {
      if (!(error instanceof ForgeError && error.code === 'BAD_INPUT')) throw error
      throw badInput(`${path.basename(datasetPath)}: ${error.message}`)
    })
    const attachments = await uploadAttachments(client, project, dataset, listed.datasetFiles)
    // Attachments alone would turn it on.
    return { ...version, files: options.files ?? (isList || isYaml(dataset)), attachments }
  }
}
