// Turns rows into batches of items as JSON, one batch for each INSERT.
import { setImmediate as breathe } from 'node:timers/promises'
import { ItemBuilder } from './item-builder.ts'
import type { Item } from '../datasets/items/item.ts'
import type { RowBatches } from '../datasets/formats/rows.ts'
import type { MappingOptions } from '../datasets/mapping.ts'

/** Items up to about this size are cached from the first pass over the file, which saves a second pass. */
const MAX_CACHED_LENGTH = 24_000_000
const BATCH_LENGTH = 500_000

const estimateItemLength = (item: Item) =>
  100 + (item.input?.length ?? 0) + (item.expected?.length ?? 0) + (item.columns?.length ?? 0)

/** Gives the items in batches of about one size. */
async function* buildBatches(rows: RowBatches, builder: ItemBuilder) {
  let items: Item[] = []
  let length = 0
  for await (const batch of rows) {
    for (const row of batch) {
      const item = builder.add(row)
      items.push(item)
      if ((length += estimateItemLength(item)) < BATCH_LENGTH) continue
      yield items
      items = []
      length = 0
    }
    await breathe()
  }
  if (items.length > 0) yield items
}

/** Short keys and no nulls halve what the client and the database have to parse. */
const toInsertRecord = (item: Item) => ({
  s: item.sequence,
  k: item.key ?? undefined,
  i: item.input ?? undefined,
  ij: item.inputIsJson || undefined,
  e: item.expected ?? undefined,
  ej: item.expectedIsJson || undefined,
  c: item.columns ?? undefined,
})

export function createItemBatches(rows: () => RowBatches, options: MappingOptions, fileSize: number) {
  let kept: Item[][] | undefined = fileSize > MAX_CACHED_LENGTH ? undefined : []
  let remaining: AsyncIterator<Item[]> | Iterator<Item[]> | undefined
  return {
    /** Reads and checks every row. */
    async scan() {
      const builder = new ItemBuilder(options)
      let length = 0
      for await (const items of buildBatches(rows(), builder)) {
        for (const item of items) length += estimateItemLength(item)
        if (length > MAX_CACHED_LENGTH) kept = undefined
        kept?.push(items)
      }
      return builder.finish()
    },
    /** Call it after `scan`, until it gives null. */
    async nextBatch() {
      remaining ??= kept?.values() ?? buildBatches(rows(), new ItemBuilder(options))
      const next = await remaining.next()
      return next.done ? null : JSON.stringify(next.value.map(toInsertRecord))
    },
  }
}

export type ItemBatches = ReturnType<typeof createItemBatches>
