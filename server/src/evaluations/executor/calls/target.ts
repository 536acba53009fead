import { OutageDetector } from './outage-detector.ts'
import { RateLimitDetector } from './rate-limit-detector.ts'
import { Throttle } from './throttle.ts'

/** What a job has learnt of one origin that it calls. */
export class Target {
  readonly origin: string
  inFlight = 0
  /** By then a rate limit has back all that the job's accepted calls took of it. */
  refilledAt = 0
  readonly #refillMs: number
  readonly throttle = new Throttle()
  readonly outage: OutageDetector
  readonly refusals: RateLimitDetector

  constructor(origin: string, wasUp: boolean, refillMs: number) {
    this.#refillMs = refillMs
    this.origin = origin
    this.outage = new OutageDetector(wasUp)
    this.refusals = new RateLimitDetector(this.outage)
  }

  succeeded(call: number) {
    this.outage.succeeded(call)
    this.refilledAt = performance.now() + this.#refillMs
  }
}
