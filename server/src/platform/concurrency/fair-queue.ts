// Limits how much work runs at once, in all and for each tenant. Work that waits holds no database connection.
import { ForgeError } from '@broks-forge/sdk/errors'

export interface QueueLimits {
  running: number
  runningPerTenant: number
  /** Without it, any amount of work may wait for any time. */
  refusal?: { message: string; waitingPerTenant?: number; afterMs?: number }
}

interface Tenant {
  running: number
  waiting: Set<() => void>
  /** Counts the queue's starts. Zero for a tenant that has had none. */
  lastStart: number
}

const RETRY_AFTER_SECONDS = 5

const abortedError = () => new ForgeError('UNAVAILABLE', 'The server is stopping. Try again in a moment.')

export class FairQueue {
  readonly #limits: QueueLimits
  readonly #tenants = new Map<string, Tenant>()
  #running = 0
  #starts = 0

  constructor(limits: QueueLimits) {
    this.#limits = limits
  }

  async run<T>(tenant: string, signal: AbortSignal | undefined, work: () => Promise<T>) {
    const release = await this.acquire(tenant, signal)
    try {
      return await work()
    } finally {
      release()
    }
  }

  /** Resolves when it is the caller's turn, with the function that ends it. `signal` only ends the wait. */
  async acquire(key: string, signal?: AbortSignal) {
    const tenant = this.#tenants.get(key) ?? { running: 0, waiting: new Set(), lastStart: 0 }
    this.#tenants.set(key, tenant)
    const forgetIfIdle = () => tenant.running + tenant.waiting.size === 0 && this.#tenants.delete(key)
    if (this.#hasRoomFor(tenant)) this.#start(tenant)
    else await this.#wait(tenant, signal, forgetIfIdle)
    let isReleased = false
    return () => {
      if (isReleased) return
      isReleased = true
      this.#running--
      tenant.running--
      forgetIfIdle()
      this.#startNext()
    }
  }

  #hasRoomFor({ running }: Tenant) {
    return this.#running < this.#limits.running && running < this.#limits.runningPerTenant
  }

  #start(tenant: Tenant) {
    this.#running++
    tenant.running++
    tenant.lastStart = ++this.#starts
  }

  #wait(tenant: Tenant, signal: AbortSignal | undefined, onGivingUp: () => void) {
    const { message = '', waitingPerTenant = Infinity, afterMs } = this.#limits.refusal ?? {}
    return new Promise<void>((resolve, reject) => {
      function leave(error?: ForgeError) {
        tenant.waiting.delete(admit)
        clearTimeout(timer)
        signal?.removeEventListener('abort', abort)
        if (!error) return resolve()
        onGivingUp()
        reject(error)
      }
      const admit = () => leave()
      const abort = () => leave(abortedError())
      const refuse = () => leave(new ForgeError('RATE_LIMITED', message, { retryAfterSeconds: RETRY_AFTER_SECONDS }))
      const timer = afterMs === undefined ? undefined : setTimeout(refuse, afterMs)
      if (signal?.aborted) return abort()
      if (tenant.waiting.size >= waitingPerTenant) return refuse()
      tenant.waiting.add(admit)
      signal?.addEventListener('abort', abort)
    })
  }

  /** The tenant whose last turn began longest ago goes first. */
  #startNext() {
    let next: Tenant | undefined
    for (const tenant of this.#tenants.values()) {
      if (tenant.waiting.size > 0 && this.#hasRoomFor(tenant) && tenant.lastStart < (next?.lastStart ?? Infinity))
        next = tenant
    }
    if (!next) return
    this.#start(next)
    const [admit] = next.waiting
    admit?.()
  }
}
