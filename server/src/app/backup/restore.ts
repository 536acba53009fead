// Loads a backup into an empty install, in one transaction.
import fs from 'node:fs'
import { badInput } from '@broks-forge/sdk/errors'
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type pg from 'pg'
import { cancelActiveJobs } from '../../evaluations/jobs/end-job.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { createCipher } from '../../platform/secrets/cipher.ts'
import { requireKeys, type Config } from '../../platform/config.ts'
import type { Services } from '../../platform/context.ts'
import { createPrisma } from '../../platform/database/database.ts'
import { applyMigrations, checkPostgresServer, listMigrations } from '../../platform/database/migrate.ts'
import { readFolderKeys } from '../embedded/data-folder.ts'
import { reencryptAllSecrets } from '../key-rotation.ts'
import { encryptStoredKeys } from '../upgrade/encrypt-stored-keys.ts'
import { openArchive, type Archive } from './archive.ts'
import { toOperatorError, listEncryptionKeys, withConnection, type BackupConnection } from './connection.ts'
import { claimEmptyInstall } from './empty-install.ts'
import { defaultKeyFile, readKeyFile, STANDARD_STREAM } from './files.ts'
import { damagedBackup, countManifestRows, countSecretsWithoutKey } from './manifest.ts'
import { copyIn, listTables, tableNames, quoteIdentifiers, withoutConstraints } from './tables.ts'

/** Prisma wants a limit, and this is the longest that a timer can wait. */
const TRANSACTION = { isolationLevel: 'ReadCommitted', maxWait: 30_000, timeout: 2 ** 31 - 1 } as const

const STOP_REASON = 'It was under way when the backup was made, so the restore cancelled it. Resume it to continue.'

export interface RestoreOptions {
  keyFile?: string
  allowMissingKey?: boolean
  signal: AbortSignal
}

/** Every key that may have encrypted the backup's secrets. */
function collectKeys(config: Config, file: string, given: string | undefined) {
  const beside = defaultKeyFile(file)
  const keyFile = given ?? (beside && fs.existsSync(beside) ? beside : undefined)
  const own = config.databaseUrl ? undefined : readFolderKeys(config.dataDir)
  return [keyFile ? readKeyFile(keyFile) : [], listEncryptionKeys(config), listEncryptionKeys(own ?? {})].flat()
}

/** Gives the names of the backup's tables that no migration makes. They are someone else's, and are passed over. */
async function loadTables(client: pg.ClientBase, { source, manifest, rowsOf, skip }: Archive) {
  const [names, backedUp] = [tableNames(await listTables(client)), tableNames(manifest.tables)]
  const missing = names.find((name) => !backedUp.includes(name))
  if (missing) throw damagedBackup(source, `it lacks the table ${missing}`)
  await withoutConstraints(client, names, async () => {
    // The backup has its own copy of the rows that migrations insert.
    await client.query(`TRUNCATE ${quoteIdentifiers(names)}`)
    for (const table of manifest.tables) {
      if (!names.includes(table.name)) {
        await skip(table.name)
        continue
      }
      const rows = await copyIn(client, table, rowsOf(table.name))
      const counts = `${pluralize(rows, 'row')} in place of ${formatCount(table.rows)}`
      if (rows !== table.rows) throw damagedBackup(source, `${table.name} has ${counts}`)
    }
  })
  return backedUp.filter((name) => !names.includes(name))
}

async function loadBackup(
  config: Config,
  archive: Archive,
  { client, keys }: BackupConnection,
  { prisma, db }: Pick<Services, 'prisma' | 'db'>,
  backupKeys: string[],
) {
  const { migrations, createdAt, tables } = archive.manifest
  const earlier = listMigrations().filter((name) => migrations.includes(name))
  const later = listMigrations().filter((name) => !migrations.includes(name))
  const postgres = await checkPostgresServer(client)
  await claimEmptyInstall(config, db, client)
  await applyMigrations(client, earlier)
  // Damage can reach PostgreSQL as a bad row before gzip finds it, and is then the better explanation.
  const skippedTables = await loadTables(client, archive).finally(archive.verify)
  await applyMigrations(client, later)
  await client.query(`ANALYZE ${quoteIdentifiers(tableNames(await listTables(client)))}`)
  const cipher = createCipher(keys[0] as string, backupKeys)
  const { unreadable } = await reencryptAllSecrets({ db, cipher })
  await encryptStoredKeys({ prisma, db, cipher })
  const cancelledJobs = (await cancelActiveJobs(db, STOP_REASON)).map(toJobId)
  const rows = countManifestRows({ tables: tables.filter(({ name }) => !skippedTables.includes(name)) })
  return { rows, createdAt, postgres, withoutKey: unreadable, cancelledJobs, skippedTables }
}

export async function restore(config: Config, file: string, { keyFile, allowMissingKey, signal }: RestoreOptions) {
  if (config.databaseUrl) requireKeys(config)
  const isPiped = file === STANDARD_STREAM
  if (isPiped && process.stdin.isTTY) throw badInput('Send the backup to standard input, or name its file.')
  const input = isPiped ? process.stdin : fs.createReadStream(file)
  try {
    const archive = await openArchive(isPiped ? 'Standard input' : file, input, signal)
    const keys = collectKeys(config, file, keyFile)
    const locked = countSecretsWithoutKey(archive.manifest, keys)
    if (locked > 0 && !allowMissingKey) {
      throw badInput(
        `The key to ${pluralize(locked, 'secret')} in the backup is missing, so nothing was changed. Name the backup's ` +
          '.key file with --key-file, or put the FORGE_ENCRYPTION_KEY of the install that made it in ' +
          'FORGE_PREVIOUS_ENCRYPTION_KEYS. If the key is lost, pass --allow-missing-key and enter the secrets again.',
      )
    }
    return await withConnection(config, signal, (connection) => {
      const prisma = createPrisma(connection.pool)
      return prisma.$transaction((db) => loadBackup(config, archive, connection, { prisma, db }, keys), TRANSACTION)
    })
  } catch (error) {
    throw toOperatorError('restore', error, signal)
  } finally {
    input.destroy()
  }
}
