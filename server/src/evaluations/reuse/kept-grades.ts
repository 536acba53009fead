// Which grades of an answer a later job keeps: those whose metric, and all that it read of the item, are the same.
import { stringifyJson } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import { listTurns, type Transcript } from '../../agents/transcript.ts'
import { createItemLookups, datasetContent, type Item } from '../../datasets/items/item.ts'
import { createMetricSelector, listGeneralMetrics, type AppliedMetric } from '../../metrics/applied-metrics.ts'
import { describeScore } from '../../metrics/grade.ts'
import { JUDGE_TASKS } from '../../metrics/judge/prompt.ts'
import { scorerOrUnscored } from '../../metrics/safe-scoring.ts'
import { listMetricTypes } from '../../metrics/score-keys.ts'
import { createScores, findScore, scoreSource, type Scores } from '../../metrics/scores.ts'
import type { VersionContent } from '../../versions/versions.ts'
import type { Pins } from '../jobs/pins.ts'
import { fingerprintMetric } from '../pairing/grading-match.ts'
import { locateProvider } from './request-keys.ts'

interface Grading {
  pins: Pins
  dataset: VersionContent
}

/** A rule costs nothing, so it always grades again. */
const isPaid = (metric: Pick<Metric, 'type'> | null) => metric !== null && scoreSource(metric) !== 'RULE'

/** The hash of code does not see the files and settings that it reads, so only a `version` says that it is the same. */
const keepsGrades = (metric: Metric) => isPaid(metric) && (metric.type !== 'CODE' || metric.version !== undefined)

/** What a metric is shown of an item, beyond the variables that it names. */
function listShown(metric: Metric, item: Item, lookUp: Lookup) {
  const { input, inputIsJson, expected, expectedIsJson, columns } = item
  if (scoreSource(metric) === 'SCORER') return [input, inputIsJson, expected, expectedIsJson, columns]
  if (!(metric.type in JUDGE_TASKS)) return []
  const context = 'context' in metric && metric.context ? null : lookUp('context')
  return [input, inputIsJson, expected, expectedIsJson, context ?? null]
}

/** Its function lists the judges and scorers of an item. Two with one `identity` would be asked the same of an answer. */
function createGraderLister({ pins, dataset }: Grading) {
  const content = datasetContent(dataset)
  const lookups = createItemLookups(content, { withExpected: true })
  const select = createMetricSelector(pins.profile, content)
  const general = listGeneralMetrics(pins.profile)
    .filter(isPaid)
    .map((metric): AppliedMetric => {
      const key = { label: metric.label, type: metric.type, metric, isPartial: false }
      return { key, metric, scorer: scorerOrUnscored(metric) }
    })
  const fingerprints = new WeakMap<Metric, string | undefined>()

  function identify(metric: Metric) {
    if (!fingerprints.has(metric)) {
      const provider = 'provider' in metric ? locateProvider(pins, metric.provider) : undefined
      fingerprints.set(metric, fingerprintMetric(metric, { provider, when: undefined }))
    }
    return fingerprints.get(metric)
  }

  return (item: Item) => {
    const lookUp = lookups(item)
    return [...general, ...(select?.(item, lookUp) ?? [])].flatMap((applied) => {
      const { key, metric, scorer } = applied
      if (!metric || !keepsGrades(metric)) return []
      const named = (scorer.needs ?? []).map(({ name }) => lookUp(name) ?? null)
      const read = stringifyJson([named, listShown(metric, item, lookUp)])
      return { applied, label: key.label, identity: `${identify(metric)} ${key.turn} ${read}` }
    })
  }
}

/** Its function gives the source's scores that still hold, under the later job's labels. Null if none ever can. */
export function createGradeKeeper(source: Grading, job: Grading) {
  const hasPaid = ({ pins }: Grading) => listMetricTypes(pins.profile).some((type) => isPaid({ type }))
  if (source.pins.gradingRules !== job.pins.gradingRules || !hasPaid(source) || !hasPaid(job)) return null
  const [listEarlier, listWanted] = [createGraderLister(source), createGraderLister(job)]

  return (stored: Scores, sourceItem: Item, item: Item) => {
    const kept = createScores()
    const offered = listEarlier(sourceItem).flatMap(({ label, identity }) => {
      const score = findScore(stored, { label })
      return score && score.passed !== null ? { label, identity, score } : []
    })
    const wanted = listWanted(item)
    // Two metrics that are alike are two opinions, so each grade is taken once, and by its own label first.
    for (const needsLabel of [true, false]) {
      for (const { applied, label, identity } of wanted) {
        if (label in kept) continue
        const at = offered.findIndex((each) => each.identity === identity && (!needsLabel || each.label === label))
        const [match] = at < 0 ? [] : offered.splice(at, 1)
        if (match) kept[label] = describeScore(applied, { ...match.score, reused: true })
      }
    }
    return kept
  }
}

/** What spans can add to a transcript. A grade holds only while this is as it was. */
export const describeObserved = (transcript: Transcript) =>
  stringifyJson(
    listTurns(transcript).map(({ toolCalls, documents, fromSpans }) => [
      toolCalls,
      documents,
      fromSpans?.toolCalls?.seen ?? [],
      fromSpans?.documents?.seen ?? [],
    ]),
  )
