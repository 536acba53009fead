// Header values and inline keys at rest. Each is tied to one artifact and one origin, so a changed URL never receives it.
import type { Artifact, Secret } from '../../generated/prisma/client.ts'
import { reencrypt, type Cipher } from '../platform/secrets/cipher.ts'
import type { Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import {
  hasValue,
  missingSecretError,
  slotKey,
  type SecretInput,
  type PlainSecret,
  type SecretSlot,
} from '../platform/secrets/inline-secrets.ts'

export type SecretStore = Pick<Services, 'db' | 'cipher'>

/** The cipher's associated data. It names no version or job, so a ciphertext can be copied between those of one artifact. */
const toAssociatedData = ({ artifactId, origin, place, name }: SecretSlot & { artifactId: string }) =>
  `${artifactId} ${origin} ${place === 'header' ? name : `${place} ${name}`}`

export const toSecretSlot = ({ metric, origin, place, name }: SecretSlot) => ({ metric, origin, place, name })

export type SealedSecret = Omit<Secret, 'updatedAt'>

export const decryptSecret = (cipher: Cipher, row: SealedSecret): PlainSecret => ({
  ...toSecretSlot(row),
  value: cipher.open(row, toAssociatedData(row)),
})

export const hasSecretValue = (cipher: Cipher, row: Secret, value: string) =>
  cipher.canOpen(row) && decryptSecret(cipher, row).value === value

export const encryptSecret = (cipher: Cipher, artifactId: string, secret: PlainSecret) =>
  cipher.seal(secret.value, toAssociatedData({ artifactId, ...secret }))

export const toSecretRow = (cipher: Cipher, artifactId: string, secret: PlainSecret) => ({
  id: newUuid(),
  artifactId,
  ...toSecretSlot(secret),
  ...encryptSecret(cipher, artifactId, secret),
})

export const toHeaderSecrets = (url: string, headers: Record<string, string | null> = {}): SecretInput[] =>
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

export function selectEndpointHeaders(secrets: PlainSecret[], { url, headerNames }: Endpoint): Record<string, string> {
  const own = new URL(url).origin
  const sent = secrets.filter(
    ({ place, origin, name }) => place === 'header' && origin === own && headerNames.includes(name),
  )
  return Object.fromEntries(sent.map(({ name, value }) => [name, value]))
}

/** The secrets of these versions, in this order, and after them those of the newest versions that have any other. */
export const loadCandidateSecrets = ({ db }: SecretStore, artifactId: string, versionIds: string[]) =>
  db.$queryRaw<Secret[]>`
  SELECT * FROM "Secret" WHERE "artifactId" = ${artifactId}::uuid AND "jobId" IS NULL AND "versionId" IN (
    SELECT unnest(${versionIds}::uuid[]) UNION (
      SELECT DISTINCT ON (origin, place, name) "versionId" FROM "Secret"
      WHERE "artifactId" = ${artifactId}::uuid AND "jobId" IS NULL AND "versionId" IS NOT NULL
      ORDER BY origin, place, name, "versionId" DESC))
  ORDER BY array_position(${versionIds}::uuid[], "versionId"), "versionId" DESC`

export const hasSameDestination = (a: SecretSlot, b: SecretSlot) =>
  a.origin === b.origin && a.place === b.place && a.name === b.name

/** The first of `stored` that can fill the slot. A metric that was renamed keeps its key, unless that would be a guess. */
export function findStoredSecret(stored: Secret[], slot: SecretSlot) {
  const alike = stored.filter((row) => hasSameDestination(row, slot))
  const ofFirst = alike.filter(({ versionId }) => versionId === alike[0]?.versionId)
  return ofFirst.length === 1 ? ofFirst[0] : alike.find(({ metric }) => metric === slot.metric)
}

/** Whether a mask that nothing fills is a part of a sentence, and not a key that was given for another origin. */
export const isLiteralMask = (mask: SecretInput, stored: Secret[]) =>
  mask.mayBeText && !stored.some(({ place, name }) => place === mask.place && name === mask.name)

/** Fills in from `stored` the values that were left out. */
export const fillStoredSecrets = (cipher: Cipher, given: SecretInput[], stored: Secret[]) =>
  given.flatMap((secret): PlainSecret[] => {
    if (hasValue(secret)) return [secret]
    const kept = findStoredSecret(stored, secret)
    if (!kept && !isLiteralMask(secret, stored)) throw missingSecretError(secret)
    return kept ? [{ ...secret, value: decryptSecret(cipher, kept).value }] : []
  })

const whereDetailSecrets = (artifactId: string) => ({ artifactId, versionId: null, jobId: null })

/** The version's secrets, and those of its artifact's details. */
export async function loadVersionSecrets({ db, cipher }: SecretStore, version: { id: string; artifactId: string }) {
  const rows = await db.secret.findMany({
    where: { OR: [{ versionId: version.id }, whereDetailSecrets(version.artifactId)] },
  })
  return rows.map((row) => decryptSecret(cipher, row))
}

/** Makes these the secrets of the artifact's details. Call it inside a transaction. */
export async function storeDetailSecrets({ db, cipher }: SecretStore, { id }: Artifact, given: SecretInput[]) {
  const stored = await db.secret.findMany({ where: whereDetailSecrets(id) })
  const wanted = new Map(given.map((secret) => [slotKey(secret), secret]))
  const kept = stored.filter((row) => wanted.get(slotKey(row))?.value === null)
  const missing = given.find((secret) => !hasValue(secret) && !kept.some((row) => hasSameDestination(row, secret)))
  if (missing) throw missingSecretError(missing)
  await db.secret.deleteMany({ where: { ...whereDetailSecrets(id), id: { notIn: kept.map((row) => row.id) } } })
  await db.secret.createMany({ data: given.filter(hasValue).map((secret) => toSecretRow(cipher, id, secret)) })
}

/** Encrypts every value again with the current key. Those that no known key decrypts are counted and left as they are. */
export async function reencryptSecrets({ db, cipher }: SecretStore) {
  const stale = await db.$queryRaw<Secret[]>`
    SELECT DISTINCT ON (ciphertext) * FROM "Secret" WHERE "keyVersion" <> ${cipher.keyVersion}`
  return reencrypt(db, cipher, ['Secret'], stale, toAssociatedData)
}
