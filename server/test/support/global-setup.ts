// One real PostgreSQL cluster for the whole run. Each test file gets a database of its own in it.
import { execFileSync } from 'node:child_process'
import { chmodSync, mkdtempSync, rmSync } from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import pg from 'pg'
import { pino } from 'pino'
import { useCluster } from '../../src/app/embedded/cluster.ts'
import { migrate } from '../../src/platform/migrate.ts'

const log = pino({ level: 'error' })

/** A migrated data folder with no rows, which is quicker to copy than to make. */
async function makeBlankFolder(folder) {
  const cluster = await useCluster(folder, log)
  const client = new pg.Client(cluster.databaseUrl)
  await client.connect()
  // Only a power cut could tell, and the disk would set the pace of the run.
  await client.query('ALTER SYSTEM SET fsync = off')
  await migrate(client)
  await client.end()
  await cluster.leave()
}

export default async function setUp({ provide }) {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'forge-test-'))
  chmodSync(folder, 0o755)
  const [blank, shared] = [path.join(folder, 'blank'), path.join(folder, 'data')]
  await makeBlankFolder(blank)
  execFileSync('cp', ['-Rp', blank, shared])
  const cluster = await useCluster(shared, log)
  provide('clusterUrl', cluster.databaseUrl)
  provide('blankFolder', blank)
  provide('scratch', folder)
  return async () => {
    await cluster.leave()
    rmSync(folder, { recursive: true, force: true })
  }
}
