import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from '../jobs/pins.ts'
import type { Services } from '../../platform/context.ts'
import { toRedactorEntries } from '../../platform/secrets/inline-secrets.ts'
import { createRedactor } from '../../platform/secrets/redact.ts'
import { loadProviderSecretValues } from '../../providers/secrets.ts'
import { decryptSecret, loadCandidateSecrets } from '../../versions/secrets.ts'
import type { SpanSecrets } from '../../traces/span-row.ts'

/** What a job's spans must not show. An agent knows the secrets of its active and newest versions too, so those count. */
export async function loadSpanSecrets(services: Services, job: EvaluationJob): Promise<SpanSecrets> {
  const { db, cipher } = services
  const { activeVersionId } = await db.artifact.findUniqueOrThrow({ where: { id: job.agentId } })
  const [own, ofVersions, keys] = await Promise.all([
    db.secret.findMany({ where: { jobId: job.id } }),
    loadCandidateSecrets(services, job.agentId, [job.agentVersionId, activeVersionId ?? []].flat()),
    Promise.all(
      Object.values(parsePins(job).providers ?? {}).map((pin) => loadProviderSecretValues(services, job.id, pin)),
    ),
  ])
  const rows = [...own, ...ofVersions]
  const values = toRedactorEntries(rows.filter(cipher.canOpen).map((row) => decryptSecret(cipher, row)))
  return {
    redact: createRedactor([...values, ...keys.flat()]),
    headerNames: rows.filter(({ place }) => place === 'header').map(({ name }) => name),
  }
}
