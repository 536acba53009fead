// Finds the programs that Forge runs on this machine.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import path from 'node:path'
import { ForgeError } from '@broks-forge/sdk/errors'
import { MIN_POSTGRES_VERSION } from '../../platform/database/migrate.ts'
import { packageFile } from '../../platform/package-root.ts'

/** Where the set-up script installs programs from conda-forge. */
export const TOOLS_FOLDER = packageFile('.tools')

const searchPath = () => [
  ...(process.env.PATH ?? '').split(path.delimiter).filter(Boolean),
  path.join(TOOLS_FOLDER, 'bin'),
]

export const findProgram = (...names: string[]) =>
  names.flatMap((name) => searchPath().map((folder) => path.join(folder, name))).find((file) => existsSync(file))

const runForOutput = (program: string, ...args: string[]) =>
  spawnSync(program, args, { encoding: 'utf8' }).stdout?.trim() ?? ''

function binFoldersIn(parent: string, pattern: RegExp) {
  const names = existsSync(parent) ? readdirSync(parent).filter((name) => pattern.test(name)) : []
  const newestFirst = names.sort().reverse()
  return newestFirst.map((name) => path.join(parent, name, 'bin'))
}

function* postgresFolders() {
  yield* searchPath()
  yield runForOutput('pg_config', '--bindir')
  yield* binFoldersIn('/usr/lib/postgresql', /^\d+$/)
  yield* binFoldersIn('/usr', /^pgsql-\d+$/)
  yield* binFoldersIn('/opt/homebrew/opt', /^postgresql/)
  yield* binFoldersIn('/usr/local/opt', /^postgresql/)
}

const hasServer = (folder: string) =>
  folder !== '' && ['postgres', 'initdb'].every((name) => existsSync(path.join(folder, name)))

/** The first folder of PostgreSQL's server programs, whatever their version. */
export function guessPostgres() {
  for (const folder of postgresFolders()) if (hasServer(folder)) return folder
  return undefined
}

/** The folder of PostgreSQL's server programs: of the given major version, or else of any that Forge supports. */
export function findPostgres(major?: number) {
  for (const folder of postgresFolders()) {
    if (!hasServer(folder)) continue
    const found = Number(/\(PostgreSQL\) (\d+)/.exec(runForOutput(path.join(folder, 'postgres'), '--version'))?.[1])
    if (major === undefined ? found >= MIN_POSTGRES_VERSION : found === major) return folder
  }
  return undefined
}

export function requirePostgres(cluster: string, major?: number) {
  const folder = findPostgres(major)
  if (folder) return folder
  throw new ForgeError(
    'UNAVAILABLE',
    major === undefined
      ? `Forge needs the server programs of PostgreSQL ${MIN_POSTGRES_VERSION} or newer, and found none. Install them with ` +
          '`sudo apt-get install postgresql` or `brew install postgresql@17`, or set FORGE_DATABASE_URL. ' +
          "If `npm start` installed them in a clone, put that clone's .tools/bin on PATH."
      : `The database in ${cluster} was made by PostgreSQL ${major}, which is not installed, so Forge has left it ` +
          `untouched. Install PostgreSQL ${major} and put its bin folder on PATH. To change versions after that, run ` +
          '`forge backup`, and then `forge restore` with a new FORGE_DATA_DIR and the other version first on PATH.',
  )
}

/** PostgreSQL refuses to run as root, so root runs it as another user. */
export function findPostgresUser(): { uid: number; gid: number; name: string } | undefined {
  if (process.getuid?.() !== 0) return undefined
  for (const name of ['postgres', 'nobody']) {
    const [, uid, gid] = /^\D+(\d+)\S* \D+(\d+)/.exec(runForOutput('/usr/bin/id', name))?.map(Number) ?? []
    if (uid && gid) return { uid, gid, name }
  }
  throw new ForgeError(
    'UNAVAILABLE',
    'PostgreSQL cannot run as root, and there is no "postgres" or "nobody" user. Run Forge as another user.',
  )
}
