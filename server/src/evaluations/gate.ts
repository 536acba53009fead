import type { JobStatus } from '../../generated/prisma/client.ts'
import { count, percent, plural } from '../platform/text.ts'
import type { GateRules } from './job-schema.ts'
import { passRate, scoredOf, totalOf, type Counts } from './rates.ts'

export interface GateVerdict {
  outcome: 'PASS' | 'FAIL' | 'UNDECIDED'
  reasons: string[]
}

const decided = (outcome: GateVerdict['outcome'], reason: string): GateVerdict => ({ outcome, reasons: [reason] })

/** A floor is judged on the observed rate, and only where the unscored runs could not tip it. */
export function judgeGate(job: Counts & { status: JobStatus; stopReason: string | null }, { minPassRate }: GateRules) {
  if (job.status === 'CANCELLED') return decided('UNDECIDED', 'The job was cancelled.')
  if (job.status === 'FAILED') return decided('UNDECIDED', job.stopReason ?? 'The job failed.')
  if (job.status !== 'COMPLETED') return decided('UNDECIDED', 'The job has not finished.')

  const floor = minPassRate ?? 1
  const total = totalOf(job)
  const rate = passRate(job)
  const atWorst = job.passed / total
  const atBest = (job.passed + job.unscored) / total
  if (rate === null || (atWorst < floor && atBest >= floor)) {
    const share = `${count(scoredOf(job))} of ${count(total)} scored`
    return decided('UNDECIDED', `${share}. The ${plural(job.unscored, 'unscored run')} could tip the result.`)
  }
  if (minPassRate === undefined) {
    if (atWorst === 1) return decided('PASS', 'Every run passed.')
    const shortfall = `${count(job.failed + job.errored)} of ${plural(total, 'run')} did not pass`
    return decided('FAIL', `${shortfall}. With no floor (gate.minPassRate), every one must.`)
  }
  const measured = `The pass rate is ${percent(rate)} (${count(job.passed)} of ${count(scoredOf(job))})`
  const named = `the floor of ${Number((floor * 100).toFixed(6))}%`
  return atWorst >= floor
    ? decided('PASS', `${measured}, which meets ${named}.`)
    : decided('FAIL', `${measured}, under ${named}.`)
}
