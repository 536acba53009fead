// Shares one cluster among the commands that use a data folder. Each holds a connection open; the last to leave stops it.
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { systemErrorCode, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import pg from 'pg'
import type { Logger } from 'pino'
import { isDiskFull } from '../../platform/database/disk.ts'
import { clusterFolder, readOrCreateSecrets, withFolderLock } from './data-folder.ts'
import { createCluster, findRunningCluster, startCluster, stopCluster, tryLaunchCluster } from './postgres.ts'

export const HOLDER_CONNECTION_NAME = 'forge holder'
const CANNOT_CONNECT_NOW = '57P03'

/** It names its own options and TLS, so that those of the PG… variables, meant for another database, are not used. */
const clusterUrl = (password: string, port: number) =>
  `postgresql://forge:${password}@127.0.0.1:${port}/postgres?sslmode=disable&channel_binding=disable&options=--jit%3Doff`

async function connect(url: string) {
  const client = new pg.Client({
    connectionString: url,
    application_name: HOLDER_CONNECTION_NAME,
    connectionTimeoutMillis: 10_000,
  })
  client.on('error', () => void client.end())
  await client.connect()
  return client
}

/** Adopts a cluster that is running, as one left by a killed process is, or else starts it. */
async function connectOrStart(dataDir: string, password: string, preferredPort?: number) {
  for (let tries = 0; ; tries++) {
    const running = findRunningCluster(dataDir)
    if (!running) break
    try {
      return { port: running.port, client: await connect(clusterUrl(password, running.port)) }
    } catch (error) {
      // Nothing listens there: the pid file is from before a reboot, which PostgreSQL detects when it starts.
      if (systemErrorCode(error) === 'ECONNREFUSED' && (running.status === 'ready' || tries > 100)) break
      if (running.status === 'ready' && systemErrorCode(error) !== CANNOT_CONNECT_NOW) throw error
      await sleep(Math.min(50, 5 + 2 * tries))
    }
  }
  const port = await startCluster(dataDir, password, preferredPort)
  return { port, client: await connect(clusterUrl(password, port)) }
}

const diskFull = (dataDir: string) =>
  new ForgeError('DISK_FULL', `The disk that holds ${dataDir} is full. Free some space on it, or make it larger.`)

async function connectUnderLock(dataDir: string) {
  // With no block left, taking the lock would be tried for minutes.
  if (isDiskFull(dataDir, 1)) throw diskFull(dataDir)
  return withFolderLock(dataDir, async () => {
    const secrets = readOrCreateSecrets(dataDir)
    return { secrets, ...(await connectOrStart(dataDir, secrets.databasePassword)) }
  }).catch((error: unknown) => {
    throw isDiskFull(dataDir) || /no space left/i.test(errorMessage(error)) ? diskFull(dataDir) : error
  })
}

/**
 * Sets the cluster going, so that it starts while the caller does other work. Only `joinCluster`, which must follow, reports
 * what is wrong. `onWait` is called whenever there is only a process to wait for.
 */
export async function launchCluster(dataDir: string, onWait: () => void) {
  if (findRunningCluster(dataDir) || isDiskFull(dataDir)) return
  await withFolderLock(dataDir, async () => {
    const { databasePassword } = readOrCreateSecrets(dataDir)
    if (!existsSync(clusterFolder(dataDir))) await createCluster(dataDir, databasePassword, onWait)
    if (!findRunningCluster(dataDir)) await tryLaunchCluster(dataDir, onWait)
  }).catch(() => {})
}

export async function joinCluster(dataDir: string, log: Logger) {
  const first = await connectUnderLock(dataDir)
  const { databasePassword, ...keys } = first.secrets
  let holder = first.client
  let isLeaving = false

  /** If PostgreSQL dies, it is started again on the same port, where the pools find it. */
  async function rejoin() {
    for (await sleep(500, undefined, { ref: false }); !isLeaving; await sleep(2000, undefined, { ref: false })) {
      try {
        return await withFolderLock(dataDir, async () => {
          if (isLeaving) return
          holder = (await connectOrStart(dataDir, databasePassword, first.port)).client
          holder.once('end', rejoin)
        })
      } catch (err) {
        log.error({ err }, 'could not restart PostgreSQL')
      }
    }
  }
  holder.once('end', rejoin)

  async function leave() {
    isLeaving = true
    await withFolderLock(dataDir, async () => {
      const others = await holder
        .query('SELECT FROM pg_stat_activity WHERE application_name = $1 AND pid <> pg_backend_pid()', [
          HOLDER_CONNECTION_NAME,
        ])
        .catch(() => null)
      // Cleared while the lock is held: a closing connection lingers in the list, and the next to leave would count it.
      await holder.query(`SET application_name = ''`).catch(() => null)
      await holder.end()
      if (others?.rowCount === 0) await stopCluster(dataDir)
    })
  }
  return { databaseUrl: clusterUrl(databasePassword, first.port), keys, leave }
}
