// What was thought of a run: a score for each metric, by the metric's label.
import { metricTypesWithOption, type Metric } from '@broks-forge/sdk/schema/metric'

/** `passed` is null when the metric could not be computed. That is neither a pass nor a wrong answer. */
export interface Score {
  passed: boolean | null
  score: number | null
  detail?: string | null | undefined
  /** Where the expected value is a list: whether its entries were compared, or the whole of it. */
  list?: 'ANY' | 'WHOLE' | undefined
  /** For the check of one turn: which, from 1. */
  turn?: number | undefined
}

/** Null where the metric does not apply to the run. A metric that has not graded it has no entry. */
export type Scores = Record<string, Score | null>

/** A label is the user's text, and may be `constructor` or `__proto__`. */
export const createScores = (known?: Scores): Scores => Object.assign(Object.create(null), known)

export const findScore = (scores: Scores, { label }: Pick<Metric, 'label'>) =>
  Object.hasOwn(scores, label) ? scores[label] : undefined

export const sameScoreForAll = (metrics: Metric[], score: Score): Scores =>
  Object.fromEntries(metrics.map(({ label }) => [label, score]))

export type ScoreSource = 'RULE' | 'JUDGE' | 'SCORER'

const JUDGES = metricTypesWithOption('provider')

export const scoreSource = ({ type }: Pick<Metric, 'type'>): ScoreSource =>
  type === 'CUSTOM' ? 'SCORER' : JUDGES.includes(type) ? 'JUDGE' : 'RULE'

/** The scores of the metrics that apply, in the metrics' order, as the API and exports give them. */
export const listScores = (metrics: Metric[], scores: Scores) =>
  metrics.flatMap((metric) => {
    const found = findScore(scores, metric)
    if (!found) return []
    const { passed, score, detail = null } = found
    return { metric: metric.label, type: metric.type, passed, score, detail }
  })

export type ListedScore = ReturnType<typeof listScores>[number]
