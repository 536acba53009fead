// A job takes a copy of its secrets when it starts or is resumed, so that no later request can change what it sends.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import type { ProviderDraft } from '../../providers/providers.ts'
import { openJobProviderSecrets, sealProviderSecrets } from '../../providers/secrets.ts'
import { decryptSecret, type SealedSecret, type SecretStore } from '../../versions/secrets.ts'
import { parsePins } from '../jobs/pins.ts'

/** A retry completes its source's answers, so it asks the agent as that job did, unless the agent refused just that. */
async function findSecretSourceJob(db: Db, { derivation, sourceId, resumes }: EvaluationJob) {
  if (derivation !== 'RETRY_ERRORS' || !sourceId || resumes > 0) return null
  const where = { jobId: sourceId, errorClass: 'AUTHENTICATION' }
  return (await db.run.findFirst({ where, select: { sequence: true } })) ? null : sourceId
}

async function copyProviderSecrets(
  store: SecretStore,
  job: EvaluationJob,
  sourceId: string | null,
  given: ProviderDraft[],
) {
  const { db, cipher } = store
  const { agent, providers = {} } = parsePins(job)
  for (const [id, pin] of Object.entries(providers)) {
    const place = { providerId: pin.id, origin: new URL(pin.url).origin }
    const stored = await db.providerSecret.findUnique({ where: { providerId_origin: place } })
    if (!stored) continue
    // A provider is not locked, so another request may have changed it since this one described it.
    const described = given.find((other) => other.pin.id === pin.id && other.pin.url === pin.url)
    const ofSource =
      sourceId &&
      id === agent.provider &&
      (await db.jobProviderSecret.findFirst({ where: { ...place, jobId: sourceId } }))
    const { keyVersion, ciphertext } =
      ofSource || (described ? sealProviderSecrets(cipher, pin, described.secrets, stored) : stored)
    await db.jobProviderSecret.createMany({ data: { jobId: job.id, ...place, keyVersion, ciphertext } })
  }
}

/** Call it in the transaction that starts or resumes the job. `given` are the providers that its request described. */
export async function copySecretsToJob(store: SecretStore, job: EvaluationJob, given: ProviderDraft[] = []) {
  const { db } = store
  const { profileId, providers = {} } = parsePins(job)
  const holders = [job.agentId, profileId ?? [], ...Object.values(providers).map(({ id }) => id)].flat()
  // An explicit replacement takes these locks for itself, so it misses no copy.
  await db.$executeRaw(prepared`
    SELECT pg_advisory_xact_lock_shared(hashtextextended('secrets ' || id, 0)) FROM unnest(${holders}::text[]) id`)
  if (job.resumes > 0) {
    await db.secret.deleteMany({ where: { jobId: job.id } })
    await db.jobProviderSecret.deleteMany({ where: { jobId: job.id } })
  }
  const sourceId = await findSecretSourceJob(db, job)
  await db.$executeRaw(prepared`
    INSERT INTO "Secret" (id, "jobId", "artifactId", metric, origin, place, name, "keyVersion", ciphertext, "updatedAt")
    SELECT DISTINCT ON ("artifactId", metric, origin, place, name)
      gen_random_uuid(), ${job.id}::uuid, "artifactId", metric, origin, place, name, "keyVersion", ciphertext, "updatedAt"
    FROM "Secret"
    WHERE "versionId" IN (${job.derivation === 'RESCORE' ? null : job.agentVersionId}::uuid, ${job.profileVersionId}::uuid)
      OR ("jobId" = ${sourceId}::uuid AND "artifactId" = ${job.agentId}::uuid)
    ORDER BY "artifactId", metric, origin, place, name, "jobId" NULLS LAST`)
  await copyProviderSecrets(store, job, sourceId, given)
}

/** `rows` are the job's. Throws a `ForgeError` if a secret does not open. */
export async function openJobSecrets(store: SecretStore, job: EvaluationJob, rows: SealedSecret[]) {
  const pins = Object.entries(parsePins(job).providers ?? {})
  const providers = await Promise.all(
    pins.map(async ([id, pin]) => [id, await openJobProviderSecrets(store, job.id, pin)] as const),
  )
  const opened = (isAgents: boolean) =>
    rows
      .filter(({ artifactId }) => (artifactId === job.agentId) === isAgents)
      .map((row) => decryptSecret(store.cipher, row))
  return { agent: opened(true), profile: opened(false), providers: new Map(providers) }
}
