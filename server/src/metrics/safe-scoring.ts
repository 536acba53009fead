// A metric that throws leaves its run unscored, and does not stop the job.
import { errorMessage } from '@broks-forge/sdk/errors'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { unscored, type LocalSample, type Sample, type Scorer } from './scorer.ts'
import { createScorer } from './scorers.ts'

export function scoreSafely(scorer: Scorer, sample: LocalSample) {
  try {
    return scorer.score(sample as Sample)
  } catch (error) {
    // An output can be nested deeply enough to overflow the stack.
    return unscored(`The metric could not be computed: ${errorMessage(error)}`)
  }
}

/** A job that is resumed may have pinned options that have been refused since. */
export function scorerOrUnscored(metric: Metric): Scorer {
  try {
    return createScorer(metric)
  } catch (error) {
    return { score: () => unscored(errorMessage(error)) }
  }
}
