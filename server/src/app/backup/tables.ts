// Moves tables' rows out and in with COPY. Tables are found in the catalogue, so that a new one is never forgotten.
import { pipeline } from 'node:stream/promises'
import pg from 'pg'
import copyStreams from 'pg-copy-streams'
import { LEDGER_TABLE } from '../../platform/database/migrate.ts'

export interface BackupTable {
  name: string
  columns: string[]
}

export const quoteIdentifiers = (names: string[]) => names.map(pg.escapeIdentifier).join(', ')

export const tableNames = (tables: BackupTable[]) => tables.map(({ name }) => name)

/** BullMQ's are in a schema of their own. Those of an extension and the ledger of migrations are left out too. */
export async function listTables(client: pg.ClientBase) {
  const { rows } = await client.query<BackupTable>(
    `SELECT relname AS name, ARRAY(
       SELECT attname::text FROM pg_attribute
       WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum) AS columns
     FROM pg_class t JOIN pg_namespace n ON n.oid = relnamespace
     WHERE nspname = current_schema() AND relkind = 'r' AND relname <> $1
       AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = t.oid AND deptype = 'e')
     ORDER BY relname`,
    [LEDGER_TABLE],
  )
  return rows
}

export async function countTableRows(client: pg.ClientBase, name: string) {
  const { rows } = await client.query<{ count: string }>(`SELECT count(*) FROM ${quoteIdentifiers([name])}`)
  return Number(rows[0]?.count)
}

const copyTarget = ({ name, columns }: BackupTable) => `${quoteIdentifiers([name])} (${quoteIdentifiers(columns)})`

/** The driver reports a closed connection to a stream even after the stream was abandoned. */
const ignore = () => {}

export const copyOut = (client: pg.ClientBase, table: BackupTable): AsyncIterable<Buffer> =>
  client.query(copyStreams.to(`COPY ${copyTarget(table)} TO STDOUT`)).on('error', ignore)

/** Gives the number of rows. FREEZE spares the table a vacuum, and needs it to have been emptied in this transaction. */
export async function copyIn(client: pg.ClientBase, table: BackupTable, rows: AsyncIterable<Buffer>) {
  const copy = client.query(copyStreams.from(`COPY ${copyTarget(table)} FROM STDIN (FREEZE)`)).on('error', ignore)
  await pipeline(rows, copy)
  return copy.rowCount
}

/**
 * Tables point at each other, so no order of loading satisfies the foreign keys, and only a superuser may switch them
 * off. Made again afterwards, each is checked with one join, and each primary key is built with one sort.
 */
export async function withoutConstraints(client: pg.ClientBase, tables: string[], work: () => Promise<void>) {
  const { rows } = await client.query<{ table: string; name: string; definition: string }>(
    `SELECT conrelid::regclass::text AS table, quote_ident(conname) AS name, pg_get_constraintdef(c.oid) AS definition
     FROM pg_constraint c JOIN pg_namespace n ON n.oid = connamespace JOIN pg_class t ON t.oid = conrelid
     WHERE contype IN ('f', 'p') AND nspname = current_schema() AND relname = ANY ($1) ORDER BY contype = 'p'`,
    [tables],
  )
  await client.query(rows.map(({ table, name }) => `ALTER TABLE ${table} DROP CONSTRAINT ${name}`).join(';'))
  await work()
  const additions = rows.map(
    ({ table, name, definition }) => `ALTER TABLE ${table} ADD CONSTRAINT ${name} ${definition}`,
  )
  await client.query(additions.reverse().join(';'))
}
