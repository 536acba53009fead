import { formatCount, formatQuotedList, formatScore } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import { measureRetrieval } from '../retrieval/measures.ts'
import { parseRelevance } from '../retrieval/relevance.ts'
import { toColumnPlaceholder, unscored, unscoredIfMissing, type Scorer } from '../scorer.ts'

const NAMES = { RECALL: 'Recall', PRECISION: 'Precision', MRR: 'The reciprocal rank', NDCG: 'NDCG' }
/** A score that equals the threshold must not fall short of it by rounding. */
const ROUNDING = 1e-12

const NOT_SHOWN =
  'The run does not show what was retrieved. Give the agent an extracted value named "documents" (`extract.documents`) with its JSONPath, and have the agent send an empty list if there is nothing.'

export function retrieval(metric: Metric<'RETRIEVAL'>): Scorer {
  const column = toColumnPlaceholder(metric.column)
  const gradesBy = (lookUp: Lookup) => parseRelevance(lookUp(column.name) ?? [])
  const name = `${NAMES[metric.measure]}${metric.k === undefined ? '' : ` at ${formatCount(metric.k)}`}`
  return {
    needs: [column],
    observes: ['documents'],
    validateItem(lookUp) {
      const grades = gradesBy(lookUp)
      return typeof grades === 'string' ? `its "${column.name}" ${grades}` : undefined
    },
    score(sample) {
      const missing = unscoredIfMissing([column], sample)
      if (missing) return missing
      const grades = gradesBy(sample.lookUp)
      if (typeof grades === 'string') return unscored(`The item's "${column.name}" ${grades}.`)
      // trec_eval leaves out a query that has no judgments, and scores 0 for one with none that is relevant.
      if (grades.size === 0) return unscored(`The item has no relevant ids in "${column.name}".`)
      const { documents, fromSpans } = sample.transcript
      const { gap = '', seen = [] } = fromSpans?.documents ?? {}
      const hasFirstK = new Set(seen.map(({ id }) => id)).size >= (metric.k ?? Infinity)
      const retrieved = (documents ?? (hasFirstK ? seen : null))?.map(({ id }) => id)
      if (!retrieved) return unscored(`${NOT_SHOWN} ${gap}`.trim())
      if (!retrieved.every((id) => id !== null))
        return unscored('A document that was retrieved has no id. Give each an `id`.')

      const { ranked, score, best } = measureRetrieval(metric, retrieved, grades)
      if (best === 0)
        return { passed: null, score, detail: `The item has no id with a grade above 0 in "${column.name}".` }
      const threshold = metric.threshold ?? best / 2
      if (score >= threshold - ROUNDING) return { passed: true, score, detail: null }
      const relevant = [...grades].flatMap(([id, grade]) => (grade > 0 ? id : []))
      const lines = [
        `${name} is ${formatScore(score, threshold)}, under ${formatScore(threshold, Number(formatScore(score, threshold)))}.`,
        `Relevant: ${formatQuotedList(relevant)}`,
        `Retrieved: ${formatQuotedList(ranked) || 'none'}`,
      ]
      return { passed: false, score, detail: lines.join('\n') }
    },
  }
}
