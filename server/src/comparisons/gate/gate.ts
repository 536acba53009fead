// A job's gate, judged from its own row.
import { humanizeName, labelKey } from '@broks-forge/sdk/field-labels'
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { hasPartialFloor, parseGateRules } from '../../evaluations/jobs/stored-gate.ts'
import { parseSummary, type Summary } from '../../evaluations/summaries/summary.ts'
import type { Erasable } from '../../platform/erased.ts'
import { computeFindings, type ComparisonFindings } from '../findings.ts'
import { combineChecks, type GateCheckResult } from './checks.ts'
import { ceilingChecks, floorCheck, mustPassCheck, partialFloorChecks } from './floors.ts'
import { checkAmbiguousLists, describeUngradedRuns } from './notes.ts'
import { isPart, type PartColumns } from '../../evaluations/jobs/part.ts'
import { describePartVerdict } from './part-notes.ts'
import { checkTopUp } from './top-up-check.ts'

export type GatedJob = Pick<EvaluationJob, 'status' | 'stopReason' | 'stoppedAfter' | 'gate' | 'summary'> &
  Partial<Erasable & PartColumns>

const OUTCOME_PHRASES = { PASS: 'met', FAIL: 'not met', UNDECIDED: 'undecided' }

/** Even a difference would give the baseline's figure away, beside the job's own. */
function hideBaselineFigures(findings: ComparisonFindings): ComparisonFindings {
  const headline = `Against its baseline, the verdict is ${humanizeName(findings.verdict).toLowerCase()}.`
  const checks = findings.checks.map(({ name, outcome, reason }) => ({
    name,
    outcome,
    reason: reason === findings.headline ? headline : `${name}: ${OUTCOME_PHRASES[outcome]}.`,
  }))
  return { ...findings, headline, checks }
}

/** Only a baseline that was named by its id can be another agent's, and that agent may be private to someone else. */
export const mayHideBaseline = (job: GatedJob) =>
  parseGateRules(job).baseline?.startsWith('evaluation:') === true && parseSummary(job)?.paired?.ofOneAgent !== true

/**
 * Against the gate's baseline. Null if there is none, or until the job is complete. Its sentences hold no figure of a
 * baseline that may be hidden, unless the reader is known to see it.
 */
export function computeGateFindings(job: GatedJob, { seesBaseline = false } = {}) {
  const paired = parseSummary(job)?.paired
  if (!paired) return null
  const rules = parseGateRules(job)
  const isImported = rules.baseline?.startsWith('baseline:') === true
  const hasFloor = rules.minPassRate !== undefined || hasPartialFloor(rules)
  const [stoppedEarly, hasLostTexts] = [job.stoppedAfter !== null, Boolean(job.erasedAt ?? job.expiredAt)]
  const standing = { unfinished: null, stoppedEarly, isImported, hasFloor, hasLostTexts }
  const findings = computeFindings(paired, standing, rules)
  return seesBaseline || !mayHideBaseline(job) ? findings : hideBaselineFigures(findings)
}

function explainIncompleteJob({ status, stopReason }: GatedJob) {
  if (status === 'CANCELLED') return 'The job was cancelled.'
  return status === 'FAILED' ? (stopReason ?? 'The job failed.') : 'The job has not finished.'
}

const RULES_NEEDING_BASELINE = ['maxRegressed', 'latencyTolerance', 'costTolerance', 'tokensTolerance'] as const

const wantsBaseline = (rules: GateRules) =>
  rules.baseline !== undefined || RULES_NEEDING_BASELINE.some((rule) => rules[rule] !== undefined)

function checkMissingBaseline(job: GatedJob, rules: GateRules): GateCheckResult[] {
  const name = 'Baseline'
  // A baseline file that is missing leaves only this rule behind, and the reports must still say so.
  if (rules.allowMissingBaseline) return [{ name, outcome: 'PASS', reason: 'There is no baseline, which is allowed.' }]
  if (!wantsBaseline(rules)) return []
  const needing = RULES_NEEDING_BASELINE.find((rule) => rules[rule] !== undefined)
  const firstStep = isPart(job)
    ? 'Run the active versions on the whole dataset first'
    : 'If this job is good, promoting it (`forge promote`) makes it the baseline. Otherwise run the active versions first'
  const [fact, advice] =
    rules.baseline === undefined
      ? [`The gate's rule "${labelKey(needing ?? '')}" (\`${needing}\`) needs a baseline.`, 'Name one']
      : [
          'There is no baseline: no earlier job ran the active versions with these metrics and items, and errored in under a fifth of its calls.',
          `${firstStep}, re-score their job if a metric changed (\`forge rescore JOB FILE\`)`,
        ]
  const reason = `${fact} ${advice}, or let the floor decide (\`--allow-missing-baseline\`).`
  return [{ name, outcome: 'UNDECIDED', reason, fact }]
}

function checkFloorsAndCeilings(summary: Summary, rules: GateRules): GateCheckResult[] {
  const { minPassRate, allowMissingBaseline, mustPass } = rules
  const isCompared = summary.paired !== undefined || (wantsBaseline(rules) && !allowMissingBaseline)
  const wantsAll = !isCompared && !hasPartialFloor(rules)
  return [
    ...(minPassRate !== undefined || wantsAll ? [floorCheck(summary, minPassRate)] : []),
    ...partialFloorChecks(summary, rules),
    ...(summary.mustPass && mustPass ? [mustPassCheck(summary.mustPass, mustPass)] : []),
    ...ceilingChecks(summary, rules),
  ]
}

const listComparisonChecks = (summary: Summary, findings: ComparisonFindings) =>
  summary.paired?.isTopUp ? [checkTopUp(summary, summary.paired, findings)] : findings.checks

export function judgeGate(job: GatedJob, findings: ComparisonFindings | null = computeGateFindings(job)) {
  const [summary, rules] = [parseSummary(job), parseGateRules(job)]
  if (job.status !== 'COMPLETED' || !summary)
    return combineChecks([{ name: 'Job', outcome: 'UNDECIDED', reason: explainIncompleteJob(job) }])
  const ambiguous = checkAmbiguousLists(summary)
  if (ambiguous.length > 0) return combineChecks(ambiguous)
  const { checks } = combineChecks(
    findings
      ? // A part of the items says nothing sure of a floor on them all.
        [
          ...listComparisonChecks(summary, findings),
          ...(job.stoppedAfter === null ? checkFloorsAndCeilings(summary, rules) : []),
        ]
      : [...checkFloorsAndCeilings(summary, rules), ...checkMissingBaseline(job, rules)],
  )
  // The first reason is the one that every surface leads with.
  const added = [describeUngradedRuns(summary) ?? [], describePartVerdict(job) ?? []].flat()
  return combineChecks(
    checks.map((check, index) => (index === 0 ? { ...check, reason: [check.reason, ...added].join(' ') } : check)),
  )
}
