// Every dataset version is made here, so the same content is the same version whichever way it came.
import { setImmediate as breathe } from 'node:timers/promises'
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import type { Db } from '../platform/database/database.ts'
import { addVersion } from '../versions/versions.ts'
import { createItemBatches, type ItemBatches } from './item-batches.ts'
import type { RowBatches } from '../datasets/formats/rows.ts'
import type { MappingOptions } from '../datasets/mapping.ts'
import { storeAttachments } from './store-attachments.ts'

const insertItems = (db: Db, versionId: string, json: string) => db.$executeRaw`
  INSERT INTO "DatasetItem" ("versionId", sequence, key, input, "inputIsJson", expected, "expectedIsJson", columns)
  SELECT ${versionId}::uuid, s, k, i, ij IS TRUE, e, ej IS TRUE, c
  FROM json_to_recordset(${json}::json) AS (s int, k text, i text, ij bool, e text, ej bool, c text)`

/** Prepares the next batch while the database writes the one before. */
async function writeItems(db: Db, versionId: string, batches: ItemBatches) {
  let writing: Promise<unknown> = Promise.resolve()
  for (let json = await batches.nextBatch(); json !== null; json = await batches.nextBatch()) {
    await writing
    writing = Promise.resolve(insertItems(db, versionId, json))
    writing.catch(() => {})
    await breathe()
  }
  await writing
}

interface StoreOptions {
  staysInactive?: boolean
  /** Of the files that came with the items. */
  uploadIds?: string[]
}

/** Reads every row before it writes one: bad or unchanged content, the usual case in CI, then costs no write. */
export async function storeBatches(
  ctx: Context,
  dataset: Artifact,
  batches: ItemBatches,
  notes?: string,
  { staysInactive = false, uploadIds = [] }: StoreOptions = {},
) {
  const { usedFiles, ...scanned } = await batches.scan()
  async function fill(versionId: string) {
    await writeItems(ctx.db, versionId, batches)
    await storeAttachments(ctx.db, dataset.projectId, versionId, usedFiles, uploadIds)
  }
  return addVersion(ctx, dataset, { ...scanned, notes, staysInactive, fill })
}

export const storeItems = (
  ctx: Context,
  dataset: Artifact,
  rows: () => RowBatches,
  options: MappingOptions,
  notes?: string,
  fileSize = 0,
  storing: StoreOptions = {},
) => storeBatches(ctx, dataset, createItemBatches(rows, options, fileSize), notes, storing)
