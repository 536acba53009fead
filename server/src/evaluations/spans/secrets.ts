import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { pinsOf } from '../pins.ts'
import type { Services } from '../../platform/context.ts'
import { redactable } from '../../platform/inline-secrets.ts'
import { createRedactor } from '../../platform/redact.ts'
import { everySecretValue } from '../../providers/secrets.ts'
import { openSecret, storedSecrets } from '../../versions/secrets.ts'
import type { Secrets } from '../../traces/span-row.ts'

/** What a job's spans must not show. An agent knows the secrets of its active and newest versions too, so those count. */
export async function secretsOf(services: Services, job: EvaluationJob): Promise<Secrets> {
  const { db, cipher } = services
  const { activeVersionId } = await db.artifact.findUniqueOrThrow({ where: { id: job.agentId } })
  const [own, ofVersions, keys] = await Promise.all([
    db.secret.findMany({ where: { jobId: job.id } }),
    storedSecrets(services, job.agentId, [job.agentVersionId, activeVersionId ?? []].flat()),
    Promise.all(Object.values(pinsOf(job).providers ?? {}).map((pin) => everySecretValue(services, job.id, pin))),
  ])
  const rows = [...own, ...ofVersions]
  const values = redactable(rows.filter(cipher.canOpen).map((row) => openSecret(cipher, row)))
  return {
    redact: createRedactor([...values, ...keys.flat()]),
    headerNames: rows.filter(({ place }) => place === 'header').map(({ name }) => name),
  }
}
