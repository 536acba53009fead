import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import lockfile from 'proper-lockfile'
import type { Keys } from '../../platform/config.ts'

export interface FolderSecrets extends Keys {
  databasePassword: string
}

export const clusterFolder = (dataDir: string) => path.join(dataDir, 'postgres')

/** Starting and stopping the cluster happen under this lock, so commands that come and go together do not collide. */
export async function withFolderLock<T>(dataDir: string, work: () => Promise<T>) {
  let release: () => Promise<void>
  try {
    // Others may pass through, as PostgreSQL's user must, but not list or read.
    mkdirSync(path.dirname(dataDir), { recursive: true })
    mkdirSync(dataDir, { recursive: true, mode: 0o711 })
    release = await lockfile.lock(dataDir, {
      lockfilePath: path.join(dataDir, 'lock'),
      stale: 8000,
      update: 1000,
      retries: { retries: 2400, factor: 1, minTimeout: 50 },
      onCompromised: () => {},
    })
  } catch (error) {
    throw new ForgeError(
      'UNAVAILABLE',
      `Cannot use the data folder ${dataDir} (${errorMessage(error)}). Set FORGE_DATA_DIR to a folder of your own.`,
    )
  }
  try {
    return await work()
  } finally {
    await release().catch(() => {})
  }
}

const secretsFile = (dataDir: string) => path.join(dataDir, 'secrets.json')

export function writeSecrets(dataDir: string, secrets: FolderSecrets) {
  const file = secretsFile(dataDir)
  writeFileSync(`${file}.new`, JSON.stringify(secrets, null, 2), { mode: 0o600, flush: true })
  renameSync(`${file}.new`, file)
}

export function readOrCreateSecrets(dataDir: string): FolderSecrets {
  const file = secretsFile(dataDir)
  if (!existsSync(file) && !existsSync(clusterFolder(dataDir))) {
    const key = () => randomBytes(32).toString('base64')
    writeSecrets(dataDir, { databasePassword: randomBytes(24).toString('hex'), jwtSecret: key(), encryptionKey: key() })
  }
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as FolderSecrets
  } catch {
    throw new ForgeError(
      'UNAVAILABLE',
      `Cannot read ${file}, which holds the keys to the database beside it. Restore it, or run as its owner.`,
    )
  }
}

/** Undefined for a folder that has no keys yet. It creates none. */
export const readFolderKeys = (dataDir: string): Keys | undefined =>
  existsSync(secretsFile(dataDir)) ? readOrCreateSecrets(dataDir) : undefined
