// At every step each secret can be decrypted with a stored key, so a rotation that was cut short can be run again.
import { randomBytes } from 'node:crypto'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { createCipher } from '../platform/secrets/cipher.ts'
import type { Config } from '../platform/config.ts'
import type { Services } from '../platform/context.ts'
import { resealProviderSecrets } from '../providers/secrets.ts'
import { reencryptSecrets } from '../versions/secrets.ts'
import { HOLDER_CONNECTION_NAME } from './embedded/cluster.ts'
import { readOrCreateSecrets, withFolderLock, writeSecrets } from './embedded/data-folder.ts'
import { CONNECTION_PREFIX, withServices } from './stack.ts'

/** By table. A test fails when one with a `ciphertext` column is missing. */
export const REENCRYPTERS = {
  Secret: reencryptSecrets,
  ProviderSecret: resealProviderSecrets,
  JobProviderSecret: resealProviderSecrets,
}

export async function reencryptAllSecrets(services: Pick<Services, 'db' | 'cipher'>) {
  const total = { resealed: 0, unreadable: 0 }
  for (const resealTable of new Set(Object.values(REENCRYPTERS))) {
    const { resealed, unreadable } = await resealTable(services)
    total.resealed += resealed
    total.unreadable += unreadable
  }
  return total
}

export async function loadConnectionNames({ db }: Pick<Services, 'db'>) {
  const rows = await db.$queryRaw<{ name: string }[]>`
    SELECT coalesce(application_name, '') AS name FROM pg_stat_activity WHERE datname = current_database()`
  return rows.map(({ name }) => name)
}

/** The operator has made the new key, and has given both to every process. */
async function rotateExternal(services: Services) {
  const ours = CONNECTION_PREFIX + services.cipher.keyVersion
  if ((await loadConnectionNames(services)).some((name) => name.startsWith(CONNECTION_PREFIX) && name !== ours)) {
    throw new ForgeError(
      'CONFLICT',
      'A Forge process is running with another FORGE_ENCRYPTION_KEY. Restart each with these settings, then run this again.',
    )
  }
  return reencryptAllSecrets(services)
}

/** A command reads the keys and opens its holder connection under the folder's lock, so none can be missed here. */
function addFolderKey(services: Services) {
  const { dataDir } = services.config
  return withFolderLock(dataDir, async () => {
    if ((await loadConnectionNames(services)).filter((name) => name === HOLDER_CONNECTION_NAME).length > 1)
      throw new ForgeError('CONFLICT', `Forge is running on ${dataDir}. Stop it, then run this again.`)
    const secrets = readOrCreateSecrets(dataDir)
    const previousEncryptionKeys = [secrets.encryptionKey, ...(secrets.previousEncryptionKeys ?? [])]
    writeSecrets(dataDir, { ...secrets, encryptionKey: randomBytes(32).toString('base64'), previousEncryptionKeys })
    return readOrCreateSecrets(dataDir)
  })
}

async function rotateEmbedded(services: Services) {
  const { previousEncryptionKeys, ...secrets } = await addFolderKey(services)
  const cipher = createCipher(secrets.encryptionKey, previousEncryptionKeys)
  const outcome = await reencryptAllSecrets({ ...services, cipher })
  writeSecrets(services.config.dataDir, secrets)
  return outcome
}

export function rotateKey(config: Config) {
  if (config.databaseUrl && config.previousEncryptionKeys.length === 0) {
    throw badInput(
      'Put the key that is in use in FORGE_PREVIOUS_ENCRYPTION_KEYS, and a new one (`openssl rand -base64 32`) in ' +
        'FORGE_ENCRYPTION_KEY. Restart every Forge process with both, then run this again.',
    )
  }
  return withServices(config, config.databaseUrl ? rotateExternal : rotateEmbedded)
}
