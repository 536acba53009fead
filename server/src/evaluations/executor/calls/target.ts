import { OutageDetector } from './outage-detector.ts'
import { RateLimitDetector } from './rate-limit-detector.ts'
import { Throttle } from './throttle.ts'

/** What a job has learnt of one origin that it calls. */
export class Target {
  readonly origin: string
  inFlight = 0
  readonly throttle = new Throttle()
  readonly outage: OutageDetector
  readonly refusals: RateLimitDetector

  constructor(origin: string, wasUp: boolean) {
    this.origin = origin
    this.outage = new OutageDetector(wasUp)
    this.refusals = new RateLimitDetector(this.outage)
  }
}
