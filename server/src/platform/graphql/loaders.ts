import DataLoader from 'dataloader'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../context.ts'

type BatchLoad<Key, Value> = (ctx: Context, keys: readonly Key[]) => Promise<Value[]>

/** A transaction loads each key by itself: a batch is shared with the rest of the request, on another connection. */
function joinBatch<Key, Value>(ctx: Context, id: unknown, load: BatchLoad<Key, Value>, key: Key, maxBatchSize: number) {
  if (ctx.db !== ctx.prisma) return load(ctx, [key]).then(([value]) => value as Value)
  let loader = ctx.loaders.get(id) as DataLoader<Key, Value> | undefined
  if (!loader) ctx.loaders.set(id, (loader = new DataLoader((keys) => load(ctx, keys), { cache: false, maxBatchSize })))
  return loader.load(key)
}

/**
 * Defines a load that is batched within one request. Nothing is cached between batches, so a field read after a
 * mutation, or in a later event of a subscription, is never stale.
 */
export function defineLoader<Key, Value>(load: BatchLoad<Key, Value>, maxBatchSize = Infinity) {
  return (ctx: Context, key: Key) => joinBatch(ctx, load, load, key, maxBatchSize)
}

/** Each query of a statement is planned by itself, so this bounds the planner's memory and the number of parameters. */
const MAX_QUERIES_PER_STATEMENT = 100

const loadJsonValue = defineLoader(async ({ db }, queries: readonly Prisma.Sql[]) => {
  const values = Prisma.join(queries.map((query) => Prisma.sql`(${query})`))
  return (await db.$queryRaw<[{ all: unknown[] }]>`SELECT to_json(ARRAY[${values}]) AS all`)[0].all
}, MAX_QUERIES_PER_STATEMENT)

/** For a query whose text depends on its subject. It gives one `json` value, and shares a statement with its like. */
export const loadJson = <Value>(ctx: Context, query: Prisma.Sql) => loadJsonValue(ctx, query) as Promise<Value>

/** A loader for keys that one statement can serve only if they are of one group. `load` also gets one of its keys. */
export function defineGroupedLoader<Key, Value>(
  groupOf: (key: Key) => string,
  load: (ctx: Context, keys: Key[], sample: Key) => Promise<Value[]>,
) {
  return defineLoader(async (ctx, keys: readonly Key[]) => {
    const groups = [...groupBy(keys, groupOf).values()]
    const loaded = await Promise.all(groups.map((group) => load(ctx, group, group[0] as Key)))
    const values = new Map(
      groups.flatMap((group, at) => group.map((key, index) => [key, loaded[at]?.[index]] as const)),
    )
    return keys.map((key) => values.get(key) as Value)
  })
}

async function runAsUnion<Row>({ db }: Context, queries: readonly Prisma.Sql[]) {
  if (queries.length === 1) return [await db.$queryRaw<Row[]>(queries[0] as Prisma.Sql)]
  const branches = queries.map((query, index) => Prisma.sql`SELECT ${index}::int AS "queryIndex", * FROM (${query}) q`)
  const rows = await db.$queryRaw<(Row & { queryIndex: number })[]>(Prisma.join(branches, ' UNION ALL '))
  const results = queries.map((): Row[] => [])
  for (const { queryIndex, ...row } of rows) results[queryIndex]?.push(row as Row)
  return results
}

/**
 * `$queryRaw` for a read that a field makes once for each parent. Queries that differ only in their parameters share a
 * statement, in which each keeps its own plan, order and LIMIT.
 */
export const loadRows = <Row>(ctx: Context, query: Prisma.Sql) =>
  joinBatch(ctx, query.sql, runAsUnion<Row>, query, MAX_QUERIES_PER_STATEMENT)

/** `loadRows` for a count. `source` is what follows FROM. */
export const countRows = async (ctx: Context, source: Prisma.Sql) =>
  (await loadRows<{ count: number }>(ctx, Prisma.sql`SELECT count(*)::int FROM ${source}`))[0]?.count ?? 0

/** Work that is done once for all who ask for the same thing at the same time. */
export const defineSharedLoader = <Key, Value>(
  nameOf: (key: Key) => string,
  work: (ctx: Context, key: Key) => Promise<Value>,
) => defineGroupedLoader(nameOf, async (ctx, keys, key) => Array<Value>(keys.length).fill(await work(ctx, key)))

/** Work that is done once for a row as it was read. A job's subscribers are all given the same row. */
export function memoizePerRow<Row extends object, Value>(work: (ctx: Context, row: Row) => Promise<Value>) {
  const results = new WeakMap<Row, Promise<Value>>()
  return (ctx: Context, row: Row) => {
    const result = results.get(row) ?? work(ctx, row)
    results.set(row, result)
    return result
  }
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Row, Key>(rows: Iterable<Row>, keyOf: (row: Row) => Key) {
  const groups = new Map<Key, Row[]>()
  for (const row of rows) {
    const group = groups.get(keyOf(row))
    if (group) group.push(row)
    else groups.set(keyOf(row), [row])
  }
  return groups
}

/** Follows a foreign key from a row that the caller may already see, so the row it points to must exist. */
export function defineIdLoader<Row extends { id: string }>(find: (ctx: Context, ids: string[]) => Promise<Row[]>) {
  return defineLoader(async (ctx, ids: readonly string[]) => {
    const rows = new Map((await find(ctx, [...new Set(ids)])).map((row) => [row.id, row]))
    return ids.map((id) => {
      const row = rows.get(id)
      if (!row) throw new Error(`No row ${id}`)
      return row
    })
  })
}
