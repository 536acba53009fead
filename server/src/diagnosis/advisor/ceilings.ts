// Checks an agent against the ceilings that its owner set, in a metric or in the gate.
import { humanizeName } from '@broks-forge/sdk/field-labels'
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { ceilingChecks } from '../../comparisons/gate/floors.ts'
import { computeMeanUsage } from '../../evaluations/summaries/summary.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { CAUSES } from '../causes.ts'
import { rateSeverity } from '../severity.ts'
import { compact } from '../statements.ts'
import type { JobFacts } from './facts.ts'
import { compareSeverity, type Issue } from './findings.ts'

const MEASURES = {
  LATENCY: { rule: 'maxP95LatencyMs', cause: 'TOO_SLOW', title: 'Answer within the latency ceiling' },
  COST: { rule: 'maxMeanCostUsd', cause: 'TOO_COSTLY', title: 'Bring the cost under its ceiling' },
  TOKENS: { rule: 'maxMeanTokens', cause: 'TOO_MANY_TOKENS', title: 'Bring the tokens under their ceiling' },
} as const

type Measure = keyof typeof MEASURES
type Breach = Pick<Issue, 'severity' | 'why'>

function findGateBreach({ summary, gate, datasetName }: JobFacts, measure: Measure): Breach | null {
  const { rule } = MEASURES[measure]
  const [check] = ceilingChecks(summary, { [rule]: gate[rule] })
  return check?.outcome === 'FAIL'
    ? { severity: 'HIGH', why: `The job on ${datasetName} broke a rule of its gate. ${check.reason}` }
    : null
}

function findMetricBreaches({ summary, ceilings, datasetName }: JobFacts, measure: Measure, thresholds: Thresholds) {
  const { show } = MEASURE_WORDS[measure]
  const { costUsd, tokens } = computeMeanUsage(summary)
  const mean = { LATENCY: summary.latencyMs?.mean, COST: costUsd?.value, TOKENS: tokens?.value }[measure]
  return ceilings
    .filter(({ type, failed }) => type === (measure === 'TOKENS' ? 'TOKEN_COUNT' : measure) && failed > 0)
    .map(({ type, threshold, passed, failed }) => ({
      severity: rateSeverity(failed / (passed + failed), thresholds),
      why: `${formatCount(failed)} of ${pluralize(passed + failed, 'run')} on ${datasetName} went over the ${show(threshold)} that its ${humanizeName(type).toLowerCase()} metric allows.${mean === undefined ? '' : ` The mean is ${show(mean)}.`}`,
    }))
}

export function checkCeiling(job: JobFacts, measure: Measure, thresholds: Thresholds): Issue | null {
  const breaches = compact([findGateBreach(job, measure), ...findMetricBreaches(job, measure, thresholds)])
  const [gravest] = breaches.sort(compareSeverity)
  if (!gravest) return null
  const { cause, title } = MEASURES[measure]
  return {
    ...gravest,
    title,
    pattern: CAUSES[cause].pattern,
    howToFix: `${CAUSES[cause].recommendation} If the ceiling is out of date, raise it.`,
    expectedImprovement: 'Runs stay within the ceiling.',
  }
}
