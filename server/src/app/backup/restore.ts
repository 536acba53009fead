// Loads a backup into an empty install, in one transaction.
import fs from 'node:fs'
import { badInput } from '@broks-forge/sdk/errors'
import { count, plural } from '@broks-forge/sdk/format'
import type pg from 'pg'
import { cancelActiveJobs } from '../../evaluations/job-state.ts'
import { jobId } from '../../evaluations/jobs.ts'
import { createCipher } from '../../platform/cipher.ts'
import { requireKeys, type Config } from '../../platform/config.ts'
import type { Services } from '../../platform/context.ts'
import { createPrisma } from '../../platform/database.ts'
import { applyMigrations, checkServer, knownMigrations } from '../../platform/migrate.ts'
import { folderKeys } from '../embedded/data-folder.ts'
import { reseal } from '../key-rotation.ts'
import { sealStoredKeys } from '../upgrade/seal-keys.ts'
import { openArchive, type Archive } from './archive.ts'
import { explained, keysIn, withConnection, type Connection } from './connection.ts'
import { claimEmptyInstall } from './empty-install.ts'
import { keyFileBeside, readKeyFile, STANDARD_STREAM } from './files.ts'
import { damaged, rowsIn, secretsBeyond } from './manifest.ts'
import { copyIn, listTables, namesOf, quoted, withoutKeys } from './tables.ts'

/** Prisma wants a limit, and this is the longest that a timer can wait. */
const TRANSACTION = { isolationLevel: 'ReadCommitted', maxWait: 30_000, timeout: 2 ** 31 - 1 } as const

const STOP_REASON = 'It was under way when the backup was made, so the restore cancelled it. Resume it to continue.'

export interface RestoreOptions {
  keyFile?: string
  allowMissingKey?: boolean
  signal: AbortSignal
}

/** Every key that may have encrypted the backup's secrets. */
function gatherKeys(config: Config, file: string, given: string | undefined) {
  const beside = keyFileBeside(file)
  const keyFile = given ?? (beside && fs.existsSync(beside) ? beside : undefined)
  const own = config.databaseUrl ? undefined : folderKeys(config.dataDir)
  return [keyFile ? readKeyFile(keyFile) : [], keysIn(config), keysIn(own ?? {})].flat()
}

/** Gives the names of the backup's tables that no migration makes. They are someone else's, and are passed over. */
async function loadTables(client: pg.ClientBase, { source, manifest, rowsOf, skip }: Archive) {
  const [names, backedUp] = [namesOf(await listTables(client)), namesOf(manifest.tables)]
  const missing = names.find((name) => !backedUp.includes(name))
  if (missing) throw damaged(source, `it lacks the table ${missing}`)
  await withoutKeys(client, names, async () => {
    // The backup has its own copy of the rows that migrations insert.
    await client.query(`TRUNCATE ${quoted(names)}`)
    for (const table of manifest.tables) {
      if (!names.includes(table.name)) {
        await skip(table.name)
        continue
      }
      const rows = await copyIn(client, table, rowsOf(table.name))
      if (rows !== table.rows)
        throw damaged(source, `${table.name} has ${plural(rows, 'row')} in place of ${count(table.rows)}`)
    }
  })
  return backedUp.filter((name) => !names.includes(name))
}

async function load(
  config: Config,
  archive: Archive,
  { client, keys }: Connection,
  { prisma, db }: Pick<Services, 'prisma' | 'db'>,
  backupKeys: string[],
) {
  const { migrations, createdAt, tables } = archive.manifest
  const known = knownMigrations()
  const postgres = await checkServer(client)
  await claimEmptyInstall(config, db, client)
  await applyMigrations(
    client,
    known.filter((name) => migrations.includes(name)),
  )
  // Damage can reach PostgreSQL as a bad row before gzip finds it, and is then the better explanation.
  const skippedTables = await loadTables(client, archive).finally(archive.verify)
  await applyMigrations(
    client,
    known.filter((name) => !migrations.includes(name)),
  )
  await client.query(`ANALYZE ${quoted(namesOf(await listTables(client)))}`)
  const cipher = createCipher(keys[0] as string, backupKeys)
  const { unreadable } = await reseal({ db, cipher })
  await sealStoredKeys({ prisma, db, cipher })
  const cancelledJobs = (await cancelActiveJobs(db, STOP_REASON)).map(jobId)
  const rows = rowsIn({ tables: tables.filter(({ name }) => !skippedTables.includes(name)) })
  return { rows, createdAt, postgres, withoutKey: unreadable, cancelledJobs, skippedTables }
}

export async function restore(config: Config, file: string, { keyFile, allowMissingKey, signal }: RestoreOptions) {
  if (config.databaseUrl) requireKeys(config)
  const isPiped = file === STANDARD_STREAM
  if (isPiped && process.stdin.isTTY) throw badInput('Send the backup to standard input, or name its file.')
  const input = isPiped ? process.stdin : fs.createReadStream(file)
  try {
    const archive = await openArchive(isPiped ? 'Standard input' : file, input, signal)
    const keys = gatherKeys(config, file, keyFile)
    const locked = secretsBeyond(archive.manifest, keys)
    if (locked > 0 && !allowMissingKey) {
      throw badInput(
        `The key to ${plural(locked, 'secret')} in the backup is missing, so nothing was changed. Name the backup's ` +
          '.key file with --key-file, or put the FORGE_ENCRYPTION_KEY of the install that made it in ' +
          'FORGE_PREVIOUS_ENCRYPTION_KEYS. If the key is lost, pass --allow-missing-key and enter the secrets again.',
      )
    }
    return await withConnection(config, signal, (connection) => {
      const prisma = createPrisma(connection.pool)
      return prisma.$transaction((db) => load(config, archive, connection, { prisma, db }, keys), TRANSACTION)
    })
  } catch (error) {
    throw explained('restore', error, signal)
  } finally {
    input.destroy()
  }
}
