// What only someone with the server's own settings may do. None of it is in the API.
import { makeResetLink } from '../../access/passwords.ts'
import { rotateKey } from '../../app/key-rotation.ts'
import { announcedServers } from '../../app/local-servers.ts'
import { withServices } from '../../app/stack.ts'
import { readConfig } from '../../platform/config.ts'
import { badInput, ForgeError } from '../../platform/errors.ts'
import { DEFAULT_PORT } from '../../platform/port.ts'
import { plural } from '../../platform/text.ts'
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
