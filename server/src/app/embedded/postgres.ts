// Creates, starts and stops the private PostgreSQL cluster. The caller holds the data folder's lock.
import { execFile, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net, { type AddressInfo } from 'node:net'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { endingChannel } from '../../platform/bundle/ending.ts'
import { clusterFolder } from './data-folder.ts'
import { findPostgresUser, guessPostgres, requirePostgres } from './programs.ts'

const SETTINGS = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  max_connections: 300,
  // The default would force a checkpoint in the middle of a large import.
  max_wal_size: '2GB',
  log_checkpoints: 'off',
  // Nothing replicates this cluster. So a migration need not sync each index that it makes, and one process fewer starts.
  wal_level: 'minimal',
  max_wal_senders: 0,
  max_logical_replication_workers: 0,
  // A statement's parameters hold users' data.
  log_min_error_statement: 'panic',
}

const POLL_MS = 2

const INITDB_OPTIONS = ['--username=forge', '--auth=scram-sha-256', '--encoding=UTF8']

/** None of the caller's PG… variables reach the cluster. macOS needs a locale to start it. */
const cleanEnvironment = { PATH: process.env.PATH, LC_ALL: 'C' }

/** The user to run as, once it is sure that this user can reach the folder and the programs. */
function resolveRunAsUser(dataDir: string, bin: string) {
  const user = findPostgresUser()
  if (!user) return undefined
  fs.chmodSync(dataDir, fs.statSync(dataDir).mode | 0o011)
  for (const [folder, advice] of [
    [dataDir, 'Set FORGE_DATA_DIR to a folder outside a private one, such as /var/lib/broks-forge.'],
    [bin, 'Install PostgreSQL for all users, or run Forge as an ordinary user.'],
  ] as const) {
    if (spawnSync('/bin/sh', ['-c', 'test -x "$0"', folder], { uid: user.uid, gid: user.gid, cwd: '/' }).status !== 0) {
      throw new ForgeError(
        'UNAVAILABLE',
        `As root, Forge runs PostgreSQL as "${user.name}", who cannot enter ${folder}. ${advice}`,
      )
    }
  }
  return { uid: user.uid, gid: user.gid }
}

/** Builds the cluster in a temporary folder and renames it, so an interrupted start leaves no partial cluster. */
export async function createCluster(dataDir: string, password: string, onWait?: () => void) {
  const cluster = clusterFolder(dataDir)
  const bin = requirePostgres(cluster)
  const user = resolveRunAsUser(dataDir, bin)
  const draft = `${cluster}.new`
  const passwordFile = `${draft}.password`
  fs.rmSync(draft, { recursive: true, force: true })
  fs.mkdirSync(draft, { mode: 0o700 })
  fs.writeFileSync(passwordFile, password, { mode: 0o600 })
  if (user) for (const file of [draft, passwordFile]) fs.chownSync(file, user.uid, user.gid)
  const locale = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'
  const args = ['-D', draft, '--pwfile', passwordFile, '--locale', locale, ...INITDB_OPTIONS]
  try {
    const creating = promisify(execFile)(path.join(bin, 'initdb'), args, { ...user, cwd: '/', env: cleanEnvironment })
    onWait?.()
    await creating
  } catch (error) {
    throw new ForgeError('UNAVAILABLE', `PostgreSQL could not create its database: ${errorMessage(error)}`)
  } finally {
    fs.rmSync(passwordFile)
  }
  fs.renameSync(draft, cluster)
}

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Reads `postmaster.pid`, if its process is alive. The `status` is `starting`, `ready` or `stopping`. */
export function findRunningCluster(dataDir: string) {
  let lines: string[]
  try {
    lines = fs.readFileSync(path.join(clusterFolder(dataDir), 'postmaster.pid'), 'utf8').split('\n')
  } catch {
    return undefined
  }
  const pid = Number(lines[0])
  return pid > 0 && isAlive(pid) ? { pid, port: Number(lines[3]), status: lines[7]?.trim() } : undefined
}

async function findFreePort(preferred: number): Promise<number> {
  const probe = net.createServer().listen(preferred, '127.0.0.1')
  try {
    await once(probe, 'listening')
  } catch (error) {
    if (preferred === 0) throw error
    return findFreePort(0)
  }
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  return port
}

const logFile = (dataDir: string) => path.join(dataDir, 'postgres.log')

interface SpawnOptions {
  bin: string
  user: { uid: number; gid: number } | undefined
  port: number
  waitsUntilReady: boolean
  onWait?: () => void
}

/** False if it exits. It is detached, so that Ctrl-C reaches only Forge and other commands can go on using it. */
async function spawnPostgres(dataDir: string, { bin, user, port, waitsUntilReady, onWait }: SpawnOptions) {
  const log = fs.openSync(logFile(dataDir), 'w', 0o600)
  const settings = Object.entries({ ...SETTINGS, port }).flatMap(([name, value]) => ['-c', `${name}=${value}`])
  const child = spawn(path.join(bin, 'postgres'), ['-D', clusterFolder(dataDir), ...settings], {
    uid: user?.uid,
    gid: user?.gid,
    cwd: '/',
    env: cleanEnvironment,
    detached: true,
    stdio: ['ignore', log, log],
  })
  fs.closeSync(log)
  await once(child, 'spawn')
  child.unref()
  onWait?.()
  while (child.exitCode === null && child.signalCode === null) {
    const running = findRunningCluster(dataDir)
    if (running && running.pid === child.pid && (waitsUntilReady ? running.status === 'ready' : running.port))
      return true
    await sleep(POLL_MS)
  }
  return false
}

/**
 * Returns as soon as others can see that the cluster is starting. It checks nothing: PostgreSQL itself refuses a cluster of
 * another version, and `startCluster` then finds the right one, or says what is wrong.
 */
export async function tryLaunchCluster(dataDir: string, onWait: () => void) {
  const bin = guessPostgres()
  if (!bin) return
  await spawnPostgres(dataDir, {
    bin,
    user: findPostgresUser(),
    port: await findFreePort(0),
    waitsUntilReady: false,
    onWait,
  })
}

/** Gives the port, once the cluster is ready. */
export async function startCluster(dataDir: string, password: string, preferredPort = 0) {
  const cluster = clusterFolder(dataDir)
  if (!fs.existsSync(cluster)) await createCluster(dataDir, password)
  const bin = requirePostgres(cluster, Number.parseInt(fs.readFileSync(path.join(cluster, 'PG_VERSION'), 'utf8')))
  const user = resolveRunAsUser(dataDir, bin)
  const port = await findFreePort(preferredPort)
  if (await spawnPostgres(dataDir, { bin, user, port, waitsUntilReady: true })) return port
  const said = fs.readFileSync(logFile(dataDir), 'utf8').slice(-1000).trim()
  throw new ForgeError('UNAVAILABLE', `PostgreSQL did not start. It said:\n${said}`)
}

export async function stopCluster(dataDir: string) {
  const running = findRunningCluster(dataDir)
  if (!running) return
  // PostgreSQL's fast shutdown.
  process.kill(running.pid, 'SIGINT')
  endingChannel.publish(null)
  while (findRunningCluster(dataDir)?.pid === running.pid) await sleep(POLL_MS)
}
