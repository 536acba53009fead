import { logChoose } from './distributions.ts'

export interface HitCount {
  hits: number
  of: number
}

/** Small tables often give exactly 0.05, and rounding must not make that significant. */
const ROUND_UP = 1 + 1e-10

/** Fisher's exact test, one-sided: the chance that a part drawn at random from the whole has this many hits or more. */
export function fisherExactTest(part: HitCount, whole: HitCount) {
  if (part.hits * whole.of <= whole.hits * part.of) return 1
  const misses = whole.of - whole.hits
  let term = Math.exp(
    logChoose(whole.hits, part.hits) + logChoose(misses, part.of - part.hits) - logChoose(whole.of, part.of),
  )
  let tail = 0
  for (let hits = part.hits; term > tail * Number.EPSILON; hits++) {
    tail += term
    term *= ((whole.hits - hits) * (part.of - hits)) / ((hits + 1) * (misses - part.of + hits + 1))
  }
  return Math.min(1, tail * ROUND_UP)
}
