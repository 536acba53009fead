// Saves a version whose settings hold secrets. Their values are no part of what makes two versions the same.
import { badInput } from '@broks-forge/sdk/errors'
import type { Artifact, Secret, Version } from '../../generated/prisma/client.ts'
import { audit } from '../access/audit.ts'
import type { Context } from '../platform/context.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { newUuid } from '../platform/ids.ts'
import {
  describeSlot,
  hasValue,
  missingSecretError,
  parseSecrets,
  slotKey,
  splitSecrets,
  type PlainSecret,
  type SecretInput,
} from '../platform/secrets/inline-secrets.ts'
import { lockArtifact } from './artifacts.ts'
import { kindNoun, versionAuditTarget } from './kinds.ts'
import {
  findStoredSecret,
  hasSecretValue,
  isLiteralMask,
  encryptSecret,
  hasSameDestination,
  toSecretSlot,
  loadCandidateSecrets,
} from './secrets.ts'
import { addVersion, requireVersion } from './versions.ts'

/** An agent's label says which build it is. Its commit only records where the version was first seen. */
export const fingerprintSettings = (masked: object) => fingerprint({ ...masked, gitCommit: undefined })

/** The UUID of the version that `secretsFrom` names, which must be one of the artifact's own. */
export async function requireSecretSource(ctx: Context, artifact: Artifact, secretsFrom: string | undefined) {
  if (secretsFrom === undefined) return undefined
  const { id, artifactId } = await requireVersion(ctx, secretsFrom, 'MEMBER', artifact.kind)
  if (artifactId === artifact.id) return id
  throw badInput(`secretsFrom must be a version of the same ${kindNoun(artifact.kind)}.`, 'secretsFrom')
}

/** Two scorers on one origin share a header, so one of them may leave its value out. */
const dedupeSecrets = (secrets: SecretInput[]) => [
  ...new Map([...secrets, ...secrets.filter(hasValue)].map((secret) => [slotKey(secret), secret])).values(),
]

/** Gives the version the secrets, and names those that took the place of another value. */
async function storeSecrets(
  ctx: Context,
  artifact: Artifact,
  version: Version,
  given: SecretInput[],
  stored: Secret[],
) {
  const { db, cipher } = ctx
  const target = versionAuditTarget(artifact, version)
  const replaced: string[] = []
  for (const secret of given) {
    const own = stored.find((row) => row.versionId === version.id && slotKey(row) === slotKey(secret))
    // Every `forge eval` sends its secrets again, and that is no change.
    if (own && (!hasValue(secret) || hasSecretValue(cipher, own, secret.value))) continue
    const known = hasValue(secret)
      ? stored.find((row) => hasSameDestination(row, secret) && hasSecretValue(cipher, row, secret.value))
      : findStoredSecret(stored, secret)
    const sealed = known ?? (hasValue(secret) ? encryptSecret(cipher, artifact.id, secret) : undefined)
    if (!sealed && isLiteralMask(secret, stored)) continue
    if (!sealed) throw missingSecretError(secret)
    const data = { keyVersion: sealed.keyVersion, ciphertext: sealed.ciphertext, updatedAt: new Date() }
    if (own) {
      await db.secret.updateMany({ where: { id: own.id }, data })
      replaced.push(describeSlot(secret))
    } else {
      const owner = { artifactId: artifact.id, versionId: version.id }
      await db.secret.createMany({ data: { id: newUuid(), ...owner, ...toSecretSlot(secret), ...data } })
    }
    if (!own && known) continue
    const detail = `${describeSlot(secret).replace('t', 'T')} for ${secret.origin}`
    await audit(ctx, `${kindNoun(artifact.kind)}.secret-${own ? 'replaced' : 'stored'}`, target, detail)
  }
  return replaced
}

interface Draft {
  /** With its keys as they were given. */
  content: object
  headers: SecretInput[]
  notes?: string | undefined
  /** The version whose values are kept where none is given. The active one by default. */
  secretsFrom?: string | undefined
}

/** A version that was stored with one of these keys as plain text stays the same version, and loses the key. */
async function maskPlainVersion({ db }: Context, artifactId: string, given: object, masked: object) {
  const own = fingerprintSettings(masked)
  const plain = fingerprintSettings(splitSecrets(given, { skipsIssued: true }).masked)
  if (plain === own) return undefined
  const version = await db.version.findFirst({ where: { artifactId, fingerprint: { startsWith: plain } } })
  if (!version) return undefined
  const data = { content: splitSecrets(version.content as object).masked, fingerprint: `${own}-${version.number}` }
  return db.version.update({ where: { id: version.id }, data })
}

export type SavedVersion = Version & { replacedSecrets?: string[] }

/** As `addVersion`. The artifact stays locked, so a job that the same transaction starts gets these very values. */
export async function addVersionWithSecrets(ctx: Context, unlocked: Artifact, draft: Draft): Promise<SavedVersion> {
  const { notes } = draft
  const { masked: content, secrets } = parseSecrets(draft.content)
  const given = dedupeSecrets([...draft.headers, ...secrets])
  const own = fingerprintSettings(content)
  const source = await requireSecretSource(ctx, unlocked, draft.secretsFrom)
  if (given.length === 0) return addVersion(ctx, unlocked, { content, fingerprint: own, notes })

  const artifact = await lockArtifact(ctx, unlocked)
  const wasPlain = await maskPlainVersion(ctx, artifact.id, draft.content, content)
  const preferred = [source ?? [], artifact.activeVersionId ?? []].flat()
  // Before keys were secrets, a new one made a new version. Those versions' fingerprints differ only in an ending.
  const rank = ({ id }: Version) => [...preferred, id].indexOf(id)
  const where = { artifactId: artifact.id, fingerprint: { startsWith: own } }
  const same = (await ctx.db.version.findMany({ where, orderBy: { number: 'desc' } })).sort((a, b) => rank(a) - rank(b))
  const stored = await loadCandidateSecrets(ctx, artifact.id, [...same.map(({ id }) => id), ...preferred])
  const hasKey = ({ id }: Version, key: PlainSecret) =>
    stored.some(
      (row) => row.versionId === id && slotKey(row) === slotKey(key) && hasSecretValue(ctx.cipher, row, key.value),
    )
  const match =
    wasPlain ?? same.find((version) => secrets.filter(hasValue).every((key) => hasKey(version, key))) ?? same[0]

  const version = await addVersion(ctx, artifact, { content, fingerprint: match?.fingerprint ?? own, notes })
  return { ...version, replacedSecrets: await storeSecrets(ctx, artifact, version, given, stored) }
}
