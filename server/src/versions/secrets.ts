// Header values and inline keys at rest. Each is tied to one artifact and one origin, so a changed URL never receives it.
import type { Artifact, Secret } from '../../generated/prisma/client.ts'
import { reseal, type Cipher } from '../platform/cipher.ts'
import type { Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import {
  hasValue,
  missingValue,
  slotKey,
  type GivenSecret,
  type OpenSecret,
  type Slot,
} from '../platform/inline-secrets.ts'

export type SecretStore = Pick<Services, 'db' | 'cipher'>

/** The cipher's associated data. It names no version or job, so a ciphertext can be copied between those of one artifact. */
const purposeOf = ({ artifactId, origin, place, name }: Pick<Secret, 'artifactId' | 'origin' | 'place' | 'name'>) =>
  `${artifactId} ${origin} ${place === 'header' ? name : `${place} ${name}`}`

export const slotOf = ({ metric, origin, place, name }: Slot): Slot => ({ metric, origin, place, name })

export const openSecret = (cipher: Cipher, row: Secret): OpenSecret => ({
  ...slotOf(row),
  value: cipher.open(row, purposeOf(row)),
})

export const holds = (cipher: Cipher, row: Secret, value: string) =>
  cipher.canOpen(row) && openSecret(cipher, row).value === value

export const sealSecret = (cipher: Cipher, artifactId: string, secret: OpenSecret) =>
  cipher.seal(secret.value, purposeOf({ artifactId, ...secret }))

export const secretRow = (cipher: Cipher, artifactId: string, secret: OpenSecret) => ({
  id: newUuid(),
  artifactId,
  ...slotOf(secret),
  ...sealSecret(cipher, artifactId, secret),
})

export const headerSecrets = (url: string, headers: Record<string, string | null> = {}): GivenSecret[] =>
  Object.entries(headers).map(([name, value]) => ({
    metric: '',
    origin: new URL(url).origin,
    place: 'header',
    name: name.toLowerCase(),
    value,
  }))

export interface Endpoint {
  url: string
  headerNames: string[]
}

export function headersFor(secrets: OpenSecret[], { url, headerNames }: Endpoint): Record<string, string> {
  const own = new URL(url).origin
  const sent = secrets.filter(
    ({ place, origin, name }) => place === 'header' && origin === own && headerNames.includes(name),
  )
  return Object.fromEntries(sent.map(({ name, value }) => [name, value]))
}

/** The secrets of these versions, in this order, and after them those of the newest versions that have any other. */
export const storedSecrets = ({ db }: SecretStore, artifactId: string, versionIds: string[]) => db.$queryRaw<Secret[]>`
  SELECT * FROM "Secret" WHERE "artifactId" = ${artifactId}::uuid AND "jobId" IS NULL AND "versionId" IN (
    SELECT unnest(${versionIds}::uuid[]) UNION (
      SELECT DISTINCT ON (origin, place, name) "versionId" FROM "Secret"
      WHERE "artifactId" = ${artifactId}::uuid AND "jobId" IS NULL AND "versionId" IS NOT NULL
      ORDER BY origin, place, name, "versionId" DESC))
  ORDER BY array_position(${versionIds}::uuid[], "versionId"), "versionId" DESC`

export const sentAlike = (a: Slot, b: Slot) => a.origin === b.origin && a.place === b.place && a.name === b.name

/** The first of `stored` that can fill the slot. A metric that was renamed keeps its key, unless that would be a guess. */
export function findKept(stored: Secret[], slot: Slot) {
  const alike = stored.filter((row) => sentAlike(row, slot))
  const ofFirst = alike.filter(({ versionId }) => versionId === alike[0]?.versionId)
  return ofFirst.length === 1 ? ofFirst[0] : alike.find(({ metric }) => metric === slot.metric)
}

/** Whether a mask that nothing fills is a part of a sentence, and not a key that was given for another origin. */
export const isOnlyText = (mask: GivenSecret, stored: Secret[]) =>
  mask.mayBeText && !stored.some(({ place, name }) => place === mask.place && name === mask.name)

/** Fills in from `stored` the values that were left out. */
export const withKept = (cipher: Cipher, given: GivenSecret[], stored: Secret[]) =>
  given.flatMap((secret): OpenSecret[] => {
    if (hasValue(secret)) return [secret]
    const kept = findKept(stored, secret)
    if (!kept && !isOnlyText(secret, stored)) throw missingValue(secret)
    return kept ? [{ ...secret, value: openSecret(cipher, kept).value }] : []
  })

const ofDetails = (artifactId: string) => ({ artifactId, versionId: null, jobId: null })

/** The version's secrets, and those of its artifact's details. */
export async function openVersionSecrets({ db, cipher }: SecretStore, version: { id: string; artifactId: string }) {
  const rows = await db.secret.findMany({ where: { OR: [{ versionId: version.id }, ofDetails(version.artifactId)] } })
  return rows.map((row) => openSecret(cipher, row))
}

/** Makes these the secrets of the artifact's details. Call it inside a transaction. */
export async function storeDetailSecrets({ db, cipher }: SecretStore, { id }: Artifact, given: GivenSecret[]) {
  const stored = await db.secret.findMany({ where: ofDetails(id) })
  const wanted = new Map(given.map((secret) => [slotKey(secret), secret]))
  const kept = stored.filter((row) => wanted.get(slotKey(row))?.value === null)
  const missing = given.find((secret) => !hasValue(secret) && !kept.some((row) => sentAlike(row, secret)))
  if (missing) throw missingValue(missing)
  await db.secret.deleteMany({ where: { ...ofDetails(id), id: { notIn: kept.map((row) => row.id) } } })
  await db.secret.createMany({ data: given.filter(hasValue).map((secret) => secretRow(cipher, id, secret)) })
}

/** Encrypts every value again with the current key. Those that no known key decrypts are counted and left as they are. */
export async function resealSecrets({ db, cipher }: SecretStore) {
  const stale = await db.$queryRaw<Secret[]>`
    SELECT DISTINCT ON (ciphertext) * FROM "Secret" WHERE "keyVersion" <> ${cipher.keyVersion}`
  return reseal(db, cipher, ['Secret'], stale, purposeOf)
}
