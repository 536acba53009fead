// A provider's key and header values. They belong to one origin, so a changed URL never receives them.
import type { ProviderSecret } from '../../generated/prisma/client.ts'
import { madeBy, signedIn } from '../access/authorize.ts'
import { hintOf, reseal } from '../platform/cipher.ts'
import type { Context, Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { batched } from '../platform/loaders.ts'
import type { ProviderPin } from './pin.ts'
import type { ProviderFields } from './provider-schema.ts'
import { readServiceAccount } from './service-account.ts'

export const CREDENTIALS = ['apiKey', 'accessKeyId', 'secretAccessKey', 'sessionToken', 'serviceAccount'] as const

export type ProviderSecrets = Pick<ProviderFields, (typeof CREDENTIALS)[number]> & {
  /** By lower-case name. */
  headers: Record<string, string>
}

type Place = Pick<ProviderPin, 'id' | 'url'>
type Key = Pick<ProviderSecret, 'providerId' | 'origin'>

const keyOf = ({ id, url }: Place): Key => ({ providerId: id, origin: new URL(url).origin })

const purposeOf = ({ providerId, origin }: Key) => `provider ${providerId} ${origin}`

const findSealed = ({ db }: Services, place: Place) =>
  db.providerSecret.findUnique({ where: { providerId_origin: keyOf(place) } })

const unseal = ({ cipher }: Services, row: ProviderSecret | null): ProviderSecrets =>
  row ? (JSON.parse(cipher.open(row, purposeOf(row))) as ProviderSecrets) : { headers: {} }

/** Those stored for the pin's origin, whatever the provider's URL is by now. */
export async function openSecrets(services: Services, pin: ProviderPin): Promise<ProviderSecrets> {
  const secrets = unseal(services, await findSealed(services, pin))
  const headers = Object.entries(secrets.headers).filter(([name]) => pin.headerNames.includes(name))
  return { ...secrets, headers: Object.fromEntries(headers) }
}

/** For an edit. Secrets that no known key opens count as missing, so that they can be entered again. */
export async function keptSecrets(services: Services, place: Place) {
  const row = await findSealed(services, place)
  return unseal(services, row && services.cipher.canOpen(row) ? row : null)
}

/** For `createRedactor`. */
export function secretValues(secrets: ProviderSecrets): [name: string, value: string][] {
  const privateKey = secrets.serviceAccount && readServiceAccount(secrets.serviceAccount).private_key
  const values = [...CREDENTIALS.map((name) => secrets[name]), privateKey]
  return [
    ...values.flatMap((value): [string, string][] => (value ? [['key', value]] : [])),
    ...Object.entries(secrets.headers),
  ]
}

function hintFor({ apiKey, accessKeyId, serviceAccount }: ProviderSecrets) {
  const shown = serviceAccount ? (readServiceAccount(serviceAccount).private_key_id ?? '') : (apiKey ?? accessKeyId)
  return shown === undefined ? null : hintOf(shown)
}

export async function storeSecrets(ctx: Context, place: Place, secrets: ProviderSecrets) {
  const key = keyOf(place)
  const sealed = { ...ctx.cipher.seal(JSON.stringify(secrets), purposeOf(key)), hint: hintFor(secrets) }
  await ctx.db.providerSecret.upsert({
    where: { providerId_origin: key },
    create: { id: newUuid(), ...key, ...sealed, ...madeBy(ctx) },
    update: { ...sealed, updatedBy: signedIn(ctx).actor },
  })
}

export const loadKeyHint = batched(async ({ db }, places: readonly Place[]) => {
  const rows = await db.providerSecret.findMany({ where: { OR: places.map(keyOf) } })
  const hints = new Map(rows.map((row) => [purposeOf(row), row.hint]))
  return places.map((place) => hints.get(purposeOf(keyOf(place))) ?? null)
})

/** Seals every value with the current key. Those that no known key opens are counted and left as they are. */
export async function resealProviderSecrets({ db, cipher }: Pick<Services, 'db' | 'cipher'>) {
  const stale = await db.providerSecret.findMany({ where: { keyVersion: { not: cipher.keyVersion } } })
  return reseal(cipher, stale, purposeOf, ({ id, ciphertext, updatedAt }, sealed) =>
    db.providerSecret.updateMany({ where: { id, ciphertext }, data: { ...sealed, updatedAt } }),
  )
}
