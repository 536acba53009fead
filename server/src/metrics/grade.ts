// From an answer to its results, and from those to the run's outcome.
import type { Profile } from '@broks-forge/sdk/schema/metric'
import { isRemote, localGraderFor, scoreSafely, scorerOrUnscored } from './local-grading.ts'
import type { Result, Sample } from './scorer.ts'

/** Sums of weights such as 0.1 and 0.2 must not fall short of a threshold by rounding. */
const ROUNDING = 1e-9

/** A run is UNSCORED only if the missing results could change its outcome. */
export function outcomeOf({ metrics, passThreshold }: Profile, results: Result[]) {
  if (passThreshold === undefined || passThreshold === 1) {
    if (results.some((result) => result.passed === false)) return 'FAILED'
    return results.some((result) => result.passed === null) ? 'UNSCORED' : 'PASSED'
  }
  const weightOf = (counts: (result: Result) => boolean) =>
    results.reduce((sum, result, index) => sum + (counts(result) ? (metrics[index]?.weight ?? 0) : 0), 0)
  const needed = passThreshold * weightOf(() => true) * (1 - ROUNDING)
  if (weightOf(({ passed }) => passed === true) >= needed) return 'PASSED'
  return weightOf(({ passed }) => passed !== false) >= needed ? 'UNSCORED' : 'FAILED'
}

/** `tidy` makes each result's detail fit to be stored. */
export function graderFor(profile: Profile, tidy = (detail: string) => detail) {
  const gradeLocally = localGraderFor(profile.metrics)
  const remote = profile.metrics.flatMap((metric, index) =>
    isRemote(metric) ? { index, scorer: scorerOrUnscored(metric) } : [],
  )
  const tidied = (result: Result) => (result.detail ? { ...result, detail: tidy(result.detail) } : result)

  /** Results go into `results` as they come, the local ones first. Those that it holds already are not made again. */
  return async (sample: Sample, results: (Result | null)[] = []) => {
    if (results.length === 0) {
      const local = gradeLocally(sample)
      for (const result of local instanceof Promise ? await local : local) results.push(result && tidied(result))
    }
    // One at a time, so that a job's concurrency also bounds its calls to scorers.
    for (const { index, scorer } of remote) results[index] ??= tidied(await scoreSafely(scorer, sample))
    return { outcome: outcomeOf(profile, results as Result[]), results: results as Result[] } as const
  }
}
