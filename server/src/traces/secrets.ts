import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { pinsOf, strayKeysOf } from '../evaluations/pins.ts'
import type { Services } from '../platform/context.ts'
import { createRedactor } from '../platform/redact.ts'
import { keptSecrets, secretValues } from '../providers/secrets.ts'
import { purposeOf } from '../versions/secret-headers.ts'
import type { Secrets } from './span-row.ts'

/** What a job's spans must not show. An agent knows the headers of its other versions too, so all of them count. */
export async function secretsOf(services: Services, job: EvaluationJob): Promise<Secrets> {
  const { db, cipher } = services
  const { profileId, providers = {} } = pinsOf(job)
  const [headers, keys] = await Promise.all([
    db.secretHeader.findMany({ where: { artifactId: { in: profileId ? [job.agentId, profileId] : [job.agentId] } } }),
    Promise.all(Object.values(providers).map((pin) => keptSecrets(services, pin))),
  ])
  const values = headers
    .filter((row) => cipher.canOpen(row))
    .map((row) => [row.name, cipher.open(row, purposeOf(row))] as const)
  return {
    redact: createRedactor([...values, ...keys.flatMap(secretValues), ...strayKeysOf(pinsOf(job))]),
    headerNames: headers.map(({ name }) => name),
  }
}
