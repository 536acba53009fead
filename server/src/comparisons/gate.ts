// A job's gate, judged from its own row.
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { rulesOf, type GateRules } from '../evaluations/job-schema.ts'
import { storedSummary, type Summary } from '../evaluations/summary.ts'
import { verdictOf, type Check } from './checks.ts'
import { findingsOf, type Findings } from './findings.ts'
import { ceilingChecks, floorCheck, mustPassCheck } from './floors.ts'

export type GatedJob = Pick<EvaluationJob, 'status' | 'stopReason' | 'stoppedAfter' | 'gate' | 'summary'>

/** Against the gate's baseline. Null if there is none, or until the job is complete. */
export function gateFindings(job: GatedJob) {
  const paired = storedSummary(job)?.paired
  return paired ? findingsOf(paired, { unfinished: null, stoppedEarly: job.stoppedAfter !== null }, rulesOf(job)) : null
}

function whyNotComplete({ status, stopReason }: GatedJob) {
  if (status === 'CANCELLED') return 'The job was cancelled.'
  return status === 'FAILED' ? (stopReason ?? 'The job failed.') : 'The job has not finished.'
}

function missingBaseline(rules: GateRules): Check[] {
  const name = 'Baseline'
  const needing = (['maxRegressed', 'latencyTolerance', 'costTolerance', 'tokensTolerance'] as const).find(
    (rule) => rules[rule] !== undefined,
  )
  if (rules.baseline === undefined && !needing) return []
  if (rules.allowMissingBaseline) return [{ name, outcome: 'PASS', reason: 'There is no baseline, which is allowed.' }]
  const cause =
    rules.baseline === undefined
      ? `gate.${needing} needs a baseline. Name one with --baseline`
      : 'There is no baseline: no earlier job ran the active versions with these metrics and items. ' +
        'If this job is good, `forge promote` with its id makes it the baseline. Otherwise run the active versions first'
  return [{ name, outcome: 'UNDECIDED', reason: `${cause}, or let the floor decide with --allow-missing-baseline.` }]
}

function ownChecks(summary: Summary, rules: GateRules): Check[] {
  const { minPassRate, metricFloors = [], baseline, allowMissingBaseline, mustPass } = rules
  const isCompared = summary.paired !== undefined || (baseline !== undefined && !allowMissingBaseline)
  const wantsAll = !isCompared && metricFloors.length === 0
  return [
    ...(minPassRate !== undefined || wantsAll ? [floorCheck(summary, minPassRate)] : []),
    ...metricFloors.flatMap(({ metric, minPassRate: floor }) =>
      summary.metrics.filter(({ label }) => label === metric).map((counts) => floorCheck(counts, floor, metric)),
    ),
    ...(summary.mustPass && mustPass ? [mustPassCheck(summary.mustPass, mustPass)] : []),
    ...ceilingChecks(summary, rules),
  ]
}

export function judgeGate(job: GatedJob, findings: Findings | null = gateFindings(job)) {
  const [summary, rules] = [storedSummary(job), rulesOf(job)]
  if (job.status !== 'COMPLETED' || !summary)
    return verdictOf([{ name: 'Job', outcome: 'UNDECIDED', reason: whyNotComplete(job) }])
  if (!findings) return verdictOf([...ownChecks(summary, rules), ...missingBaseline(rules)])
  // A part of the items says nothing sure of a floor on them all.
  return verdictOf([...findings.checks, ...(job.stoppedAfter === null ? ownChecks(summary, rules) : [])])
}
