// What a job reads live, since all else is pinned: its copy of its secrets, and the targets that it may call.
import { ForgeError } from '@broks-forge/sdk/errors'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadAllowedTargets } from '../../access/targets/targets.ts'
import type { AllowedTarget } from '../../platform/network/address-rules.ts'
import type { Services } from '../../platform/context.ts'
import { refuseBlockedTarget } from '../../platform/network/address-guard.ts'
import { fillSecrets, toRedactorEntries } from '../../platform/secrets/inline-secrets.ts'
import { createRedactor, type Redact } from '../../platform/secrets/redact.ts'
import { providerAllowedTargets } from '../../providers/pin.ts'
import { providerSecretValues, type ProviderSecrets } from '../../providers/secrets.ts'
import { selectEndpointHeaders, type Endpoint } from '../../versions/secrets.ts'
import { loadJobSecrets } from '../start/job-secrets.ts'
import { listJobEndpoints, parsePins, type Pins } from '../jobs/pins.ts'
import { loadCallingArtifacts, formatDeletedReason } from '../jobs/deleted-artifacts.ts'

/** A scorer may have the agent's URL, and values of its own. */
const endpointKey = (endpoint: Endpoint) =>
  `${'type' in endpoint ? 'scorer' : 'agent'} ${endpoint.url} ${endpoint.headerNames}`

const listOrigins = (targets: AllowedTarget[]) => targets.flatMap((target) => ('origin' in target ? target.origin : []))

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
    const [approved, isDeleted, callers, secrets] = await Promise.all([
      loadAllowedTargets(services, job.organizationId),
      services.db.project.count({ where: { id: job.projectId, deletedAt: { not: null } } }),
      loadCallingArtifacts(services.db, job),
      loadJobSecrets(services, job),
    ])
    if (isDeleted) throw new ForgeError('NOT_FOUND', 'The project was deleted.')
    const deleted = callers.find(({ deletedAt }) => deletedAt)
    if (deleted) throw new ForgeError('NOT_FOUND', formatDeletedReason(deleted))
    const allowed = [...approved, ...providers.flatMap(([, pin]) => providerAllowedTargets(pin))]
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
