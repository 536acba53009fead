import { PrismaPg } from '@prisma/adapter-pg'
import type { GetPrismaClientConfig } from '@prisma/client/runtime/client'
import pg from 'pg'
import type { Logger } from 'pino'
import { PrismaClient, type Prisma } from '../../../generated/prisma/client.ts'
import { nameStatement, prepared } from './prepared.ts'
import type { Database } from './probe-database.ts'
import { loadQueryCompiler } from './query-compiler.ts'

/** The client, or a transaction of it. */
export type Db = Prisma.TransactionClient

/**
 * What Forge's statements assume, whatever the server, the role or the URL's options say. They are set once the connection
 * is open, since a pooler refuses them before. Compiling a plan costs more than it saves on these statements.
 */
const SESSION_SETTINGS = `SET timezone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 1; SET jit = off;
  SET search_path = public; SET standard_conforming_strings = on; SET default_transaction_isolation = 'read committed';
  SET idle_session_timeout = 0`

/** A pooler may have fewer sessions than the pools want, so they give each one back soon, for whoever is waiting. */
const BEHIND_POOLER = { idleTimeoutMillis: 500, maxUses: 100 }

export function createPool({ Client, isBehindPooler }: Database, log: Logger, options: pg.PoolConfig) {
  const pool = new pg.Pool({
    Client,
    connectionTimeoutMillis: 30_000,
    ...(isBehindPooler ? BEHIND_POOLER : { idleTimeoutMillis: 60_000 }),
    ...options,
    async onConnect(client) {
      await client.query(SESSION_SETTINGS)
      await options.onConnect?.(client)
    },
  })
  pool.on('error', (err) => log.warn({ err }, 'lost an idle database connection'))
  // `min` only keeps idle connections from being closed.
  pool.on('remove', () => {
    if (pool.totalCount < (options.min ?? 0) && !pool.ending) pool.query('SELECT').catch(() => {})
  })
  return pool
}

/** Long outputs are written in half the time with lz4, in a PostgreSQL that was built with it. */
export const preferLz4 = (client: pg.ClientBase) =>
  client.query(`SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`)

const configOverride = ({ compilerWasm, ...config }: GetPrismaClientConfig) => ({
  ...config,
  compilerWasm: { ...compilerWasm, getQueryCompilerWasmModule: loadQueryCompiler },
})

export function createPrisma(pool: pg.Pool) {
  const options = {
    adapter: new PrismaPg(pool, { statementNameGenerator: nameStatement }),
    // Any other format captures a stack trace for every query.
    errorFormat: 'minimal' as const,
    __internal: { configOverride },
  }
  return new PrismaClient(options as Omit<typeof options, '__internal'>)
}

/** Long enough for the largest import. */
const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 30 * 60_000 }

/** Runs `work` with a context whose `db` is a transaction, joining the one that is already open if there is one. */
export function inTransaction<C extends { db: Db; prisma: PrismaClient }, T>(ctx: C, work: (ctx: C) => Promise<T>) {
  if (ctx.db !== ctx.prisma) return work(ctx)
  return ctx.prisma.$transaction((db) => work({ ...ctx, db }), TRANSACTION_LIMITS)
}

/** Holds a named lock until the transaction ends. Unlike a row lock, it also covers a row that does not exist yet. */
export async function takeAdvisoryLock(db: Db, name: string) {
  await db.$executeRaw(prepared`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`)
}
