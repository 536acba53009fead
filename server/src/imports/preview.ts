import { datasetVersionSchema } from '@broks-forge/sdk/schema/dataset'
import { validate } from '@broks-forge/sdk/schema/validation'
import { requirePrincipal } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { requireArtifact } from '../versions/artifacts.ts'
import { inImportQueue } from './import-queue.ts'
import { openImportSource, withReader } from './source.ts'

export async function previewDataset(ctx: Context, input: unknown, datasetId?: string | null) {
  requirePrincipal(ctx)
  const dataset = datasetId == null ? undefined : await requireArtifact(ctx, datasetId, 'VIEWER', 'DATASET')
  const version = validate(datasetVersionSchema, input)
  return inImportQueue(ctx, { version, isPreview: true }, async () =>
    withReader(ctx, await openImportSource(ctx, version), dataset, (reader, options) => reader.preview(options)),
  )
}

export async function listDatasetFiles(ctx: Context, input: unknown) {
  requirePrincipal(ctx)
  const version = validate(datasetVersionSchema, input)
  return inImportQueue(ctx, { version }, async () =>
    withReader(ctx, await openImportSource(ctx, version), undefined, (reader, options) => reader.listFiles(options)),
  )
}
