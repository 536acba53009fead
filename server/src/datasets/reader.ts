// What an import or a preview asks of a file. Only plain values go in and out, so it can run on a thread.
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { firstRows, previewFile } from './file-preview.ts'
import type { DatasetFile } from './file.ts'
import { itemBatches, type ItemBatches } from './item-batches.ts'
import { readRows } from './read-file.ts'

export function readerFor(file: DatasetFile) {
  let batches: ItemBatches | undefined
  return {
    /** The names in its first row. */
    async columns(options: ReadOptions) {
      const [first] = (await firstRows(file, { ...options, input: null }, 1)).rows
      return first?.cells.map(([name]) => name) ?? []
    },
    preview: (options: ReadOptions) => previewFile(file, options),
    scan: (options: ReadOptions) => (batches = itemBatches(() => readRows(file, options), options, file.size)).scan(),
    nextBatch: async () => batches?.nextBatch() ?? null,
  }
}

export type Reader = ReturnType<typeof readerFor>
