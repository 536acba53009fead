// One connection to an install's database as it is: nothing is migrated, and no queue is opened.
import { ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import type pg from 'pg'
import { pino } from 'pino'
import type { Config } from '../../platform/config.ts'
import { createPool } from '../../platform/database/database.ts'
import { toConnectionError, probeDatabase } from '../../platform/database/probe-database.ts'
import { joinCluster } from '../embedded/cluster.ts'

/** Values are dumped at full precision in a fixed style, and no timeout that is meant for requests applies. */
const SETTINGS = {
  IntervalStyle: 'postgres',
  extra_float_digits: '3',
  statement_timeout: '0',
  lock_timeout: '0',
  transaction_timeout: '0',
  idle_in_transaction_session_timeout: '0',
}

const silent = pino({ level: 'silent' })

export interface BackupConnection {
  client: pg.ClientBase
  /** Has `client` and no other, so that Prisma and COPY can share a transaction. */
  pool: pg.Pool
  /** The install's encryption keys as far as they are known, the current one first. */
  keys: string[]
}

export const listEncryptionKeys = (keys: { encryptionKey?: string | undefined; previousEncryptionKeys?: string[] }) =>
  [keys.encryptionKey ?? [], keys.previousEncryptionKeys ?? []].flat()

type Work<T> = (connection: BackupConnection) => Promise<T>

async function connect<T>(url: string, keys: string[], signal: AbortSignal, work: Work<T>) {
  const pool = createPool(await probeDatabase(url), silent, { max: 1, idleTimeoutMillis: 0, maxUses: Infinity })
  const client = await pool.connect().catch((error: unknown) => {
    throw toConnectionError(error)
  })
  client.release()
  const hangUp = () => (client as unknown as pg.Client).end()
  signal.addEventListener('abort', hangUp)
  try {
    signal.throwIfAborted()
    await client.query('SELECT set_config(name, value, false) FROM json_each_text($1) JOIN pg_settings ON name = key', [
      SETTINGS,
    ])
    return await work({ client, pool, keys })
  } finally {
    signal.removeEventListener('abort', hangUp)
    await pool.end()
  }
}

export async function withConnection<T>(config: Config, signal: AbortSignal, work: Work<T>) {
  if (config.databaseUrl) return connect(config.databaseUrl, listEncryptionKeys(config), signal, work)
  const cluster = await joinCluster(config.dataDir, silent)
  try {
    return await connect(cluster.databaseUrl, listEncryptionKeys(cluster.keys), signal, work)
  } finally {
    await cluster.leave()
  }
}

/** Keeps the original message, since the operator needs to see a full disk, a missing privilege or a lost connection. */
export function toOperatorError(what: string, error: unknown, signal: AbortSignal) {
  if (signal.aborted) return new ForgeError('UNAVAILABLE', `The ${what} was interrupted.`)
  if (error instanceof ForgeError) return error
  return new ForgeError('UNAVAILABLE', `The ${what} failed: ${errorMessage(error).trim()}`)
}
