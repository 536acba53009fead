// What an import or a preview asks of a file. Only plain values go in and out, so it can run on a thread.
import { setImmediate as breathe } from 'node:timers/promises'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { readFirstRows, previewFile } from './file-preview.ts'
import type { DatasetFile } from '../datasets/formats/file.ts'
import { createItemBatches, type ItemBatches } from './item-batches.ts'
import { readRows } from '../datasets/formats/read-file.ts'
import { ItemBuilder } from './item-builder.ts'

export function createDatasetReader(file: DatasetFile) {
  let batches: ItemBatches | undefined
  return {
    /** The names in its first row. */
    async columns(options: ReadOptions) {
      const [first] = (await readFirstRows(file, { ...options, input: null }, 1)).rows
      return first?.cells.map(([name]) => name) ?? []
    },
    preview: (options: ReadOptions) => previewFile(file, options),
    /** The files that its messages name, and those that they refer to by hash. */
    async listFiles(options: ReadOptions) {
      const builder = new ItemBuilder({ ...options, givenFiles: 'unread' })
      for await (const rows of readRows(file, options)) {
        for (const row of rows) builder.add(row)
        await breathe()
      }
      const { unread, used } = builder.files
      const named = [...unread].map(([name, place]) => ({ name, place, sha256: null }))
      return [...named, ...[...used.values()].map(({ name, place, sha256 }) => ({ name, place, sha256 }))]
    },
    scan: (options: ReadOptions) =>
      (batches = createItemBatches(() => readRows(file, options), options, file.size)).scan(),
    nextBatch: async () => batches?.nextBatch() ?? null,
  }
}

export type DatasetReader = ReturnType<typeof createDatasetReader>
