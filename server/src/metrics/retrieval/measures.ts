// trec_eval's recall.k, P.k, recip_rank and ndcg_cut.k. With no k they are set_recall, set_P, recip_rank and ndcg.
import type { Metric } from '@broks-forge/sdk/schema/metric'

/** The grades of the documents that count, by rank, and those of all relevant ones, the best first. */
interface Ranking {
  gains: number[]
  ideal: number[]
  k: number | undefined
}

const countHits = (gains: number[]) => gains.filter((gain) => gain > 0).length

const sumDiscounted = (gains: number[]) => gains.reduce((sum, gain, place) => sum + gain / Math.log2(place + 2), 0)

const divide = (part: number, whole: number) => (whole > 0 ? Math.min(1, part / whole) : 0)

const MEASURES = {
  RECALL: ({ gains, ideal }) => divide(countHits(gains), ideal.length),
  // A list that is shorter than k counts as filled up with documents that are not relevant.
  PRECISION: ({ gains, k }) => divide(countHits(gains), k ?? gains.length),
  MRR: ({ gains }) => divide(1, gains.findIndex((gain) => gain > 0) + 1),
  NDCG: ({ gains, ideal, k }) => divide(sumDiscounted(gains), sumDiscounted(ideal.slice(0, k))),
} satisfies Record<string, (ranking: Ranking) => number>

/** A document that comes again, as the chunks of one do, keeps its first rank and takes no other. */
export function measureRetrieval(
  { measure, k }: Pick<Metric<'RETRIEVAL'>, 'measure' | 'k'>,
  retrieved: string[],
  grades: Map<string, number>,
) {
  const ranked = [...new Set(retrieved)].slice(0, k)
  const gains = ranked.map((id) => Math.max(0, grades.get(id) ?? 0))
  const ideal = [...grades.values()].filter((grade) => grade > 0).sort((a, b) => b - a)
  return {
    ranked,
    score: MEASURES[measure]({ gains, ideal, k }),
    best: MEASURES[measure]({ gains: ideal.slice(0, k), ideal, k }),
  }
}
