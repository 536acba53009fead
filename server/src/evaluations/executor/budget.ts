// Keeps a job within its `maxCostUsd`. The job has one lane, so this sees all of its calls.
import { formatDollars, formatList, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parseCostCoverage, describeCostCoverage, type CostCoverage } from '../summaries/cost-coverage.ts'
import type { JobStop } from '../jobs/end-job.ts'
import { nameBudgetOwner } from '../jobs/matrix-limits.ts'

/** So many runs start before the cost of one is known. */
const FIRST_RUNS = 4
const ROUNDING = 1e-12

export class Budget {
  readonly coverage: CostCoverage
  readonly #owner: string
  readonly #limitUsd: number
  /** By the rest of its matrix, which does not run meanwhile. */
  readonly #spentByOthersUsd: number
  /** Each resume tries more runs for a known cost, so that none is stuck for good. */
  readonly #runsToTry: number
  #spentUsd: number
  /** Of the runs that were answered here. */
  #runs = 0
  #runsUsd = 0
  #squares = 0
  /** Of the calls that were paid for here. */
  #callsUsd = 0
  #callSquares = 0
  #begun = 0
  /** The numbers of the runs under way, oldest first. */
  readonly #underWay = new Set<number>()

  constructor(
    job: Pick<EvaluationJob, 'spentUsd' | 'costCoverage' | 'resumes' | 'matrixId'>,
    limitUsd: number,
    spentByOthersUsd = 0,
  ) {
    this.#owner = nameBudgetOwner(job)
    this.#spentByOthersUsd = spentByOthersUsd
    this.#limitUsd = limitUsd
    this.#spentUsd = job.spentUsd.toNumber()
    this.#runsToTry = FIRST_RUNS * 2 ** Math.min(job.resumes, 20)
    this.coverage = parseCostCoverage(job) ?? { priced: [], unpriced: [] }
  }

  /** Takes in a call that may have been paid for. `target` names who was called. */
  pay(target: string, costUsd: number | null) {
    this.#spentUsd += costUsd ?? 0
    this.#callsUsd += costUsd ?? 0
    this.#callSquares += (costUsd ?? 0) ** 2
    const targets = costUsd === null ? this.coverage.unpriced : this.coverage.priced
    if (!targets.includes(target)) targets.push(target)
  }

  /** Takes in what the database has counted, which is more if another worker has held the lane meanwhile. */
  observe(spentUsd: number) {
    this.#spentUsd = Math.max(this.#spentUsd, spentUsd)
  }

  /** Gives the function that ends the run, with all that it cost, or with null if no call of its own was answered. */
  begin() {
    const number = this.#begun++
    this.#underWay.add(number)
    return (costUsd: number | null) => {
      this.#underWay.delete(number)
      if (costUsd === null) return
      this.#runs++
      this.#runsUsd += costUsd
      this.#squares += costUsd ** 2
    }
  }

  get #leftUsd() {
    return this.#limitUsd - this.#spentByOthersUsd - this.#spentUsd - ROUNDING
  }

  get #isUnpriced() {
    return this.coverage.priced.length === 0 && this.#spentUsd === 0
  }

  /** Whether another run may start beside those that are under way, for each of which the mean cost is reserved. */
  allows(running: number) {
    if (this.#isUnpriced && this.#runs + running >= this.#runsToTry) return false
    // Cheap calls tend to come back first. So the runs that count are those before the oldest that is still under way, and
    // the mean is weighted by cost, as the calls that are in flight at any moment are.
    const [oldest = this.#begun] = this.#underWay
    // The root keeps one run that hangs from holding the job back for good.
    const seen = Math.max(Math.min(oldest, this.#runs), Math.floor(Math.sqrt(this.#runs) / 2))
    const meanUsd = this.#runsUsd > 0 ? this.#squares / this.#runsUsd : 0
    return running < FIRST_RUNS + seen && running * meanUsd < this.#leftUsd
  }

  /** Whether a run may try again beside the calls in flight, for each of which the mean cost of a call is reserved. */
  allowsCall(inFlight: number) {
    return (this.#callsUsd > 0 ? (inFlight * this.#callSquares) / this.#callsUsd : 0) < this.#leftUsd
  }

  /** Why the job must stop, if it must. */
  get stop(): JobStop | undefined {
    const limit = `cost limit (\`maxCostUsd\`) of ${formatDollars(this.#limitUsd)}`
    if (this.#leftUsd <= 0)
      return {
        cause: 'COST_LIMIT',
        reason: `${this.#owner} reached its ${limit}. ${describeCostCoverage(this.coverage) ?? ''}`.trim(),
      }
    if (!this.#isUnpriced || this.#runs < this.#runsToTry) return undefined
    return {
      cause: 'COST_UNKNOWN',
      reason: `The ${limit} cannot be kept: in ${pluralize(this.#runs, 'run')}, no call to ${formatList(this.coverage.unpriced, 'or')} had a known cost. Have the agent report its cost, or its tokens and a model that has a price, or start a job with no "Most cost".`,
    }
  }
}
