// Which metrics grade an item: those of the profile that apply to it, and its own checks.
import { errorMessage } from '@broks-forge/sdk/errors'
import { jsonToText, type Json } from '@broks-forge/sdk/json'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import { findVariableSource, type ColumnNames, type Item } from '../datasets/items/item.ts'
import { readScenario } from '../datasets/items/scenario.ts'
import { parseChecks, type Check } from './item-checks.ts'
import { JUDGE_TASKS } from './judge/prompt.ts'
import { scorerOrUnscored } from './safe-scoring.ts'
import { listLabelsLimitedToUse, listScoreKeys, type ScoreKey } from './score-keys.ts'
import { unscored, type Scorer } from './scorer.ts'
import { createScores, type Score } from './scores.ts'

export interface AppliedMetric {
  key: ScoreKey
  /** Null for checks that can no longer be read. */
  metric: Metric | null
  scorer: Scorer
}

const isAmong = (values: string[], cell: Json) => values.includes(jsonToText(cell).trim())

/** A blank cell is the empty text. A list has each of its entries. */
const meetsCondition = ({ when = {} }: Metric, lookUp: Lookup) =>
  Object.entries(when).every(([column, values]) => {
    const cell = lookUp(column) ?? ''
    return isAmong(values, cell) || (Array.isArray(cell) && cell.some((entry) => isAmong(values, entry)))
  })

/** With the provider and the model that the job pinned for it. */
export function pinJudge(metric: Extract<Metric, { provider: string }>, { checks }: Profile): Metric {
  const pinned = checks?.judges.find(
    ({ written }) => written?.provider === metric.provider && written.model === metric.model,
  )
  return pinned ? { ...metric, provider: pinned.provider, model: pinned.model } : metric
}

/** The profile's metrics that grade every item. */
export const listGeneralMetrics = (profile: Profile) =>
  listScoreKeys(profile).flatMap(({ metric, isPartial }) => (metric && !isPartial ? metric : []))

/** Its function lists what grades an item, besides the general metrics. Null if there never is anything. */
export function createMetricSelector(profile: Profile, dataset: ColumnNames) {
  const keys = listScoreKeys(profile).filter(({ isPartial }) => isPartial)
  if (keys.length === 0) return null
  const byLabel = new Map(keys.map((key) => [key.label, key]))
  const ofChecks = keys.filter(({ label }) => profile.checks?.keys.some((key) => key.label === label))
  const limited = listLabelsLimitedToUse(profile)
  const ofProfile = keys.filter((key) => !ofChecks.includes(key) && !limited.includes(key.label))
  // By the objects of `parseCheck`'s cache, so it holds no more than that does.
  const compiled = new WeakMap<Metric, Omit<AppliedMetric, 'key'>>()

  function compile(written: Metric) {
    const metric = 'provider' in written && !profile.metrics.includes(written) ? pinJudge(written, profile) : written
    const entry = { metric, scorer: scorerOrUnscored(metric) }
    compiled.set(written, entry)
    return entry
  }

  const apply = (key: ScoreKey, metric: Metric | undefined) =>
    metric ? [{ key, ...(compiled.get(metric) ?? compile(metric)) }] : []

  function applyCheck(check: Check): AppliedMetric[] {
    const key = byLabel.get(check.key) as ScoreKey
    if ('use' in check) return apply(key, key.metric)
    const { metric, scorer } = check
    return 'provider' in metric ? apply(key, metric) : [{ key, metric, scorer }]
  }

  const readsExpected = ({ metric, scorer }: AppliedMetric) =>
    (metric !== null && metric.type in JUDGE_TASKS) ||
    scorer.needs?.some(({ name }) => findVariableSource(name, dataset)?.from === 'expected')

  /** The expected value is that of the last reply, which a check of an earlier turn never sees. */
  const isExpectedChecked = (item: Item, checks: AppliedMetric[]) =>
    checks.some(
      (check) =>
        readsExpected(check) &&
        (check.key.turn === undefined || check.key.turn === readScenario(dataset, item).turns?.length),
    )

  function readChecks(item: Item): AppliedMetric[] {
    if (!ofChecks[0]) return []
    try {
      return parseChecks(readScenario(dataset, item)).flatMap(applyCheck)
    } catch (error) {
      // A later Forge may refuse what an earlier one imported.
      return [{ key: ofChecks[0], metric: null, scorer: { score: () => unscored(errorMessage(error)) } }]
    }
  }

  return (item: Item, lookUp: Lookup) => {
    const checks = readChecks(item)
    const isReplaced = ({ type }: ScoreKey) =>
      profile.checks?.replacesDefaults &&
      checks.length > 0 &&
      (type !== 'EXACT_MATCH' || item.expected === null || isExpectedChecked(item, checks))
    const fitting = ofProfile.filter((key) => key.metric && !isReplaced(key) && meetsCondition(key.metric, lookUp))
    return [...fitting.flatMap((key) => apply(key, key.metric)), ...checks]
  }
}

const ERRORED: Score = { passed: null, score: null, errored: true }

/** The scores of a run that errored, which say what it counts against besides the general metrics. */
export const markErrored = (labels: string[]) =>
  createScores(Object.fromEntries(labels.map((label) => [label, ERRORED])))
