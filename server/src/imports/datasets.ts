import { ForgeError } from '@broks-forge/sdk/errors'
import { datasetVersionSchema } from '@broks-forge/sdk/schema/dataset'
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { createVersioning } from '../versions/versioning.ts'
import { inImportQueue } from './import-queue.ts'
import { openImportSource, withReader, type ImportInput } from './source.ts'
import { openAttachments } from './store-attachments.ts'
import { storeBatches } from './store-items.ts'

async function importVersion(ctx: Context, dataset: Artifact, input: ImportInput, mappedLike?: Artifact) {
  const source = await openImportSource(ctx, input)
  const { name } = source.file
  const { givenFiles, uploadIds, discard } = await openAttachments(ctx, dataset.projectId, input.attachments)
  try {
    const version = await withReader(ctx, source, mappedLike, (reader, options) => {
      const withFiles = { ...options, givenFiles }
      const batches = { scan: () => reader.scan(withFiles), nextBatch: () => reader.nextBatch() }
      return storeBatches(ctx, dataset, batches, input.notes, { uploadIds })
    })
    await source.discard()
    await discard()
    return version
  } catch (error) {
    const isAboutFile = error instanceof ForgeError && ['BAD_INPUT', 'TOO_LARGE'].includes(error.code)
    throw isAboutFile && name ? new ForgeError(error.code, `${name}: ${error.message}`, error.details) : error
  }
}

const { create, ensureVersion } = createVersioning('DATASET', datasetVersionSchema, importVersion)

// Only this inherits an earlier mapping. What a `forge.yaml` means must not depend on what the server holds.
const { createVersion } = createVersioning('DATASET', datasetVersionSchema, (ctx, dataset, input) =>
  importVersion(ctx, dataset, input, dataset),
)

export const datasets = {
  /** Call it inside `inImportTransaction`. */
  ensureVersion,
  create: (...[ctx, input, version, extras]: Parameters<typeof create>) =>
    inImportQueue(ctx, { project: input.project, version }, () => create(ctx, input, version, extras)),
  createVersion: (ctx: Context, id: string, version: unknown) =>
    inImportQueue(ctx, { version }, () => createVersion(ctx, id, version)),
}
