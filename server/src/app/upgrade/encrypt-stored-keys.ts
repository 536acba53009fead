// The part of the upgrade to 0.7.0 that SQL cannot do. It encrypts the keys that were stored in settings, redacts
// their copies in replies, and gives each version its own header values. Others wait for each project's transaction.
import type { Artifact, EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { agentDetails, agentSettings } from '../../agents/agents.ts'
import { maskBaseline } from '../../evaluations/baselines/baseline-secrets.ts'
import { copySecretsToJob } from '../../evaluations/start/job-secrets.ts'
import { isJobActive, parsePins, type Pins } from '../../evaluations/jobs/pins.ts'
import { redactStoredText } from '../../evaluations/runs/redact-stored-text.ts'
import { parseBaselineHeader } from '../../evaluations/pairing/sides.ts'
import { parseProfile } from '../../metrics/profiles.ts'
import type { Services } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { newUuid } from '../../platform/ids.ts'
import { hasValue, maskSecrets, splitSecrets, type PlainSecret } from '../../platform/secrets/inline-secrets.ts'
import { loadStoredProviderSecrets, storeProviderSecrets } from '../../providers/secrets.ts'
import { resolveUrlKeys } from '../../providers/resolve-settings.ts'
import { fingerprintSettings } from '../../versions/secret-versions.ts'
import { toSecretRow, type Endpoint, type SecretStore } from '../../versions/secrets.ts'

const JOB_BATCH_SIZE = 500

function extractKeys<Settings extends object>(settings: Settings) {
  const { masked, secrets } = splitSecrets(settings)
  return { masked, keys: secrets.filter(hasValue) }
}

async function encryptVersionKeys({ db, cipher }: SecretStore, version: Version) {
  const { id, artifactId, number, kind } = version
  const { masked, keys } = extractKeys(kind === 'AGENT' ? agentSettings(version) : parseProfile(version))
  if (keys.length === 0) return keys
  const own = fingerprintSettings(masked)
  const hasTwin = await db.version.count({ where: { artifactId, fingerprint: own } })
  const data = { content: masked, fingerprint: hasTwin ? `${own}-${number}` : own }
  await db.version.updateMany({ where: { id }, data })
  await db.secret.createMany({ data: keys.map((key) => ({ ...toSecretRow(cipher, artifactId, key), versionId: id })) })
  return keys
}

/** The migration left them with the artifact. They are copied unopened, so this needs no key. */
async function copyHeadersToVersions({ db }: SecretStore, artifactId: string, versions: Version[]) {
  const where = { artifactId, versionId: null, jobId: null, place: 'header' }
  const headers = await db.secret.findMany({ where })
  const copies = versions.flatMap(({ id: versionId, content }) => {
    const settings = content as Partial<Endpoint> & { metrics?: Partial<Endpoint>[] }
    const endpoints = settings.metrics ?? [settings]
    return headers
      .filter(({ name, origin }) =>
        endpoints.some(({ url, headerNames }) => url && headerNames?.includes(name) && new URL(url).origin === origin),
      )
      .map((header) => ({ ...header, id: newUuid(), versionId }))
  })
  await db.secret.deleteMany({ where })
  await db.secret.createMany({ data: copies })
}

/** A check's URL may be all that is left of an earlier `healthUrl`. */
async function scrubHealthChecks({ db }: SecretStore, agentId: string, known: PlainSecret[]) {
  const keys = [...known]
  for (const { probe } of await db.healthCheck.groupBy({ by: ['probe'], where: { agentId } })) {
    const { masked, keys: own } = extractKeys({ url: probe })
    keys.push(...own)
    if (masked.url !== probe)
      await db.healthCheck.updateMany({ where: { agentId, probe }, data: { probe: masked.url } })
  }
  await redactStoredText(db, 'agent', agentId, keys)
}

async function encryptArtifactKeys(store: SecretStore, artifact: Artifact, ofProviders: PlainSecret[]) {
  const { db, cipher } = store
  const { id, updatedAt } = artifact
  const versions = await db.version.findMany({ where: { artifactId: id }, orderBy: { number: 'asc' } })
  await copyHeadersToVersions(store, id, versions)
  const { masked, keys } = extractKeys(agentDetails(artifact))
  if (keys.length > 0) {
    await db.artifact.updateMany({ where: { id }, data: { details: masked, updatedAt } })
    await db.secret.createMany({ data: keys.map((key) => toSecretRow(cipher, id, key)) })
  }
  for (const version of versions) keys.push(...(await encryptVersionKeys(store, version)))
  await scrubHealthChecks(store, id, [...keys, ...ofProviders])
  return keys
}

/** Adds the keys in a URL to the provider's secrets for its origin. False if those are under a key that is missing. */
async function storeUrlKeys(
  store: SecretStore,
  place: { id: string; url: string },
  keys: PlainSecret[],
  actor: string,
) {
  const where = { providerId: place.id, origin: new URL(place.url).origin }
  const stored = await store.db.providerSecret.findFirst({ where })
  if (stored && !store.cipher.canOpen(stored)) return false
  const kept = await loadStoredProviderSecrets(store, place)
  if (!kept.inUrl) await storeProviderSecrets(store, place, { ...kept, ...resolveUrlKeys(keys, kept) }, actor)
  return true
}

async function encryptJobKeys(store: SecretStore, job: EvaluationJob, providerUrls: Map<string, string>) {
  const { db } = store
  const pins = parsePins(job)
  const providers = Object.entries(pins.providers ?? {})
  const keys = [pins.agent, pins.profile, ...providers.map(([, pin]) => pin)].flatMap((part) => extractKeys(part).keys)
  if (keys.length > 0) {
    for (const [, pin] of providers) {
      const [own, url] = [extractKeys(pin).keys, providerUrls.get(pin.id)]
      // The provider has moved since, and the job can still be resumed or retried at the old address.
      if (own.length > 0 && url && new URL(url).origin !== new URL(pin.url).origin)
        await storeUrlKeys(store, pin, own, job.createdBy)
    }
    const masked: Pins = {
      ...pins,
      agent: maskSecrets(pins.agent),
      profile: maskSecrets(pins.profile),
      providers: pins.providers && Object.fromEntries(providers.map(([id, pin]) => [id, maskSecrets(pin)])),
    }
    await db.evaluationJob.updateMany({
      where: { id: job.id },
      data: { pins: masked, updatedAt: job.updatedAt },
    })
    await redactStoredText(db, 'job', job.id, keys)
  }
  const where = { jobId: job.id }
  if (isJobActive(job) && (await db.secret.count({ where })) + (await db.jobProviderSecret.count({ where })) === 0)
    await copySecretsToJob(store, job)
}

/** Tells whether nothing is left to do. */
async function encryptProjectKeys(store: SecretStore, projectId: string) {
  const { db } = store
  const where = { projectId }
  let isDone = true
  const providers = await db.provider.findMany({ where })
  const ofProviders: PlainSecret[] = []
  for (const provider of providers) {
    const { masked, keys } = extractKeys({ url: provider.url })
    if (keys.length === 0) continue
    ofProviders.push(...keys)
    if (await storeUrlKeys(store, provider, keys, provider.updatedBy))
      await db.provider.updateMany({ where: { id: provider.id }, data: { ...masked, updatedAt: provider.updatedAt } })
    else isDone = false
  }

  const everyKey = [...ofProviders]
  for (const artifact of await db.artifact.findMany({ where: { projectId, kind: { in: ['AGENT', 'PROFILE'] } } }))
    everyKey.push(...(await encryptArtifactKeys(store, artifact, ofProviders)))

  const providerUrls = new Map(providers.map(({ id, url }) => [id, url]))
  let jobs: EvaluationJob[] = []
  do {
    const older = { projectId, id: { lt: jobs.at(-1)?.id } }
    jobs = await db.evaluationJob.findMany({ where: older, orderBy: { id: 'desc' }, take: JOB_BATCH_SIZE })
    for (const job of jobs) await encryptJobKeys(store, job, providerUrls)
  } while (jobs.length === JOB_BATCH_SIZE)

  for (const baseline of await db.importedBaseline.findMany({ where })) {
    const { header, keys } = await maskBaseline(db, projectId, parseBaselineHeader(baseline))
    await db.importedBaseline.updateMany({ where: { id: baseline.id }, data: { header } })
    await redactStoredText(db, 'baseline', baseline.id, [...keys, ...everyKey])
  }
  return isDone
}

/** Where `db` is an open transaction, it joins that. */
export async function encryptStoredKeys(services: SecretStore & Pick<Services, 'prisma'>) {
  const where = { hasUnsealedKeys: true }
  for (const { id } of await services.db.project.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } })) {
    await inTransaction(services, async (store) => {
      const { db } = store
      const isOurs =
        await db.$executeRaw`SELECT FROM "Project" WHERE id = ${id}::uuid AND "hasUnsealedKeys" FOR NO KEY UPDATE`
      if (isOurs && (await encryptProjectKeys(store, id)))
        await db.$executeRaw`UPDATE "Project" SET "hasUnsealedKeys" = false WHERE id = ${id}::uuid`
    })
  }
}
