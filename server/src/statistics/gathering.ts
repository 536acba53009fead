import hypergeometricCdf from '@stdlib/stats-base-dists-hypergeometric-cdf'

export interface Hits {
  hits: number
  of: number
}

/** Fisher's exact test, one-sided: the chance that a part drawn at random from the whole has this many hits or more. */
export function gatheringTest(part: Hits, whole: Hits) {
  if (part.hits * whole.of <= whole.hits * part.of) return 1
  // Counted by its misses, because the library is exact only in the lower tail.
  return hypergeometricCdf(part.of - part.hits, whole.of, whole.of - whole.hits, part.of)
}
