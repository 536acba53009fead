// Applies Prisma's SQL migrations without its schema engine, and keeps the ledger that Prisma's own tools read.
import { readdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { ForgeError } from '@broks-forge/sdk/errors'
import type pg from 'pg'
import { sha256 } from '../fingerprint.ts'
import { newUuid } from '../ids.ts'
import { packageFile } from '../package-root.ts'

export const MIN_POSTGRES_VERSION = 14

const FOLDER = packageFile('prisma', 'migrations')

export const LEDGER_TABLE = '_prisma_migrations'

const LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`

/** Gives PostgreSQL's major version. */
export async function checkPostgresServer(client: pg.ClientBase) {
  const { rows } = await client.query<{ major: number; encoding: string; isReadOnly: boolean }>(
    `SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding,
      current_setting('transaction_read_only')::boolean AS "isReadOnly"`,
  )
  for (const { major, encoding, isReadOnly } of rows) {
    if (major < MIN_POSTGRES_VERSION) {
      throw new ForgeError('UNAVAILABLE', `Forge needs PostgreSQL ${MIN_POSTGRES_VERSION} or newer; this is ${major}.`)
    }
    if (encoding !== 'UTF8') {
      throw new ForgeError('UNAVAILABLE', `The database's encoding is ${encoding}. Create it with ENCODING 'UTF8'.`)
    }
    if (isReadOnly) {
      throw new ForgeError(
        'UNAVAILABLE',
        'The database is read-only: it is a standby, or has default_transaction_read_only set. Check FORGE_DATABASE_URL.',
      )
    }
  }
  return rows[0]?.major
}

export const listMigrations = (folder = FOLDER) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .sort()

export const readMigrationSql = (name: string, folder = FOLDER) =>
  readFileSync(path.join(folder, name, 'migration.sql'), 'utf8')

export async function loadAppliedMigrations(client: pg.ClientBase) {
  const { rows } = await client.query<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL ORDER BY 1',
  )
  return rows.map(({ name }) => name)
}

/** Until the transaction ends, every process that starts waits. Gives the migrations that are applied. */
export async function lockLedger(client: pg.ClientBase, folder = FOLDER) {
  await client.query(`SELECT pg_advisory_xact_lock(hashtextextended('migrations', 0)); ${LEDGER}`)
  const [applied, known] = [await loadAppliedMigrations(client), listMigrations(folder)]
  const foreign = applied.find((name) => !known.includes(name))
  if (foreign) {
    throw new ForgeError(
      'UNAVAILABLE',
      `The database has the migration "${foreign}", from a newer Forge or another program. ` +
        'Upgrade Forge, or give it a database of its own.',
    )
  }
  return applied
}

/** The ledger must be locked. */
export async function applyMigrations(client: pg.ClientBase, names: string[], folder = FOLDER) {
  for (const name of names) {
    const sql = readMigrationSql(name, folder)
    await client.query(sql)
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [newUuid(), sha256(sql), name],
    )
  }
}

/** All pending migrations commit together or not at all, under a lock that other starting processes wait on. */
export async function migrate(client: pg.PoolClient, folder = FOLDER) {
  await checkPostgresServer(client)
  // Limits that are meant for requests would end a migration of a large table.
  await client.query('BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0')
  try {
    const applied = await lockLedger(client, folder)
    const pending = listMigrations(folder).filter((name) => !applied.includes(name))
    await applyMigrations(client, pending, folder)
    await client.query('COMMIT')
  } catch (error) {
    await client.query('ROLLBACK')
    throw error
  }
}
