// A provider's key, its header values and the keys in its URL. They belong to one origin, so a changed URL never receives them.
import { isDeepStrictEqual } from 'node:util'
import type { ProviderFields } from '@broks-forge/sdk/schema/provider'
import type { ProviderSecret } from '../../generated/prisma/client.ts'
import { hintOf, reseal, type Cipher } from '../platform/cipher.ts'
import { lock } from '../platform/database.ts'
import { newUuid } from '../platform/ids.ts'
import { redactable, type OpenSecret } from '../platform/inline-secrets.ts'
import { batched } from '../platform/loaders.ts'
import type { SecretStore } from '../versions/secrets.ts'
import type { ProviderPin } from './pin.ts'
import { readServiceAccount } from './service-account.ts'

export const CREDENTIALS = ['apiKey', 'accessKeyId', 'secretAccessKey', 'sessionToken', 'serviceAccount'] as const

export type ProviderSecrets = Pick<ProviderFields, (typeof CREDENTIALS)[number]> & {
  /** By lower-case name. */
  headers: Record<string, string>
  inUrl?: OpenSecret[]
}

type Place = Pick<ProviderPin, 'id' | 'url'>
type Key = Pick<ProviderSecret, 'providerId' | 'origin'>

const keyOf = ({ id, url }: Place): Key => ({ providerId: id, origin: new URL(url).origin })

const purposeOf = ({ providerId, origin }: Key) => `provider ${providerId} ${origin}`

type Row = Key & Pick<ProviderSecret, 'keyVersion' | 'ciphertext'>

const findSealed = ({ db }: SecretStore, place: Place) =>
  db.providerSecret.findUnique({ where: { providerId_origin: keyOf(place) } })

const findCopy = ({ db }: SecretStore, jobId: string, place: Place) =>
  db.jobProviderSecret.findFirst({ where: { jobId, ...keyOf(place) } })

const unseal = (cipher: Cipher, row: Row | null): ProviderSecrets =>
  row ? (JSON.parse(cipher.open(row, purposeOf(row))) as ProviderSecrets) : { headers: {} }

const unsealIfAble = (cipher: Cipher, row: Row | null) => unseal(cipher, row && cipher.canOpen(row) ? row : null)

function sentBy(pin: ProviderPin, secrets: ProviderSecrets): ProviderSecrets {
  const headers = Object.entries(secrets.headers).filter(([name]) => pin.headerNames.includes(name))
  return { ...secrets, headers: Object.fromEntries(headers) }
}

/** Those stored for the pin's origin, whatever the provider's URL is by now. */
export const openSecrets = async (store: SecretStore, pin: ProviderPin) =>
  sentBy(pin, unseal(store.cipher, await findSealed(store, pin)))

/** The job's own copy. A job has none if nothing was stored when it started. */
export const openJobSecrets = async (store: SecretStore, jobId: string, pin: ProviderPin) =>
  sentBy(pin, unseal(store.cipher, (await findCopy(store, jobId, pin)) ?? (await findSealed(store, pin))))

/** For an edit. Secrets that no known key opens count as missing, so that they can be entered again. */
export const keptSecrets = async (store: SecretStore, place: Place) =>
  unsealIfAble(store.cipher, await findSealed(store, place))

/** For `createRedactor`: the job's copy and the provider's own. */
export async function everySecretValue(store: SecretStore, jobId: string, place: Place) {
  const rows = await Promise.all([findCopy(store, jobId, place), findSealed(store, place)])
  return rows.flatMap((row) => secretValues(unsealIfAble(store.cipher, row)))
}

/** For `createRedactor`. */
export function secretValues(secrets: ProviderSecrets): [name: string, value: string][] {
  const privateKey = secrets.serviceAccount && readServiceAccount(secrets.serviceAccount).private_key
  const values = [...CREDENTIALS.map((name) => secrets[name]), privateKey]
  return [
    ...values.flatMap((value): [string, string][] => (value ? [['key', value]] : [])),
    ...Object.entries(secrets.headers),
    ...redactable(secrets.inUrl ?? []),
  ]
}

function hintFor({ apiKey, accessKeyId, serviceAccount }: ProviderSecrets) {
  const shown = serviceAccount ? (readServiceAccount(serviceAccount).private_key_id ?? '') : (apiKey ?? accessKeyId)
  return shown === undefined ? null : hintOf(shown)
}

/** Gives `stored` again if it holds the same. */
export function sealSecrets(cipher: Cipher, place: Place, secrets: ProviderSecrets, stored?: Row) {
  if (stored && cipher.canOpen(stored) && isDeepStrictEqual(unseal(cipher, stored), secrets)) return stored
  return cipher.seal(JSON.stringify(secrets), purposeOf(keyOf(place)))
}

export async function storeSecrets({ db, cipher }: SecretStore, place: Place, secrets: ProviderSecrets, actor: string) {
  const key = keyOf(place)
  const sealed = { ...sealSecrets(cipher, place, secrets), hint: hintFor(secrets), updatedBy: actor }
  await db.providerSecret.upsert({
    where: { providerId_origin: key },
    create: { id: newUuid(), ...key, ...sealed, createdBy: actor },
    update: sealed,
  })
}

/** Gives the provider's jobs the secrets that it has now. Call it inside a transaction. */
export async function replaceJobSecrets(store: SecretStore, place: Place) {
  // Waits for the jobs that are taking their copies.
  await lock(store.db, `secrets ${place.id}`)
  const { keyVersion, ciphertext } = (await findSealed(store, place)) as ProviderSecret
  await store.db.jobProviderSecret.updateMany({ where: keyOf(place), data: { keyVersion, ciphertext } })
}

export const loadKeyHint = batched(async ({ db }, places: readonly Place[]) => {
  const rows = await db.providerSecret.findMany({ where: { OR: places.map(keyOf) } })
  const hints = new Map(rows.map((row) => [purposeOf(row), row.hint]))
  return places.map((place) => hints.get(purposeOf(keyOf(place))) ?? null)
})

/** Seals every value with the current key. Those that no known key opens are counted and left as they are. */
export async function resealProviderSecrets({ db, cipher }: SecretStore) {
  const stale = await db.$queryRaw<Row[]>`
    SELECT * FROM (
      SELECT "providerId", origin, "keyVersion", ciphertext FROM "ProviderSecret"
      UNION SELECT "providerId", origin, "keyVersion", ciphertext FROM "JobProviderSecret"
    ) sealed WHERE "keyVersion" <> ${cipher.keyVersion}`
  return reseal(db, cipher, ['ProviderSecret', 'JobProviderSecret'], stale, purposeOf)
}
