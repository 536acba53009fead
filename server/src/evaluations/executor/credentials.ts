// What a job reads live, since all else is pinned: its copy of its secrets, and the targets that it may call.
import { ForgeError } from '@broks-forge/sdk/errors'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { allowedTargets } from '../../access/targets.ts'
import type { AllowedTarget } from '../../platform/address-rules.ts'
import type { Services } from '../../platform/context.ts'
import { refuseBlockedTarget } from '../../platform/guard.ts'
import { fillSecrets, redactable } from '../../platform/inline-secrets.ts'
import { createRedactor, type Redact } from '../../platform/redact.ts'
import { allowedFor } from '../../providers/pin.ts'
import { secretValues, type ProviderSecrets } from '../../providers/secrets.ts'
import { headersFor, type Endpoint } from '../../versions/secrets.ts'
import { secretsOfJob } from '../job-secrets.ts'
import { endpointsOf, pinsOf, type Pins } from '../pins.ts'
import { callersOf, wasDeleted } from '../retired-artifacts.ts'

/** A scorer may have the agent's URL, and values of its own. */
const keyOf = (endpoint: Endpoint) =>
  `${'type' in endpoint ? 'scorer' : 'agent'} ${endpoint.url} ${endpoint.headerNames}`

const originsIn = (targets: AllowedTarget[]) => targets.flatMap((target) => ('origin' in target ? target.origin : []))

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
    const pins = pinsOf(job)
    const providers = Object.entries(pins.providers ?? {})
    const [approved, isDeleted, callers, secrets] = await Promise.all([
      allowedTargets(services, job.organizationId),
      services.db.project.count({ where: { id: job.projectId, deletedAt: { not: null } } }),
      callersOf(services.db, job),
      secretsOfJob(services, job),
    ])
    if (isDeleted) throw new ForgeError('NOT_FOUND', 'The project was deleted.')
    const deleted = callers.find(({ deletedAt }) => deletedAt)
    if (deleted) throw new ForgeError('NOT_FOUND', wasDeleted(deleted))
    const allowed = [...approved, ...providers.flatMap(([, pin]) => allowedFor(pin))]
    const revoked = originsIn(this.allowed).filter((origin) => !originsIn(allowed).includes(origin))
    this.allowed = allowed
    // The guard checks new connections, and the job may have some open.
    for (const { url } of [...endpointsOf(job), ...providers.map(([, pin]) => pin)])
      if (revoked.includes(new URL(url).origin)) await refuseBlockedTarget(url, allowed, services.config.proxy)
    // Only a resume changes a key in the settings, and that makes a new `ActiveJob`.
    const { agent, profile } = (this.#settings ??= {
      agent: fillSecrets(pins.agent, secrets.agent),
      profile: fillSecrets(pins.profile, secrets.profile),
    })
    const scorers = profile.metrics.filter((metric) => metric.type === 'CUSTOM')
    this.#headers = new Map([
      [keyOf(agent), headersFor(secrets.agent, agent)],
      ...scorers.map((scorer) => [keyOf(scorer), headersFor(secrets.profile, scorer)] as const),
    ])
    this.#providers = secrets.providers
    const values = [
      ...redactable([...secrets.agent, ...secrets.profile]),
      ...[...secrets.providers.values()].flatMap(secretValues),
    ]
    for (const secret of values) this.#everySecret.set(String(secret), secret)
    this.redact = createRedactor(this.#everySecret.values())
  }

  /** The pinned settings with their keys filled in. They stay masked in a job that could not start. */
  settingsOf(job: EvaluationJob) {
    return this.#settings ?? pinsOf(job)
  }

  /** Takes the agent or a scorer of `settingsOf`. */
  headersFor(endpoint: Endpoint) {
    return endpoint.headerNames.length === 0 ? undefined : this.#headers.get(keyOf(endpoint))
  }

  ofProvider(id: string) {
    return this.#providers.get(id) as ProviderSecrets
  }
}
