// Turns rows into batches of items as JSON, one batch for each INSERT.
import { setImmediate as breathe } from 'node:timers/promises'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { ItemBuilder } from './item-builder.ts'
import type { Item } from './item.ts'
import type { Rows } from './rows.ts'

/** Items up to about this size are cached from the first pass over the file, which saves a second pass. */
const KEPT_LENGTH = 24_000_000
const BATCH_LENGTH = 500_000

const lengthOf = (item: Item) =>
  100 + (item.input?.length ?? 0) + (item.expected?.length ?? 0) + (item.columns?.length ?? 0)

/** Gives the items in batches of about one size. */
async function* batchesOf(rows: Rows, builder: ItemBuilder) {
  let items: Item[] = []
  let length = 0
  for await (const batch of rows) {
    for (const row of batch) {
      const item = builder.add(row)
      items.push(item)
      if ((length += lengthOf(item)) < BATCH_LENGTH) continue
      yield items
      items = []
      length = 0
    }
    await breathe()
  }
  if (items.length > 0) yield items
}

/** Short keys and no nulls halve what the client and the database have to parse. */
const packed = (item: Item) => ({
  s: item.sequence,
  k: item.key ?? undefined,
  i: item.input ?? undefined,
  ij: item.inputIsJson || undefined,
  e: item.expected ?? undefined,
  ej: item.expectedIsJson || undefined,
  c: item.columns ?? undefined,
})

export function itemBatches(rows: () => Rows, options: ReadOptions, fileSize: number) {
  let kept: Item[][] | undefined = fileSize > KEPT_LENGTH ? undefined : []
  let remaining: AsyncIterator<Item[]> | Iterator<Item[]> | undefined
  return {
    /** Reads and checks every row. */
    async scan() {
      const builder = new ItemBuilder(options)
      let length = 0
      for await (const items of batchesOf(rows(), builder)) {
        for (const item of items) length += lengthOf(item)
        if (length > KEPT_LENGTH) kept = undefined
        kept?.push(items)
      }
      return builder.finish()
    },
    /** Call it after `scan`, until it gives null. */
    async nextBatch() {
      remaining ??= kept?.values() ?? batchesOf(rows(), new ItemBuilder(options))
      const next = await remaining.next()
      return next.done ? null : JSON.stringify(next.value.map(packed))
    },
  }
}

export type ItemBatches = ReturnType<typeof itemBatches>
