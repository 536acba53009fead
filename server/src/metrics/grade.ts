// From a run's results to its outcome.
import { messageOf } from '../platform/errors.ts'
import type { Profile } from './metric-schema.ts'
import { unscored, type Result, type Sample } from './scorer.ts'
import { scorerFor } from './scorers.ts'

/** Sums of weights such as 0.1 and 0.2 must not fall short of a threshold by rounding. */
const ROUNDING = 1e-9

/** A run is UNSCORED only if the missing results could change its outcome. A null result does not apply to the item. */
export function outcomeOf({ metrics, passThreshold }: Profile, results: (Result | null)[]) {
  if (passThreshold === undefined || passThreshold === 1) {
    if (results.some((result) => result?.passed === false)) return 'FAILED'
    return results.some((result) => result?.passed === null) ? 'UNSCORED' : 'PASSED'
  }
  const weightOf = (counts: (result: Result) => boolean) =>
    results.reduce((sum, result, index) => sum + (result && counts(result) ? (metrics[index]?.weight ?? 0) : 0), 0)
  const needed = passThreshold * weightOf(() => true) * (1 - ROUNDING)
  if (weightOf(({ passed }) => passed === true) >= needed) return 'PASSED'
  return weightOf(({ passed }) => passed !== false) >= needed ? 'UNSCORED' : 'FAILED'
}

export function graderFor(profile: Profile) {
  const scorers = profile.metrics.map((metric) => ({ metric, scorer: scorerFor(metric) }))
  return async (sample: Sample) => {
    const results: (Result | null)[] = []
    // One at a time, so that a job's concurrency also bounds its calls to scorers.
    for (const { metric, scorer } of scorers) {
      let result: Result | Promise<Result> | null
      try {
        result = metric.ifExpected && sample.item.expected === null ? null : scorer.score(sample)
      } catch (error) {
        // An output can be nested deeply enough to overflow the stack.
        result = unscored(`The metric could not be computed: ${messageOf(error)}`)
      }
      results.push(result instanceof Promise ? await result : result)
    }
    return { outcome: outcomeOf(profile, results), results } as const
  }
}
