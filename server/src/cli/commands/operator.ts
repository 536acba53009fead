// What only someone with the server's own settings may do. None of it is in the API.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { pluralize, formatQuotedList } from '@broks-forge/sdk/format'
import { createResetLink } from '../../access/accounts/passwords.ts'
import { backUp } from '../../app/backup/back-up.ts'
import { restore } from '../../app/backup/restore.ts'
import { rotateKey } from '../../app/key-rotation.ts'
import { listLocalServers } from '../../app/local-servers.ts'
import { withServices } from '../../app/stack.ts'
import { readConfig } from '../../platform/config.ts'
import { DEFAULT_PORT } from '../../platform/port.ts'
import { createInterruptSignal } from '../signals.ts'
import { EXIT, printNote } from '../output/terminal.ts'

function serverConfig() {
  const config = readConfig(process.env)
  if (config.url && !config.databaseUrl)
    throw badInput("This command cannot work through FORGE_URL. Run it on the server's machine, without that setting.")
  return config
}

export async function resetLinkCommand(email: string) {
  const config = serverConfig()
  const baseUrl = config.publicUrl ?? listLocalServers(config)[0]?.url ?? `http://127.0.0.1:${DEFAULT_PORT}`
  const link = await withServices(config, (services) => createResetLink(services, baseUrl, email))
  if (!link) throw new ForgeError('NOT_FOUND', `No account has the address "${email}".`)
  console.log(link)
  printNote('It works once, within an hour.')
}

export async function rotateKeyCommand() {
  const config = serverConfig()
  const { resealed, unreadable } = await rotateKey(config)
  printNote(`Encrypted ${pluralize(resealed, 'secret')} with the new key.`)
  if (unreadable > 0) {
    const advice = config.databaseUrl ? 'Add that key to FORGE_PREVIOUS_ENCRYPTION_KEYS, or enter' : 'Enter'
    printNote(
      `error: Skipped ${pluralize(unreadable, 'secret')} from a key that is not known. ${advice} the values again.`,
    )
    return EXIT.ERROR
  }
  printNote(
    config.databaseUrl ? 'You can now remove FORGE_PREVIOUS_ENCRYPTION_KEYS.' : `Back up ${config.dataDir} again.`,
  )
  return EXIT.PASS
}

const defaultBackupName = () => `forge-${new Date().toISOString().replace(/:|\.\d+/g, '')}.tar.gz`

export async function backupCommand(file = defaultBackupName(), options: { keyFile?: string }) {
  const config = serverConfig()
  const signal = createInterruptSignal()
  const { rows, secrets, keyFile, withoutKey } = await backUp(config, file, { ...options, signal })
  if (file !== '-') console.log(file)
  printNote(`Backed up ${pluralize(rows, 'row')}, with ${pluralize(secrets, 'encrypted secret')}.`)
  printNote(
    keyFile
      ? `The key to the secrets is in ${keyFile}. Keep it too, in another place.`
      : 'Keep FORGE_ENCRYPTION_KEY too: the backup does not hold it.',
  )
  if (withoutKey > 0)
    printNote(`warning: These settings lack the key to ${pluralize(withoutKey, 'secret')}. A restore will ask for it.`)
}

export async function restoreCommand(file: string, options: { keyFile?: string; allowMissingKey?: boolean }) {
  const config = serverConfig()
  const { rows, createdAt, postgres, withoutKey, cancelledJobs, skippedTables } = await restore(config, file, {
    ...options,
    signal: createInterruptSignal(),
  })
  const place = config.databaseUrl ? 'the database' : config.dataDir
  printNote(`Restored ${pluralize(rows, 'row')} from ${createdAt} into ${place}, on PostgreSQL ${postgres}.`)
  if (withoutKey > 0)
    printNote(`warning: The key to ${pluralize(withoutKey, 'secret')} is missing. Enter the values again.`)
  if (skippedTables.length > 0)
    printNote(`warning: Left out tables that are not Forge's: ${formatQuotedList(skippedTables)}.`)
  for (const id of cancelledJobs)
    printNote(`A job that was under way is now cancelled. To continue it: forge resume ${id}`)
}
