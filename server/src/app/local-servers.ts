// How a command finds the server that is running on its data folder.
import fs from 'node:fs'
import path from 'node:path'
import type { Config } from '../platform/config.ts'
import { sha256 } from '../platform/fingerprint.ts'

export interface LocalServer {
  url: string
  /** Acts as the machine's owner, until that server stops. */
  token: string
  /** Also in the server's replies, which tells it from another program that has taken its port. */
  instance: string
}

const serversFolder = ({ dataDir }: Config) => path.join(dataDir, 'servers')
const hashDatabaseUrl = ({ databaseUrl }: Config) => (databaseUrl ? sha256(databaseUrl) : null)

export const INSTANCE_HEADER = 'x-forge-instance'

/** Writes a file that names the server, and returns the function that removes it. */
export function registerLocalServer(config: Config, server: LocalServer) {
  // Named for its address, so a restart replaces the file that a killed server left.
  const file = path.join(serversFolder(config), `${sha256(server.url).slice(0, 12)}.json`)
  fs.mkdirSync(config.dataDir, { recursive: true })
  fs.mkdirSync(serversFolder(config), { recursive: true, mode: 0o700 })
  fs.writeFileSync(file, JSON.stringify({ ...server, database: hashDatabaseUrl(config) }), { mode: 0o600 })
  return () => fs.rmSync(file, { force: true })
}

/** Some may be gone. A command that names a database is only offered the servers on that one. */
export function listLocalServers(config: Config): LocalServer[] {
  try {
    return fs
      .readdirSync(serversFolder(config))
      .map((name) => fs.readFileSync(path.join(serversFolder(config), name), 'utf8'))
      .filter(Boolean)
      .map((text) => JSON.parse(text) as LocalServer & { database: string | null })
      .filter(({ database }) => !config.databaseUrl || database === hashDatabaseUrl(config))
  } catch {
    return []
  }
}
