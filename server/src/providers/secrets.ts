// A provider's key, its header values and the keys in its URL. They belong to one origin, so a changed URL never receives them.
import { isDeepStrictEqual } from 'node:util'
import type { ProviderFields } from '@broks-forge/sdk/schema/provider'
import type { ProviderSecret } from '../../generated/prisma/client.ts'
import { formatKeyHint, reencrypt, type Cipher, type Encrypted } from '../platform/secrets/cipher.ts'
import { takeAdvisoryLock } from '../platform/database/database.ts'
import { newUuid } from '../platform/ids.ts'
import { toRedactorEntries, type PlainSecret } from '../platform/secrets/inline-secrets.ts'
import { defineLoader } from '../platform/graphql/loaders.ts'
import type { SecretStore } from '../versions/secrets.ts'
import type { ProviderPin } from './pin.ts'
import { parseServiceAccount } from './calls/service-account.ts'

export const CREDENTIALS = ['apiKey', 'accessKeyId', 'secretAccessKey', 'sessionToken', 'serviceAccount'] as const

export type ProviderSecrets = Pick<ProviderFields, (typeof CREDENTIALS)[number]> & {
  /** By lower-case name. */
  headers: Record<string, string>
  inUrl?: PlainSecret[]
}

type ProviderAddress = Pick<ProviderPin, 'id' | 'url'>
type SecretKey = Pick<ProviderSecret, 'providerId' | 'origin'>

const toSecretKey = ({ id, url }: ProviderAddress): SecretKey => ({ providerId: id, origin: new URL(url).origin })

const cipherPurpose = ({ providerId, origin }: SecretKey) => `provider ${providerId} ${origin}`

type SealedRow = SecretKey & Encrypted

const findSealed = ({ db }: SecretStore, place: ProviderAddress) =>
  db.providerSecret.findUnique({ where: { providerId_origin: toSecretKey(place) } })

const findJobCopy = ({ db }: SecretStore, jobId: string, place: ProviderAddress) =>
  db.jobProviderSecret.findFirst({ where: { jobId, ...toSecretKey(place) } })

const unseal = (cipher: Cipher, row: SealedRow | null): ProviderSecrets =>
  row ? (JSON.parse(cipher.open(row, cipherPurpose(row))) as ProviderSecrets) : { headers: {} }

const unsealIfAble = (cipher: Cipher, row: SealedRow | null) => unseal(cipher, row && cipher.canOpen(row) ? row : null)

function withPinnedHeaders(pin: ProviderPin, secrets: ProviderSecrets): ProviderSecrets {
  const headers = Object.entries(secrets.headers).filter(([name]) => pin.headerNames.includes(name))
  return { ...secrets, headers: Object.fromEntries(headers) }
}

/** Those stored for the pin's origin, whatever the provider's URL is by now. */
export const openProviderSecrets = async (store: SecretStore, pin: ProviderPin) =>
  withPinnedHeaders(pin, unseal(store.cipher, await findSealed(store, pin)))

/** The job's own copy. A job has none if nothing was stored when it started. */
export const openJobProviderSecrets = async (store: SecretStore, jobId: string, pin: ProviderPin) =>
  withPinnedHeaders(pin, unseal(store.cipher, (await findJobCopy(store, jobId, pin)) ?? (await findSealed(store, pin))))

/** For an edit. Secrets that no known key opens count as missing, so that they can be entered again. */
export const loadStoredProviderSecrets = async (store: SecretStore, place: ProviderAddress) =>
  unsealIfAble(store.cipher, await findSealed(store, place))

/** For `createRedactor`: the job's copy and the provider's own. */
export async function loadProviderSecretValues(store: SecretStore, jobId: string, place: ProviderAddress) {
  const rows = await Promise.all([findJobCopy(store, jobId, place), findSealed(store, place)])
  return rows.flatMap((row) => providerSecretValues(unsealIfAble(store.cipher, row)))
}

/** For `createRedactor`. */
export function providerSecretValues(secrets: ProviderSecrets): [name: string, value: string][] {
  const privateKey = secrets.serviceAccount && parseServiceAccount(secrets.serviceAccount).private_key
  const values = [...CREDENTIALS.map((name) => secrets[name]), privateKey]
  return [
    ...values.flatMap((value): [string, string][] => (value ? [['key', value]] : [])),
    ...Object.entries(secrets.headers),
    ...toRedactorEntries(secrets.inUrl ?? []),
  ]
}

function toKeyHint({ apiKey, accessKeyId, serviceAccount }: ProviderSecrets) {
  const shown = serviceAccount ? (parseServiceAccount(serviceAccount).private_key_id ?? '') : (apiKey ?? accessKeyId)
  return shown === undefined ? null : formatKeyHint(shown)
}

/** Gives `stored` again if it holds the same. */
export function sealProviderSecrets(
  cipher: Cipher,
  place: ProviderAddress,
  secrets: ProviderSecrets,
  stored?: SealedRow,
) {
  if (stored && cipher.canOpen(stored) && isDeepStrictEqual(unseal(cipher, stored), secrets)) return stored
  return cipher.seal(JSON.stringify(secrets), cipherPurpose(toSecretKey(place)))
}

export async function storeProviderSecrets(
  { db, cipher }: SecretStore,
  place: ProviderAddress,
  secrets: ProviderSecrets,
  actor: string,
) {
  const key = toSecretKey(place)
  const sealed = { ...sealProviderSecrets(cipher, place, secrets), hint: toKeyHint(secrets), updatedBy: actor }
  await db.providerSecret.upsert({
    where: { providerId_origin: key },
    create: { id: newUuid(), ...key, ...sealed, createdBy: actor },
    update: sealed,
  })
}

/** Gives the provider's jobs the secrets that it has now. Call it inside a transaction. */
export async function replaceJobProviderSecrets(store: SecretStore, place: ProviderAddress) {
  // Waits for the jobs that are taking their copies.
  await takeAdvisoryLock(store.db, `secrets ${place.id}`)
  const { keyVersion, ciphertext } = (await findSealed(store, place)) as ProviderSecret
  await store.db.jobProviderSecret.updateMany({ where: toSecretKey(place), data: { keyVersion, ciphertext } })
}

export const loadKeyHint = defineLoader(async ({ db }, places: readonly ProviderAddress[]) => {
  const rows = await db.providerSecret.findMany({ where: { OR: places.map(toSecretKey) } })
  const hints = new Map(rows.map((row) => [cipherPurpose(row), row.hint]))
  return places.map((place) => hints.get(cipherPurpose(toSecretKey(place))) ?? null)
})

/** Seals every value with the current key. Those that no known key opens are counted and left as they are. */
export async function resealProviderSecrets({ db, cipher }: SecretStore) {
  const stale = await db.$queryRaw<SealedRow[]>`
    SELECT * FROM (
      SELECT "providerId", origin, "keyVersion", ciphertext FROM "ProviderSecret"
      UNION SELECT "providerId", origin, "keyVersion", ciphertext FROM "JobProviderSecret"
    ) sealed WHERE "keyVersion" <> ${cipher.keyVersion}`
  return reencrypt(db, cipher, ['ProviderSecret', 'JobProviderSecret'], stale, cipherPurpose)
}
