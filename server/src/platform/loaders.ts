import DataLoader from 'dataloader'
import type { Context } from './context.ts'

/**
 * Defines a load that is batched within one request. Nothing is cached between batches, so a field read after a
 * mutation, or in a later event of a subscription, is never stale.
 */
export function batched<Key, Value>(load: (ctx: Context, keys: readonly Key[]) => Promise<Value[]>) {
  return (ctx: Context, key: Key) => {
    let loader = ctx.loaders.get(load) as DataLoader<Key, Value> | undefined
    if (!loader) ctx.loaders.set(load, (loader = new DataLoader((keys) => load(ctx, keys), { cache: false })))
    return loader.load(key)
  }
}

/** Follows a foreign key from a row that the caller may already see, so the row it points to must exist. */
export function byId<Row extends { id: string }>(find: (ctx: Context, ids: string[]) => Promise<Row[]>) {
  return batched(async (ctx, ids: readonly string[]) => {
    const rows = new Map((await find(ctx, [...new Set(ids)])).map((row) => [row.id, row]))
    return ids.map((id) => {
      const row = rows.get(id)
      if (!row) throw new Error(`No row ${id}`)
      return row
    })
  })
}
