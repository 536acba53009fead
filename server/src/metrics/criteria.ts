// What the scores of an item's run were held against.
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import { pinJudge } from './applied-metrics.ts'
import { parseChecks, type WrittenChecks } from './item-checks.ts'
import { listScoreKeys } from './score-keys.ts'
import { hasGradedScore } from './scores.ts'

export interface Criterion {
  metric: string
  threshold: number | null
  isNegated: boolean
  rubric: string | null
  /** Its `provider:` id. */
  provider: string | null
  model: string | null
}

function toCriterion(label: string, metric: Metric): Criterion {
  const isNegated = 'negate' in metric && Boolean(metric.negate)
  const written = ('threshold' in metric ? metric.threshold : null) ?? null
  return {
    metric: label,
    // A negated metric stores 1 less its score.
    threshold: written !== null && isNegated ? Number((1 - written).toFixed(12)) : written,
    isNegated,
    rubric: ('rubric' in metric && metric.rubric) || null,
    provider: 'provider' in metric ? metric.provider : null,
    model: ('model' in metric && metric.model) || null,
  }
}

function readOwnMetrics(profile: Profile, checks: WrittenChecks) {
  try {
    return parseChecks(checks).flatMap((check) =>
      'use' in check
        ? []
        : { label: check.key, metric: 'provider' in check.metric ? pinJudge(check.metric, profile) : check.metric },
    )
  } catch {
    // A later Forge may refuse what an earlier one imported.
    return []
  }
}

/** Of the profile's metrics and the item's own checks, those whose scores can lie between 0 and 1. */
export const listCriteria = (profile: Profile, checks: WrittenChecks | null) =>
  [...listScoreKeys(profile), ...(checks ? readOwnMetrics(profile, checks) : [])].flatMap(({ label, metric }) =>
    metric && hasGradedScore(metric) ? toCriterion(label, metric) : [],
  )
