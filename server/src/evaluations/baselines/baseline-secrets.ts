// A job's export from before 0.7.0 may hold a key in the clear, or masked with four digits of its hash.
import type { Db } from '../../platform/database/database.ts'
import { sha256 } from '../../platform/fingerprint.ts'
import { hasValue, splitSecrets } from '../../platform/secrets/inline-secrets.ts'
import { SECRET_MASK } from '../../platform/secrets/redact.ts'
import { loadStoredProviderSecrets } from '../../providers/secrets.ts'
import { decryptSecret, type SecretStore } from '../../versions/secrets.ts'
import type { BaselineHeader } from '../pairing/sides.ts'

const MAX_KEYS = 200

const OLD_MASK = /(?<=[?&](?:key|code)=)\[secret:([\da-f]{4})\]/gi

/** The old masks also hid ordinary values, as in `?code=en`. This restores them from the project's versions. */
async function unmaskOrdinaryValues<Settings>(db: Db, projectId: string, settings: Settings) {
  const text = JSON.stringify(settings)
  if (text.search(OLD_MASK) < 0) return settings
  const words = await db.$queryRaw<{ word: string }[]>`
    SELECT DISTINCT (regexp_matches(v.content::text, '[?&](?:key|code)=([^&#"\\\\]+)', 'gi'))[1] AS word
    FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId"
    WHERE a."projectId" = ${projectId}::uuid AND v.kind IN ('AGENT', 'PROFILE')`
  const findDigits = (word: string) => sha256(new URLSearchParams(`v=${word}`).get('v') ?? word).slice(0, 4)
  const byDigits = new Map(words.map(({ word }) => [findDigits(word), word]))
  return JSON.parse(text.replace(OLD_MASK, (mask, digits: string) => byDigits.get(digits) ?? mask)) as Settings
}

/** Such a file's runs may quote a key that its header has masked, or does not have. */
export async function loadProjectKeys(store: SecretStore, projectId: string) {
  const { db, cipher } = store
  const where = { artifact: { projectId }, jobId: null, place: { not: 'header' } }
  const rows = await db.secret.findMany({ where, orderBy: { id: 'desc' }, take: MAX_KEYS })
  const keys = rows.filter(cipher.canOpen).map((row) => decryptSecret(cipher, row))
  for (const provider of await db.provider.findMany({ where: { projectId, url: { contains: SECRET_MASK } } }))
    keys.push(...((await loadStoredProviderSecrets(store, provider)).inUrl ?? []))
  return keys
}

/** The header as today's export of the same job would have it, and the keys that it held. */
export async function maskBaseline(db: Db, projectId: string, header: BaselineHeader) {
  const { pins } = header
  const written = await unmaskOrdinaryValues(db, projectId, { agent: pins.agent.settings, profile: pins.profile })
  const [agent, profile] = [splitSecrets(written.agent), splitSecrets(written.profile)]
  return {
    header: { ...header, pins: { ...pins, agent: { ...pins.agent, settings: agent.masked }, profile: profile.masked } },
    keys: [...agent.secrets, ...profile.secrets].filter(hasValue),
  }
}
