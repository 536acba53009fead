// A job's state, defined once, and what follows from it.
import { count, percent, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { Check } from '../comparisons/checks.ts'
import { floorCheck } from '../comparisons/floors.ts'
import { gateFindings, judgeGate, type GatedJob } from '../comparisons/gate.ts'
import { describeDrop, dropOf, isByYardstick } from '../evaluations/drops/drop.ts'
import { isOfKnownFailures } from '../evaluations/known-failures.ts'
import { passRate, scoredOf, totalOf, type Counts } from '../evaluations/rates.ts'
import { stoppedForOutage } from '../evaluations/job-state.ts'
import { rulesOf } from '../evaluations/stored-gate.ts'
import { storedSummary } from '../evaluations/summary.ts'
import type { Assessment } from './vocabulary.ts'

export type JudgedJob = GatedJob & Counts & Pick<EvaluationJob, 'stopCause'>

/** For a job that states no floor and has no baseline. */
export const USUAL_FLOOR = 0.5

export const STANCES = {
  SUPPORTS: "The job's gate passed, its answers did not drop, and its state is not FAILED.",
  CONTRADICTS: "The job's state is FAILED.",
  INCONCLUSIVE: 'Neither.',
}

type Stance = keyof typeof STANCES

export interface JobAssessment extends Assessment {
  stance: Stance
  /** Its state is FAILED, its answers dropped, or a call errored. */
  isTroubled: boolean
}

const errorsOf = (job: Counts) => `${count(job.errored)} of ${plural(totalOf(job), 'call')} errored.`

export const reasonOf = ({ fact, reason }: Check) => fact ?? reason

function whyFailed(job: JudgedJob, findings: ReturnType<typeof gateFindings>) {
  if (findings?.verdict === 'REGRESSED') return findings.headline
  const { minPassRate, metricFloors = [] } = rulesOf(job)
  const floors = [
    ...(minPassRate === undefined ? [] : [floorCheck(job, minPassRate)]),
    ...metricFloors.flatMap(({ metric, minPassRate: floor }) =>
      (storedSummary(job)?.metrics ?? [])
        .filter(({ label }) => label === metric)
        .map((counts) => floorCheck(counts, floor, metric)),
    ),
  ]
  if (floors.length > 0 || findings) return floors.find(({ outcome }) => outcome === 'FAIL')?.reason
  if (floorCheck(job, USUAL_FLOOR).outcome !== 'FAIL') return undefined
  return `The pass rate is ${percent(passRate(job) ?? 0)} (${count(job.passed)} of ${count(scoredOf(job))}), which is under half.`
}

export function assessJob(job: JudgedJob): JobAssessment {
  const failed = (reason: string) => ({ state: 'FAILED', reason, stance: 'CONTRADICTS', isTroubled: true }) as const
  const hasErrors = job.errored > 0
  if (job.status === 'FAILED') return failed(job.stopReason ?? 'The job failed.')
  if (job.status !== 'COMPLETED')
    return { state: 'UNKNOWN', reason: judgeGate(job).reasons.join(' '), stance: 'INCONCLUSIVE', isTroubled: hasErrors }

  if (hasErrors && job.errored * 5 >= totalOf(job)) return failed(errorsOf(job))
  if (isOfKnownFailures(job)) {
    const reason = `${count(job.passed)} of ${plural(totalOf(job), 'run')} of known failures ${job.passed === 1 ? 'is' : 'are'} fixed.`
    const state = job.passed === totalOf(job) ? 'HEALTHY' : 'ATTENTION'
    return { state, reason, stance: 'INCONCLUSIVE', isTroubled: hasErrors }
  }

  const [findings, drop] = [gateFindings(job), dropOf(job)]
  const failure = whyFailed(job, findings)
  if (failure !== undefined) return failed(drop ? `${failure} ${describeDrop(drop)}` : failure)
  if (drop) {
    // A job that did not regress against its gate's baseline meets the team's own standard, so its drop is not a failure.
    const isGrave = drop.isOverall && drop.wasLive && !isByYardstick(drop) && !drop.isUnchecked && !findings
    const reason = describeDrop(drop)
    return isGrave ? failed(reason) : { state: 'ATTENTION', reason, stance: 'INCONCLUSIVE', isTroubled: true }
  }
  const { outcome, checks } = judgeGate(job, findings)
  const [reason = ''] = checks.map(reasonOf)
  if (outcome !== 'PASS') return { state: 'ATTENTION', reason, stance: 'INCONCLUSIVE', isTroubled: hasErrors }
  const blemishes = [
    job.errored > 0 && errorsOf(job),
    job.unscored > 0 && `${plural(job.unscored, 'run')} could not be scored.`,
  ].filter(Boolean)
  if (blemishes.length === 0) return { state: 'HEALTHY', reason, stance: 'SUPPORTS', isTroubled: hasErrors }
  return {
    state: 'ATTENTION',
    reason: `Its gate passed, but ${blemishes.join(' ')}`,
    stance: 'SUPPORTS',
    isTroubled: hasErrors,
  }
}

/** As `assessJob` has it, without judging the gate where a call errored. */
export const isTroubled = (job: JudgedJob) => job.errored > 0 || assessJob(job).isTroubled

export interface Cause {
  /** Equal for two jobs that went wrong in the same way. */
  key: string
  words: string
}

const spelled = (name: string) => name.toLowerCase().replaceAll('_', ' ').replace('http', 'HTTP')

/** The commonest way in which a job went wrong, as far as its summary tells. Null if nothing did. */
export function causeOf(job: JudgedJob): Cause | null {
  const summary = storedSummary(job)
  if (stoppedForOutage(job)) return { key: 'OUTAGE', words: 'stopped: calls went unanswered' }
  if (job.stopCause && job.stopCause !== 'CALLS_FAILED')
    return { key: job.stopCause, words: `stopped: ${spelled(job.stopCause)}` }
  const [error] = summary?.errors ?? []
  const [metric] = (summary?.metrics ?? []).filter(({ failed }) => failed > 0).sort((a, b) => b.failed - a.failed)
  // Wrong answers that did not fail the job are not why it is troubled.
  const isByAnswers = () =>
    metric &&
    job.errored * 5 < totalOf(job) &&
    (dropOf(job) || (job.failed > job.errored && assessJob(job).state === 'FAILED'))
  if (error && !isByAnswers()) return { key: error.errorClass, words: `calls failed: ${spelled(error.errorClass)}` }
  return metric ? { key: metric.type, words: `answers failed the metric “${metric.label}”` } : null
}
