// A job's state, defined once, and what follows from it.
import { formatCount, formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { GateCheckResult } from '../../comparisons/gate/checks.ts'
import { floorCheck, partialFloorChecks } from '../../comparisons/gate/floors.ts'
import { computeGateFindings, judgeGate, type GatedJob } from '../../comparisons/gate/gate.ts'
import { describeDrop, findStoredDrop, involvesDatasetOrProfile } from '../../evaluations/drops/drop.ts'
import { isOfKnownFailures } from '../../evaluations/summaries/known-failures.ts'
import { passRate, countScoredRuns, countFinishedRuns, type OutcomeCounts } from '../../evaluations/summaries/rates.ts'
import { stoppedForOutage } from '../../evaluations/jobs/end-job.ts'
import { parseGateRules } from '../../evaluations/jobs/stored-gate.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import type { Assessment } from '../vocabulary.ts'
import { decidesState, isPart } from '../../evaluations/jobs/part.ts'

export type AssessableJob = GatedJob &
  OutcomeCounts &
  Pick<EvaluationJob, 'stopCause'> &
  Partial<Pick<EvaluationJob, 'topsUpId'>>

/** For a job that states no floor and has no baseline. */
export const DEFAULT_MIN_PASS_RATE = 0.5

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

const formatErrorCount = (job: OutcomeCounts) =>
  `${formatCount(job.errored)} of ${pluralize(countFinishedRuns(job), 'call')} errored.`

export const checkReason = ({ fact, reason }: GateCheckResult) => fact ?? reason

function findFailureReason(job: AssessableJob, findings: ReturnType<typeof computeGateFindings>) {
  if (findings?.verdict === 'REGRESSED') return findings.headline
  const rules = parseGateRules(job)
  const floors = [
    ...(rules.minPassRate === undefined ? [] : [floorCheck(job, rules.minPassRate)]),
    ...partialFloorChecks(parseSummary(job), rules),
  ]
  if (floors.length > 0 || findings) return floors.find(({ outcome }) => outcome === 'FAIL')?.reason
  if (floorCheck(job, DEFAULT_MIN_PASS_RATE).outcome !== 'FAIL') return undefined
  return `The pass rate is ${formatPercent(passRate(job) ?? 0)} (${formatCount(job.passed)} of ${formatCount(countScoredRuns(job))}), which is under half.`
}

function assessResults(job: AssessableJob): JobAssessment {
  const failed = (reason: string) => ({ state: 'FAILED', reason, stance: 'CONTRADICTS', isTroubled: true }) as const
  const hasErrors = job.errored > 0
  if (job.status === 'FAILED') return failed(job.stopReason ?? 'The job failed.')
  if (job.status !== 'COMPLETED')
    return { state: 'UNKNOWN', reason: judgeGate(job).reasons.join(' '), stance: 'INCONCLUSIVE', isTroubled: hasErrors }

  if (hasErrors && job.errored * 5 >= countFinishedRuns(job)) return failed(formatErrorCount(job))
  if (isOfKnownFailures(job)) {
    const reason = `${formatCount(job.passed)} of ${pluralize(countFinishedRuns(job), 'run')} of known failures ${job.passed === 1 ? 'is' : 'are'} fixed.`
    const state = job.passed === countFinishedRuns(job) ? 'HEALTHY' : 'ATTENTION'
    return { state, reason, stance: 'INCONCLUSIVE', isTroubled: hasErrors }
  }

  const [findings, drop] = [computeGateFindings(job), findStoredDrop(job)]
  const failure = findFailureReason(job, findings)
  if (failure !== undefined) return failed(drop ? `${failure} ${describeDrop(drop)}` : failure)
  if (drop) {
    // A job that did not regress against its gate's baseline meets the team's own standard, so its drop is not a failure.
    const isGrave = drop.isOverall && drop.wasLive && !involvesDatasetOrProfile(drop) && !drop.isUnchecked && !findings
    const reason = describeDrop(drop)
    return isGrave ? failed(reason) : { state: 'ATTENTION', reason, stance: 'INCONCLUSIVE', isTroubled: true }
  }
  const { outcome, checks } = judgeGate(job, findings)
  const [reason = ''] = checks.map(checkReason)
  if (outcome !== 'PASS') return { state: 'ATTENTION', reason, stance: 'INCONCLUSIVE', isTroubled: hasErrors }
  const blemishes = [
    job.errored > 0 && formatErrorCount(job),
    job.unscored > 0 && `${pluralize(job.unscored, 'run')} could not be scored.`,
  ].filter(Boolean)
  if (blemishes.length === 0) return { state: 'HEALTHY', reason, stance: 'SUPPORTS', isTroubled: hasErrors }
  const blemished = `Its gate passed, but ${blemishes.join(' ')}`
  return { state: 'ATTENTION', reason: blemished, stance: 'SUPPORTS', isTroubled: hasErrors }
}

/** A part or a top-up has a state of its own, and is no evidence for or against what it ran. */
export function assessJob(job: AssessableJob): JobAssessment {
  const assessed = assessResults(job)
  if (decidesState(job)) return assessed
  const isUnearned = !isPart(job) && assessed.state === 'HEALTHY'
  return { ...assessed, stance: 'INCONCLUSIVE', ...(isUnearned && { state: 'UNKNOWN' }) }
}

/** As `assessJob` has it, without judging the gate where a call errored. */
export const isTroubled = (job: AssessableJob) => job.errored > 0 || assessJob(job).isTroubled

/** It failed its gate only because, with no floor and no baseline, every run must pass. Nothing else is wrong with it. */
export function needsFloor(job: AssessableJob) {
  const rules = parseGateRules(job)
  if (rules.minPassRate !== undefined || parseSummary(job)?.paired || isOfKnownFailures(job)) return false
  if (job.unscored > 0 || isTroubled(job) || judgeGate(job).outcome !== 'FAIL') return false
  return judgeGate({ ...job, gate: { ...rules, minPassRate: 0 } }).outcome === 'PASS'
}

export interface JobCause {
  /** Equal for two jobs that went wrong in the same way. */
  key: string
  words: string
}

const formatCode = (name: string) => name.toLowerCase().replaceAll('_', ' ').replace('http', 'HTTP')

/** The commonest way in which a job went wrong, as far as its summary tells. Null if nothing did. */
export function deriveJobCause(job: AssessableJob): JobCause | null {
  const summary = parseSummary(job)
  if (stoppedForOutage(job)) return { key: 'OUTAGE', words: 'stopped: calls went unanswered' }
  if (job.stopCause && job.stopCause !== 'CALLS_FAILED')
    return { key: job.stopCause, words: `stopped: ${formatCode(job.stopCause)}` }
  const [error] = summary?.errors ?? []
  const [metric] = (summary?.metrics ?? []).filter(({ failed }) => failed > 0).sort((a, b) => b.failed - a.failed)
  // Wrong answers that did not fail the job are not why it is troubled.
  const isByAnswers = () =>
    metric &&
    job.errored * 5 < countFinishedRuns(job) &&
    (findStoredDrop(job) || (job.failed > job.errored && assessJob(job).state === 'FAILED'))
  if (error && !isByAnswers()) return { key: error.errorClass, words: `calls failed: ${formatCode(error.errorClass)}` }
  return metric ? { key: metric.type, words: `answers failed the metric “${metric.label}”` } : null
}
