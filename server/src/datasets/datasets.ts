import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { ForgeError } from '../platform/errors.ts'
import { versioning } from '../versions/create.ts'
import { datasetVersionSchema } from './import-schema.ts'
import { readRows } from './read-file.ts'
import { openSource, type VersionInput } from './source.ts'
import { storeItems } from './store-items.ts'

async function importVersion(ctx: Context, dataset: Artifact, input: VersionInput, mappedLike?: Artifact) {
  const { file, options, discard } = await openSource(ctx, input, mappedLike)
  try {
    const version = await storeItems(ctx, dataset, () => readRows(file, options), options, input.notes, file.size)
    await discard()
    return version
  } catch (error) {
    const isAboutFile = error instanceof ForgeError && ['BAD_INPUT', 'TOO_LARGE'].includes(error.code)
    throw isAboutFile && file.name ? new ForgeError(error.code, `${file.name}: ${error.message}`, error.details) : error
  }
}

export const datasets = {
  ...versioning('DATASET', datasetVersionSchema, importVersion),
  // Only here is an earlier mapping kept. What a `forge.yaml` means must not depend on what the server holds.
  createVersion: versioning('DATASET', datasetVersionSchema, (ctx, dataset, input) =>
    importVersion(ctx, dataset, input, dataset),
  ).createVersion,
}
