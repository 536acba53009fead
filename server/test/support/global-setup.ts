// One real PostgreSQL cluster for the whole run. Each test file gets a database of its own in it.
import { execFileSync } from 'node:child_process'
import { appendFileSync, chmodSync, mkdtempSync, rmSync } from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { runMigrations } from 'bullmq'
import pg from 'pg'
import { pino } from 'pino'
import { joinCluster } from '../../src/app/embedded/cluster.ts'
import { clusterFolder } from '../../src/app/embedded/data-folder.ts'
import { migrate } from '../../src/platform/database/migrate.ts'

const log = pino({ level: 'error' })

/** Its databases are used once and left, so nothing is gained by visiting them or by a log that could replay them. */
const SHARED_SETTINGS = `autovacuum_naptime = 1h\nfull_page_writes = off\nwal_init_zero = off\n`

async function withClient(url, work) {
  const client = new pg.Client(url)
  await client.connect()
  await work(client)
  await client.end()
}

const migrateAll = (client) => migrate(client).then(() => runMigrations(client))

/** A migrated data folder with no rows, which is quicker to copy than to make. */
async function makeBlankFolder(folder) {
  const cluster = await joinCluster(folder, log)
  // Only a power cut could tell, and the disk would set the pace of the run.
  await withClient(cluster.databaseUrl, (client) => client.query('ALTER SYSTEM SET fsync = off'))
  await withClient(cluster.databaseUrl, migrateAll)
  await cluster.leave()
}

export default async function setUp({ provide }) {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'forge-test-'))
  chmodSync(folder, 0o755)
  const [blank, shared] = [path.join(folder, 'blank'), path.join(folder, 'data')]
  await makeBlankFolder(blank)
  execFileSync('cp', ['-Rp', blank, shared])
  appendFileSync(path.join(clusterFolder(shared), 'postgresql.auto.conf'), SHARED_SETTINGS)
  const cluster = await joinCluster(shared, log)
  // A template may have no other connection, and the holder has one to the cluster's own database.
  await withClient(cluster.databaseUrl, (client) => client.query('CREATE DATABASE migrated'))
  await withClient(cluster.databaseUrl.replace('/postgres?', '/migrated?'), migrateAll)
  provide('clusterUrl', cluster.databaseUrl)
  provide('blankFolder', blank)
  provide('scratch', folder)
  return async () => {
    await cluster.leave()
    rmSync(folder, { recursive: true, force: true })
  }
}
