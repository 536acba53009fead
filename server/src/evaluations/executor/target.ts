import { Outage } from './outage.ts'
import { Refusals } from './refusals.ts'
import { Throttle } from './throttle.ts'

/** What a job has learnt of one origin that it calls. */
export class Target {
  readonly origin: string
  readonly throttle = new Throttle()
  readonly outage: Outage
  readonly refusals: Refusals

  constructor(origin: string, wasUp: boolean) {
    this.origin = origin
    this.outage = new Outage(wasUp)
    this.refusals = new Refusals(this.outage)
  }
}
