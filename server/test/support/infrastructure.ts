import { spawn } from 'node:child_process'
import { randomBytes, randomInt } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, mkdtempSync } from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import pg from 'pg'
import { inject } from 'vitest'
import { findRedis } from '../../scripts/test-programs.ts'

export async function sql(url, text, values?) {
  const client = new pg.Client(url)
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

/** An empty one, or with `migrated` one that has Forge's tables, which are quicker to copy than to make. */
export async function createDatabase({ migrated = false } = {}) {
  const name = `test_${randomBytes(6).toString('hex')}`
  await sql(inject('clusterUrl'), `CREATE DATABASE ${name}${migrated ? ' TEMPLATE migrated' : ''}`)
  return inject('clusterUrl').replace('/postgres?', `/${name}?`)
}

/** Each worker has its own ports, below those that the system hands out or a fixture names. The start keeps two runs apart. */
const PORTS_PER_WORKER = 3000
const firstPort = 15_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 4) * PORTS_PER_WORKER
let portsTaken = randomInt(PORTS_PER_WORKER)

/** A port that stays free until the test listens on it, and again while its server is down. */
export async function freePort(): Promise<number> {
  const port = firstPort + (portsTaken++ % PORTS_PER_WORKER)
  const probe = net.createServer().listen(port, '127.0.0.1')
  try {
    await once(probe, 'listening')
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort()
    throw error
  }
  await once(probe.close(), 'close')
  return port
}

export function scratchFolder() {
  const folder = mkdtempSync(path.join(inject('scratch'), 'case-'))
  chmodSync(folder, 0o755)
  return folder
}

export async function startRedis(port?, args = []) {
  port ??= await freePort()
  const child = spawn(findRedis(), ['--port', port, '--bind', '127.0.0.1', '--save', '', ...args], {
    cwd: scratchFolder(),
  })
  await new Promise((resolve, reject) => {
    child.stdout.on('data', (text) => /ready to accept/i.test(text) && resolve(null))
    child.on('exit', () => reject(new Error('Redis did not start')))
  })
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    stop: () => (child.kill('SIGKILL') ? once(child, 'exit') : undefined),
  }
}

/** The settings of an install with its own database, and with Redis if asked. */
export async function createInstall(backend = 'postgres', database = {}) {
  const redis = backend === 'redis' ? await startRedis() : undefined
  const env = {
    FORGE_DATABASE_URL: await createDatabase(database),
    FORGE_REDIS_URL: redis?.url,
    FORGE_JWT_SECRET: randomBytes(32).toString('base64'),
    FORGE_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
    FORGE_LOG_LEVEL: 'error',
  }
  return { env, redis }
}

export const BACKENDS = ['postgres', 'redis']
