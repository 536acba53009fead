// Writes one snapshot of an install, which may be running, and may not have had its latest migrations.
import fs from 'node:fs'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import type pg from 'pg'
import type { Config } from '../../platform/config.ts'
import { loadAppliedMigrations, LEDGER_TABLE } from '../../platform/database/migrate.ts'
import { forgeVersion } from '../../platform/package-root.ts'
import { clusterFolder } from '../embedded/data-folder.ts'
import { writeArchive } from './archive.ts'
import { toOperatorError, withConnection, type BackupConnection } from './connection.ts'
import { defaultKeyFile, requireFreeName, STANDARD_STREAM, writeBackup } from './files.ts'
import { BACKUP_FORMAT, countManifestRows, countSecretsWithoutKey, type Manifest } from './manifest.ts'
import { copyOut, countTableRows, listTables, tableNames, quoteIdentifiers, type BackupTable } from './tables.ts'

function nothingToBackUp({ databaseUrl, dataDir }: Config) {
  const [place, setting] = databaseUrl ? ['that database', 'FORGE_DATABASE_URL'] : [dataDir, 'FORGE_DATA_DIR']
  return new ForgeError('NOT_FOUND', `Forge has no data in ${place}, so there is nothing to back up. Check ${setting}.`)
}

/** The copies that versions and jobs have of one value count once. */
async function countSecrets(client: pg.ClientBase, tables: BackupTable[]): Promise<Manifest['secrets']> {
  const sealed = tables
    .filter(({ columns }) => ['ciphertext', 'keyVersion'].every((column) => columns.includes(column)))
    .map(({ name }) => `SELECT "keyVersion", ciphertext FROM ${quoteIdentifiers([name])}`)
  if (sealed.length === 0) return {}
  const { rows } = await client.query<{ version: string; count: number }>(
    `SELECT "keyVersion" AS version, count(DISTINCT ciphertext)::int FROM (${sealed.join(' UNION ALL ')}) sealed GROUP BY 1`,
  )
  return Object.fromEntries(rows.map(({ version, count }) => [version, count]))
}

async function beginSnapshot(config: Config, client: pg.ClientBase): Promise<Manifest> {
  const names = tableNames(await listTables(client))
  const ledger = await client.query('SELECT WHERE to_regclass($1) IS NOT NULL', [LEDGER_TABLE])
  if (names.length === 0 || ledger.rowCount === 0) throw nothingToBackUp(config)
  // The locks hold up only a migration. They are taken before the snapshot is, so none can change a table under it.
  await client.query(
    `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK ${quoteIdentifiers(names)} IN ACCESS SHARE MODE`,
  )
  const createdAt = new Date().toISOString()
  const tables: Manifest['tables'] = []
  for (const table of await listTables(client))
    tables.push({ ...table, rows: await countTableRows(client, table.name) })
  const [migrations, secrets] = [await loadAppliedMigrations(client), await countSecrets(client, tables)]
  return { ...BACKUP_FORMAT, forgeVersion: forgeVersion(), createdAt, migrations, secrets, tables }
}

/** An embedded install made its key itself, so the operator has no other copy. */
function chooseKeyFile(config: Config, file: string, given: string | undefined) {
  if (config.databaseUrl) {
    if (given && !config.encryptionKey) throw badInput('--key-file needs FORGE_ENCRYPTION_KEY.')
    return given
  }
  const keyFile = given ?? defaultKeyFile(file)
  if (!keyFile) throw badInput('A backup to standard output needs --key-file, for the key to its secrets.')
  return keyFile
}

export async function backUp(config: Config, file: string, options: { keyFile?: string; signal: AbortSignal }) {
  const { signal } = options
  const keyFile = chooseKeyFile(config, file, options.keyFile)

  async function write({ client, keys }: BackupConnection) {
    const manifest = await beginSnapshot(config, client)
    await writeBackup(file, keyFile ? { file: keyFile, keys } : undefined, (output) =>
      writeArchive(output, manifest, (table) => copyOut(client, table), signal),
    )
    const withoutKey = keys.length > 0 ? countSecretsWithoutKey(manifest, keys) : 0
    return { rows: countManifestRows(manifest), secrets: countSecretsWithoutKey(manifest, []), withoutKey, keyFile }
  }

  try {
    if (file !== STANDARD_STREAM) requireFreeName(file)
    else if (process.stdout.isTTY) throw badInput('A backup is not text. Send standard output to a file or a pipe.')
    if (keyFile === STANDARD_STREAM || keyFile === file) throw badInput('--key-file must name a file of its own.')
    if (keyFile) requireFreeName(keyFile)
    if (!config.databaseUrl && !fs.existsSync(clusterFolder(config.dataDir))) throw nothingToBackUp(config)
    return await withConnection(config, signal, write)
  } catch (error) {
    throw toOperatorError('backup', error, signal)
  }
}
