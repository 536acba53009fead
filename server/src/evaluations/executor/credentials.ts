// What a job reads live, since all else is pinned: its copy of its secrets, and the targets that it may call.
import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma, type Artifact, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { approvedOriginsSql, listAllowedTargets } from '../../access/targets/targets.ts'
import type { AllowedTarget } from '../../platform/network/address-rules.ts'
import type { Services } from '../../platform/context.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { refuseBlockedTarget } from '../../platform/network/address-guard.ts'
import { fillSecrets, toRedactorEntries } from '../../platform/secrets/inline-secrets.ts'
import { createRedactor, type Redact } from '../../platform/secrets/redact.ts'
import { providerAllowedTargets } from '../../providers/pin.ts'
import { providerSecretValues, type ProviderSecrets } from '../../providers/secrets.ts'
import { selectEndpointHeaders, type Endpoint, type SealedSecret } from '../../versions/secrets.ts'
import { openJobSecrets } from '../start/job-secrets.ts'
import { listJobEndpoints, parsePins, type Pins } from '../jobs/pins.ts'
import { formatDeletedReason, listCallingArtifactIds } from '../jobs/deleted-artifacts.ts'

/** A scorer may have the agent's URL, and values of its own. */
const endpointKey = (endpoint: Endpoint) =>
  `${'type' in endpoint ? 'scorer' : 'agent'} ${endpoint.url} ${endpoint.headerNames}`

const listOrigins = (targets: AllowedTarget[]) => targets.flatMap((target) => ('origin' in target ? target.origin : []))

interface LiveState {
  origins: string[]
  isDeleted: boolean
  deletedCaller: Pick<Artifact, 'kind' | 'name'> | null
  sealed: SealedSecret[]
}

async function loadLiveState(db: Db, job: EvaluationJob) {
  const [state] = await db.$queryRaw<[LiveState]>(prepared`
    SELECT ${approvedOriginsSql(job.organizationId)} AS origins,
      EXISTS (SELECT FROM "Project" WHERE id = ${job.projectId}::uuid AND "deletedAt" IS NOT NULL) AS "isDeleted",
      (SELECT json_build_object('kind', kind, 'name', name) FROM "Artifact"
        WHERE id IN (${Prisma.join(listCallingArtifactIds(job))}) AND "deletedAt" IS NOT NULL LIMIT 1) AS "deletedCaller",
      (SELECT coalesce(json_agg(s), '[]') FROM "Secret" s WHERE "jobId" = ${job.id}::uuid) AS sealed`)
  return state
}

export class Credentials {
  allowed: AllowedTarget[] = []
  redact: Redact = (text) => text
  #settings: Pick<Pins, 'agent' | 'profile'> | undefined
  #headers = new Map<string, Record<string, string>>()
  #providers = new Map<string, ProviderSecrets>()
  /** Replaced ones too, since a secret can still come back in the reply to an earlier call. */
  readonly #everySecret = new Map<string, readonly [string, string]>()

  /** Throws a `ForgeError` if the job can no longer run. */
  async refresh(services: Services, job: EvaluationJob) {
    const pins = parsePins(job)
    const providers = Object.entries(pins.providers ?? {})
    const { origins, isDeleted, deletedCaller, sealed } = await loadLiveState(services.db, job)
    const secrets = await openJobSecrets(services, job, sealed)
    if (isDeleted) throw new ForgeError('NOT_FOUND', 'The project was deleted.')
    if (deletedCaller) throw new ForgeError('NOT_FOUND', formatDeletedReason(deletedCaller))
    const allowed = [
      ...listAllowedTargets(services, origins),
      ...providers.flatMap(([, pin]) => providerAllowedTargets(pin)),
    ]
    const revoked = listOrigins(this.allowed).filter((origin) => !listOrigins(allowed).includes(origin))
    this.allowed = allowed
    // The guard checks new connections, and the job may have some open.
    for (const { url } of [...listJobEndpoints(job), ...providers.map(([, pin]) => pin)])
      if (revoked.includes(new URL(url).origin)) await refuseBlockedTarget(url, allowed, services.config.proxy)
    // Only a resume changes a key in the settings, and that makes a new `ActiveJob`.
    const { agent, profile } = (this.#settings ??= {
      agent: fillSecrets(pins.agent, secrets.agent),
      profile: fillSecrets(pins.profile, secrets.profile),
    })
    const scorers = profile.metrics.filter((metric) => metric.type === 'CUSTOM')
    this.#headers = new Map([
      [endpointKey(agent), selectEndpointHeaders(secrets.agent, agent)],
      ...scorers.map((scorer) => [endpointKey(scorer), selectEndpointHeaders(secrets.profile, scorer)] as const),
    ])
    this.#providers = secrets.providers
    const values = [
      ...toRedactorEntries([...secrets.agent, ...secrets.profile]),
      ...[...secrets.providers.values()].flatMap(providerSecretValues),
    ]
    for (const secret of values) this.#everySecret.set(String(secret), secret)
    this.redact = createRedactor(this.#everySecret.values())
  }

  /** The pinned settings with their keys filled in. They stay masked in a job that could not start. */
  getSettings(job: EvaluationJob) {
    return this.#settings ?? parsePins(job)
  }

  /** Takes the agent or a scorer of `getSettings`. */
  getHeaders(endpoint: Endpoint) {
    return endpoint.headerNames.length === 0 ? undefined : this.#headers.get(endpointKey(endpoint))
  }

  getProviderSecrets(id: string) {
    return this.#providers.get(id) as ProviderSecrets
  }
}
