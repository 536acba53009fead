// What a job reads live, since all else is pinned: its secrets and the targets that it may call.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { allowedTargets } from '../../access/targets.ts'
import type { AllowedTarget } from '../../platform/address-rules.ts'
import type { Services } from '../../platform/context.ts'
import { ForgeError } from '../../platform/errors.ts'
import { refuseBlockedTarget } from '../../platform/guard.ts'
import { createRedactor, type Redact } from '../../platform/redact.ts'
import { allowedFor } from '../../providers/pin.ts'
import { openSecrets, secretValues, type ProviderSecrets } from '../../providers/secrets.ts'
import { openHeaders, type Endpoint } from '../../versions/secret-headers.ts'
import { endpointsOf, pinsOf, strayKeysOf } from '../pins.ts'

type Address = Omit<Endpoint, 'artifactId'>
const keyOf = ({ url, headerNames }: Address) => `${url} ${headerNames}`

const originsIn = (targets: AllowedTarget[]) => targets.flatMap((target) => ('origin' in target ? target.origin : []))

export class Credentials {
  allowed: AllowedTarget[] = []
  redact: Redact = (text) => text
  #headers = new Map<string, Record<string, string>>()
  #providers = new Map<string, ProviderSecrets>()
  /** Replaced ones too, since a secret can still come back in the reply to an earlier call. */
  readonly #everySecret = new Map<string, readonly [string, string]>()

  /** Throws a `ForgeError` if the job can no longer run. */
  async refresh(services: Services, job: EvaluationJob) {
    const pins = pinsOf(job)
    const providers = Object.entries(pins.providers ?? {})
    const [approved, isDeleted, headers, secrets] = await Promise.all([
      allowedTargets(services, job.organizationId),
      services.db.project.count({ where: { id: job.projectId, deletedAt: { not: null } } }),
      Promise.all(
        endpointsOf(job).map(async (endpoint) => [keyOf(endpoint), await openHeaders(services, endpoint)] as const),
      ),
      Promise.all(providers.map(async ([id, pin]) => [id, await openSecrets(services, pin)] as const)),
    ])
    if (isDeleted) throw new ForgeError('NOT_FOUND', 'The project was deleted.')
    const allowed = [...approved, ...providers.flatMap(([, pin]) => allowedFor(pin))]
    const revoked = originsIn(this.allowed).filter((origin) => !originsIn(allowed).includes(origin))
    this.allowed = allowed
    // The guard checks new connections, and the job may have some open.
    for (const { url } of [...endpointsOf(job), ...providers.map(([, pin]) => pin)])
      if (revoked.includes(new URL(url).origin)) await refuseBlockedTarget(url, allowed, services.config.proxy)
    this.#headers = new Map(headers)
    this.#providers = new Map(secrets)
    const values = [
      ...headers.flatMap(([, named]) => Object.entries(named)),
      ...secrets.flatMap(([, held]) => secretValues(held)),
      ...strayKeysOf(pins),
    ]
    for (const secret of values) this.#everySecret.set(String(secret), secret)
    this.redact = createRedactor(this.#everySecret.values())
  }

  headersFor(address: Address) {
    return address.headerNames.length === 0 ? undefined : this.#headers.get(keyOf(address))
  }

  ofProvider(id: string) {
    return this.#providers.get(id) as ProviderSecrets
  }
}
