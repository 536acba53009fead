// What was thought of a run: a score for each metric, by the metric's label.
import { metricTypesWithOption, type Metric, type MetricType, type Profile } from '@broks-forge/sdk/schema/metric'
import { listScoreKeys } from './score-keys.ts'

/** `passed` is null when the metric could not be computed. That is neither a pass nor a wrong answer. */
export interface Score {
  passed: boolean | null
  score: number | null
  detail?: string | null | undefined
  /** Where the expected value is a list: whether its entries were compared, or the whole of it. */
  list?: 'ANY' | 'WHOLE' | undefined
  /** For the check of one turn: which, from 1. */
  turn?: number | undefined
  /** For a metric of a whole conversation that failed on a tool call: the turn of that call, from 1. */
  faultTurn?: number | undefined
  /** Checks that share a label may differ. The weight is left out where it is 1, and the type where it is the key's. */
  weight?: number | undefined
  type?: MetricType | undefined
  /** An earlier job's judge or scorer gave it. */
  reused?: true | undefined
  /** It is no score: the run errored, and this partial key applies to its item. */
  errored?: true | undefined
}

/** What a scorer gives for a run that it does not apply to. Nothing is stored for it. */
export const NOT_APPLICABLE: Score = Object.freeze({ passed: null, score: null })

/** A metric that has not graded the run has no entry, and nor has a partial key that does not apply. Null does not apply either. */
export type Scores = Record<string, Score | null>

/** A label is the user's text, and may be `constructor` or `__proto__`. */
export const createScores = (known?: Scores): Scores => Object.assign(Object.create(null), known)

export const findScore = (scores: Scores, { label }: Pick<Metric, 'label'>) =>
  Object.hasOwn(scores, label) ? scores[label] : undefined

export const sameScoreForAll = (metrics: Pick<Metric, 'label'>[], score: Score): Scores =>
  Object.fromEntries(metrics.map(({ label }) => [label, score]))

export type ScoreSource = 'RULE' | 'JUDGE' | 'SCORER'

const JUDGES = metricTypesWithOption('provider')

export const scoreSource = ({ type }: Pick<Metric, 'type'>): ScoreSource =>
  type === 'CUSTOM' || type === 'CODE' ? 'SCORER' : JUDGES.includes(type) ? 'JUDGE' : 'RULE'

/** The scores of the metrics that apply, in the metrics' order, as the API and exports give them. */
export const listScores = (profile: Profile, scores: Scores) =>
  listScoreKeys(profile).flatMap((key) => {
    const found = findScore(scores, key)
    if (!found || found.errored) return []
    const { passed, score, detail = null, type = key.type, faultTurn, reused } = found
    return { metric: key.label, type, passed, score, detail, turn: key.turn, faultTurn, reused }
  })

/** The partial keys that a run which errored counts against. */
export const listErroredLabels = (scores: Scores) => Object.keys(scores).filter((label) => scores[label]?.errored)

export type ListedScore = ReturnType<typeof listScores>[number]

/** Whether its scores can lie between 0 and 1, so that their mean says more than its pass rate. */
export const hasGradedScore = (metric: Pick<Metric, 'type'>) =>
  scoreSource(metric) !== 'RULE' || metric.type === 'TOKEN_F1' || metric.type === 'RETRIEVAL'
