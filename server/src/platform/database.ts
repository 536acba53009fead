import v8 from 'node:v8'
import { PrismaPg } from '@prisma/adapter-pg'
import pg from 'pg'
import type { Logger } from 'pino'
import { PrismaClient, type Prisma } from '../../generated/prisma/client.ts'

/** The client, or a transaction of it. */
export type Db = Prisma.TransactionClient

export function connectionOptions(url: string) {
  return {
    connectionString: url,
    // Prisma's adapter assumes UTC, and compiling a plan costs more than it saves on these statements.
    options: '-c timezone=UTC -c jit=off',
    connectionTimeoutMillis: 30_000,
    // The system's own delay is two hours, for which a connection to a host that has vanished would hang.
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  }
}

export function createPool(url: string, log: Logger, options: pg.PoolConfig) {
  const pool = new pg.Pool({ ...connectionOptions(url), idleTimeoutMillis: 60_000, ...options })
  pool.on('error', (err) => log.warn({ err }, 'lost an idle database connection'))
  // A connection that is lent out fails its statement too. Unheard, this second report would end the process.
  pool.on('connect', (client) => client.on('error', () => {}))
  return pool
}

/** Long outputs are written in half the time with lz4, in a PostgreSQL that was built with it. */
export const preferLz4 = (client: pg.ClientBase) =>
  client.query(`SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`)

export function createPrisma(pool: pg.Pool) {
  // Prisma's query compiler is WebAssembly that runs about once a query shape. By default V8 spends a third of a
  // start's CPU on optimizing it; with this budget it optimizes only what stays hot.
  v8.setFlagsFromString('--wasm-tiering-budget=200000000')
  return new PrismaClient({ adapter: new PrismaPg(pool) })
}

/** Long enough for the largest import. */
const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 30 * 60_000 }

/** Runs `work` with a context whose `db` is a transaction, joining the one that is already open if there is one. */
export function inTransaction<C extends { db: Db; prisma: PrismaClient }, T>(ctx: C, work: (ctx: C) => Promise<T>) {
  if (ctx.db !== ctx.prisma) return work(ctx)
  return ctx.prisma.$transaction((db) => work({ ...ctx, db }), TRANSACTION_LIMITS)
}

/** Holds a named lock until the transaction ends. Unlike a row lock, it also covers a row that does not exist yet. */
export async function lock(db: Db, name: string) {
  await db.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`
}
