// Decides whether a database may take a restore, and clears away what a first start has put there.
import { ForgeError } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type pg from 'pg'
import type { Config } from '../../platform/config.ts'
import type { Db } from '../../platform/database/database.ts'
import { LEDGER_TABLE, lockLedger, readMigrationSql } from '../../platform/database/migrate.ts'
import { loadConnectionNames } from '../key-rotation.ts'
import { CONNECTION_PREFIX } from '../stack.ts'
import { countTableRows, listTables, tableNames, quoteIdentifiers } from './tables.ts'

/** The most rows that a table has before anyone has done anything: the machine's owner, and what migrations insert. */
const INITIAL_ROWS: Record<string, number> = {
  User: 1,
  Organization: 1,
  Membership: 1,
  Pattern: Infinity,
  PatternEdge: Infinity,
  RateLimit: Infinity,
}

function listCreatedNames(migrations: string[], kind: 'TABLE' | 'TYPE') {
  const sql = migrations.map((name) => readMigrationSql(name)).join('\n')
  return [...sql.matchAll(new RegExp(`(?<=^CREATE ${kind} ")[^"]+`, 'gm'))].map(([name]) => name)
}

async function isInUse(client: pg.ClientBase, tables: string[]) {
  for (const name of tables) if ((await countTableRows(client, name)) > (INITIAL_ROWS[name] ?? 0)) return true
  // The column is younger than the table.
  const accounts = await client.query(`SELECT FROM "User" u WHERE to_jsonb(u) ->> 'passwordHash' IS NOT NULL`)
  return accounts.rowCount !== 0
}

/** `db` and `client` are one transaction. Until it ends, a Forge that starts waits. */
export async function claimEmptyInstall({ databaseUrl, dataDir }: Config, db: Db, client: pg.ClientBase) {
  const place = databaseUrl ? 'The database' : dataDir
  const advice = `Restore into a new one: set ${databaseUrl ? 'FORGE_DATABASE_URL' : 'FORGE_DATA_DIR'} to it.`
  const refusal = (problem: string) => new ForgeError('CONFLICT', `${place} ${problem} Nothing was changed.`)
  const applied = await lockLedger(client)
  const [tables, ours] = [tableNames(await listTables(client)), listCreatedNames(applied, 'TABLE')]
  const foreign = tables.filter((name) => !ours.includes(name))
  if (foreign.length > 0) throw refusal(`has tables that are not Forge's (${formatQuotedList(foreign)}). ${advice}`)
  if (tables.length === 0) return

  async function requireUnused() {
    if (await isInUse(client, tables)) throw refusal(`already has data, which a restore never replaces. ${advice}`)
  }
  // Asked first without a lock, so that a restore aimed at a live install by mistake does not hold it up.
  await requireUnused()
  if ((await loadConnectionNames({ db })).some((name) => name.startsWith(CONNECTION_PREFIX)))
    throw refusal('is in use by a running Forge. Stop every server and worker, then run this again.')
  await client.query(`LOCK ${quoteIdentifiers(tables)}`)
  await requireUnused()
  // The backup may be older than these tables. Without CASCADE, nothing that someone has built on them can go too.
  await client.query(
    `DROP TABLE ${quoteIdentifiers(tables)}; DROP TYPE IF EXISTS ${quoteIdentifiers(listCreatedNames(applied, 'TYPE'))}; DELETE FROM ${LEDGER_TABLE}`,
  )
}
