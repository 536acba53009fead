import { setImmediate as breathe } from 'node:timers/promises'
import type * as z from 'zod'
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import type { Db } from '../platform/database.ts'
import { ForgeError } from '../platform/errors.ts'
import { versioning } from '../versions/create.ts'
import { addVersion } from '../versions/versions.ts'
import { datasetVersionSchema, type ReadOptions } from './import-schema.ts'
import { ItemBuilder } from './item-builder.ts'
import type { Item } from './item.ts'
import { readRows, type DatasetFile } from './read-file.ts'
import { openUpload } from './uploads.ts'

async function describeFile(file: DatasetFile, options: ReadOptions) {
  const builder = new ItemBuilder(options)
  try {
    for await (const rows of readRows(file, options)) {
      for (const row of rows) builder.add(row)
      await breathe()
    }
    return builder.finish()
  } catch (error) {
    if (!(error instanceof ForgeError) || !file.name) throw error
    throw new ForgeError(error.code, `${file.name}: ${error.message}`, error.details)
  }
}

const insertItems = (db: Db, versionId: string, items: Item[]) => db.$executeRaw`
  INSERT INTO "DatasetItem" ("versionId", sequence, key, input, "inputIsJson", expected, "expectedIsJson", columns)
  SELECT ${versionId}::uuid, * FROM json_to_recordset(${JSON.stringify(items)}::json)
    AS (sequence int, key text, input text, "inputIsJson" bool, expected text, "expectedIsJson" bool, columns text)`

/** Parses the next batch while the database writes the one before. */
async function writeItems(db: Db, versionId: string, file: DatasetFile, options: ReadOptions) {
  const builder = new ItemBuilder(options)
  let writing: Promise<unknown> = Promise.resolve()
  for await (const rows of readRows(file, options)) {
    const items = rows.map((row) => builder.add(row))
    if (items.length === 0) continue
    await writing
    writing = Promise.resolve(insertItems(db, versionId, items))
    writing.catch(() => {})
    await breathe()
  }
  await writing
}

/** Reads the file twice: a bad or unchanged file, the usual case in CI, is then known before anything is written. */
async function importVersion(ctx: Context, dataset: Artifact, input: z.output<typeof datasetVersionSchema>) {
  const upload = input.uploadId === undefined ? null : await openUpload(ctx, input.uploadId)
  const file = upload ?? { name: '', bytes: () => [Buffer.from(input.text ?? '')] }
  const options = upload ? input : { ...input, encoding: undefined }
  const version = await addVersion(ctx, dataset, {
    ...(await describeFile(file, options)),
    notes: input.notes,
    fill: (versionId) => writeItems(ctx.db, versionId, file, options),
  })
  await upload?.discard()
  return version
}

export const datasets = versioning('DATASET', datasetVersionSchema, importVersion)
