// What only someone with the server's own settings may do. None of it is in the API.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { plural, quoteList } from '@broks-forge/sdk/format'
import { makeResetLink } from '../../access/passwords.ts'
import { backUp } from '../../app/backup/back-up.ts'
import { restore } from '../../app/backup/restore.ts'
import { rotateKey } from '../../app/key-rotation.ts'
import { announcedServers } from '../../app/local-servers.ts'
import { withServices } from '../../app/stack.ts'
import { readConfig } from '../../platform/config.ts'
import { DEFAULT_PORT } from '../../platform/port.ts'
import { interruption } from '../signals.ts'
import { EXIT, note } from '../terminal.ts'

function serverConfig() {
  const config = readConfig(process.env)
  if (config.url && !config.databaseUrl)
    throw badInput("This command cannot work through FORGE_URL. Run it on the server's machine, without that setting.")
  return config
}

export async function resetLinkCommand(email: string) {
  const config = serverConfig()
  const baseUrl = config.publicUrl ?? announcedServers(config)[0]?.url ?? `http://127.0.0.1:${DEFAULT_PORT}`
  const link = await withServices(config, (services) => makeResetLink(services, baseUrl, email))
  if (!link) throw new ForgeError('NOT_FOUND', `No account has the address "${email}".`)
  console.log(link)
  note('It works once, within an hour.')
}

export async function rotateKeyCommand() {
  const config = serverConfig()
  const { resealed, unreadable } = await rotateKey(config)
  note(`Encrypted ${plural(resealed, 'secret')} with the new key.`)
  if (unreadable > 0) {
    const advice = config.databaseUrl ? 'Add that key to FORGE_PREVIOUS_ENCRYPTION_KEYS, or enter' : 'Enter'
    note(`error: Skipped ${plural(unreadable, 'secret')} from a key that is not known. ${advice} the values again.`)
    return EXIT.ERROR
  }
  note(config.databaseUrl ? 'You can now remove FORGE_PREVIOUS_ENCRYPTION_KEYS.' : `Back up ${config.dataDir} again.`)
  return EXIT.PASS
}

const datedName = () => `forge-${new Date().toISOString().replace(/:|\.\d+/g, '')}.tar.gz`

export async function backupCommand(file = datedName(), options: { keyFile?: string }) {
  const { rows, secrets, keyFile, withoutKey } = await backUp(serverConfig(), file, {
    ...options,
    signal: interruption(),
  })
  if (file !== '-') console.log(file)
  note(`Backed up ${plural(rows, 'row')}, with ${plural(secrets, 'encrypted secret')}.`)
  note(
    keyFile
      ? `The key to the secrets is in ${keyFile}. Keep it too, in another place.`
      : 'Keep FORGE_ENCRYPTION_KEY too: the backup does not hold it.',
  )
  if (withoutKey > 0)
    note(`warning: These settings lack the key to ${plural(withoutKey, 'secret')}. A restore will ask for it.`)
}

export async function restoreCommand(file: string, options: { keyFile?: string; allowMissingKey?: boolean }) {
  const config = serverConfig()
  const { rows, createdAt, postgres, withoutKey, cancelledJobs, skippedTables } = await restore(config, file, {
    ...options,
    signal: interruption(),
  })
  const place = config.databaseUrl ? 'the database' : config.dataDir
  note(`Restored ${plural(rows, 'row')} from ${createdAt} into ${place}, on PostgreSQL ${postgres}.`)
  if (withoutKey > 0) note(`warning: The key to ${plural(withoutKey, 'secret')} is missing. Enter the values again.`)
  if (skippedTables.length > 0) note(`warning: Left out tables that are not Forge's: ${quoteList(skippedTables)}.`)
  for (const id of cancelledJobs) note(`A job that was under way is now cancelled. To continue it: forge resume ${id}`)
}
