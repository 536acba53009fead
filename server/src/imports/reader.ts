// What an import or a preview asks of a file. Only plain values go in and out, so it can run on a thread.
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { readFirstRows, previewFile } from './file-preview.ts'
import type { DatasetFile } from '../datasets/formats/file.ts'
import { createItemBatches, type ItemBatches } from './item-batches.ts'
import { readRows } from '../datasets/formats/read-file.ts'

export function createDatasetReader(file: DatasetFile) {
  let batches: ItemBatches | undefined
  return {
    /** The names in its first row. */
    async columns(options: ReadOptions) {
      const [first] = (await readFirstRows(file, { ...options, input: null }, 1)).rows
      return first?.cells.map(([name]) => name) ?? []
    },
    preview: (options: ReadOptions) => previewFile(file, options),
    scan: (options: ReadOptions) =>
      (batches = createItemBatches(() => readRows(file, options), options, file.size)).scan(),
    nextBatch: async () => batches?.nextBatch() ?? null,
  }
}

export type DatasetReader = ReturnType<typeof createDatasetReader>
