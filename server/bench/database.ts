// The benchmarks' own connection to the rig's database, on which the floors are measured.
import fs from 'node:fs'
import path from 'node:path'
import { Writable } from 'node:stream'
import pg from 'pg'
import type { Rig } from './rig.ts'

const LARGE_TABLES = ['"Run"', '"DatasetItem"', '"ImportedRun"']

export const sink = () => new Writable({ write: (_piece, _encoding, done) => done() })

export const uuidIn = (id: string) => id.slice(id.indexOf(':') + 1)

export async function withDatabase<T>({ dataDir }: Rig, work: (db: pg.Client) => Promise<T>) {
  const read = (...names: string[]) => fs.readFileSync(path.join(dataDir, ...names), 'utf8')
  const port = Number(read('postgres', 'postmaster.pid').split('\n')[3])
  const password = JSON.parse(read('secrets.json')).databasePassword
  const db = new pg.Client({ host: '127.0.0.1', port, user: 'forge', password, database: 'postgres' })
  await db.connect()
  try {
    await db.query('SET jit = off')
    return await work(db)
  } finally {
    await db.end()
  }
}

/** The planner will know nothing of what is written from here on, as it knows nothing of a job that has just ended. */
export async function freezeStatistics(db: pg.Client) {
  for (const table of LARGE_TABLES) await db.query(`ALTER TABLE ${table} SET (autovacuum_enabled = false)`)
  await db.query('ANALYZE')
}

/** Only this connection sees the new statistics, so a floor gets a good plan and Forge no help. */
export async function withOwnStatistics<T>(db: pg.Client, work: () => Promise<T>) {
  await db.query(`BEGIN; ANALYZE ${LARGE_TABLES.join()}`)
  return work().finally(() => db.query('ROLLBACK'))
}
