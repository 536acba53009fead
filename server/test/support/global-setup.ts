// One real PostgreSQL cluster for the whole run. Each test file gets a database of its own in it.
import { chmodSync, mkdtempSync, rmSync } from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { pino } from 'pino'
import { useCluster } from '../../src/app/embedded/cluster.ts'

export default async function setUp({ provide }) {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'forge-test-'))
  chmodSync(folder, 0o755)
  const cluster = await useCluster(path.join(folder, 'data'), pino({ level: 'error' }))
  provide('clusterUrl', cluster.databaseUrl)
  provide('scratch', folder)
  return async () => {
    await cluster.leave()
    rmSync(folder, { recursive: true, force: true })
  }
}
