// A job's gate, judged from its own row.
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { rulesOf } from '../evaluations/stored-gate.ts'
import { storedSummary, type Summary } from '../evaluations/summary.ts'
import type { Erasable } from '../platform/erased.ts'
import { verdictOf, type Check } from './checks.ts'
import { findingsOf, type Findings } from './findings.ts'
import { ceilingChecks, floorCheck, mustPassCheck } from './floors.ts'
import { ambiguousLists, ungradedByJudges } from './notes.ts'

export type GatedJob = Pick<EvaluationJob, 'status' | 'stopReason' | 'stoppedAfter' | 'gate' | 'summary'> &
  Partial<Erasable>

const STANDINGS = { PASS: 'met', FAIL: 'not met', UNDECIDED: 'undecided' }

/** Even a difference would give the baseline's figure away, beside the job's own. */
function withoutFigures(findings: Findings): Findings {
  const headline = `Against its baseline, the verdict is ${findings.verdict}.`
  const checks = findings.checks.map(({ name, outcome, reason }) => ({
    name,
    outcome,
    reason: reason === findings.headline ? headline : `${name}: ${STANDINGS[outcome]}.`,
  }))
  return { ...findings, headline, checks }
}

/** Only a baseline that was named by its id can be another agent's, and that agent may be private to someone else. */
export const mayHideBaseline = (job: GatedJob) =>
  rulesOf(job).baseline?.startsWith('evaluation:') === true && storedSummary(job)?.paired?.ofOneAgent !== true

/**
 * Against the gate's baseline. Null if there is none, or until the job is complete. Its sentences hold no figure of a
 * baseline that may be hidden, unless the reader is known to see it.
 */
export function gateFindings(job: GatedJob, { seesBaseline = false } = {}) {
  const paired = storedSummary(job)?.paired
  if (!paired) return null
  const rules = rulesOf(job)
  const isImported = rules.baseline?.startsWith('baseline:') === true
  const hasFloor = rules.minPassRate !== undefined || Boolean(rules.metricFloors?.length)
  const standing = {
    unfinished: null,
    stoppedEarly: job.stoppedAfter !== null,
    isImported,
    hasFloor,
    hasLostTexts: Boolean(job.erasedAt ?? job.expiredAt),
  }
  const findings = findingsOf(paired, standing, rules)
  return seesBaseline || !mayHideBaseline(job) ? findings : withoutFigures(findings)
}

function whyNotComplete({ status, stopReason }: GatedJob) {
  if (status === 'CANCELLED') return 'The job was cancelled.'
  return status === 'FAILED' ? (stopReason ?? 'The job failed.') : 'The job has not finished.'
}

const RULES_NEEDING_BASELINE = ['maxRegressed', 'latencyTolerance', 'costTolerance', 'tokensTolerance'] as const

const wantsBaseline = (rules: GateRules) =>
  rules.baseline !== undefined || RULES_NEEDING_BASELINE.some((rule) => rules[rule] !== undefined)

function missingBaseline(rules: GateRules): Check[] {
  const name = 'Baseline'
  // A baseline file that is missing leaves only this rule behind, and the reports must still say so.
  if (rules.allowMissingBaseline) return [{ name, outcome: 'PASS', reason: 'There is no baseline, which is allowed.' }]
  if (!wantsBaseline(rules)) return []
  const needing = RULES_NEEDING_BASELINE.find((rule) => rules[rule] !== undefined)
  const [fact, advice] =
    rules.baseline === undefined
      ? [`The gate's ${needing} needs a baseline.`, 'Name one']
      : [
          'There is no baseline: no earlier job ran the active versions with these metrics and items, and errored in under a fifth of its calls.',
          'If this job is good, promoting it (`forge promote`) makes it the baseline. Otherwise run the active versions first, re-score their job if a metric changed (`forge rescore`)',
        ]
  const reason = `${fact} ${advice}, or let the floor decide (--allow-missing-baseline).`
  return [{ name, outcome: 'UNDECIDED', reason, fact }]
}

function ownChecks(summary: Summary, rules: GateRules): Check[] {
  const { minPassRate, metricFloors = [], allowMissingBaseline, mustPass } = rules
  const isCompared = summary.paired !== undefined || (wantsBaseline(rules) && !allowMissingBaseline)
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
  const ambiguous = ambiguousLists(summary)
  if (ambiguous.length > 0) return verdictOf(ambiguous)
  const { checks } = verdictOf(
    findings
      ? // A part of the items says nothing sure of a floor on them all.
        [...findings.checks, ...(job.stoppedAfter === null ? ownChecks(summary, rules) : [])]
      : [...ownChecks(summary, rules), ...missingBaseline(rules)],
  )
  // The first reason is the one that every surface leads with.
  const outage = ungradedByJudges(summary)
  return verdictOf(
    checks.map((check, index) => (index === 0 && outage ? { ...check, reason: `${check.reason} ${outage}` } : check)),
  )
}
