// What a job's scores are stored and summed under: the metrics of its profile, and the checks of its dataset.
import type { Metric, MetricType, Profile } from '@broks-forge/sdk/schema/metric'

export interface ScoreKey {
  label: string
  /** Of checks that share a label, the first one's. */
  type: MetricType
  /** For the checks of one turn: which, from 1. */
  turn?: number | undefined
  /** The profile's metric that gives its scores. Absent where each item has its own check. */
  metric?: Metric | undefined
  /** It applies to some items only, and the runs of the others store nothing for it. */
  isPartial: boolean
}

/** The labels of the profile's metrics that a check names. */
export const listUsedLabels = ({ checks }: Profile) => (checks?.keys ?? []).flatMap(({ use }) => use ?? [])

/** The labels of the profile's metrics that apply only where a check names them, which may be nowhere. */
export const listLabelsLimitedToUse = (profile: Profile) => [
  ...listUsedLabels(profile),
  ...(profile.checks?.inheritedUses ?? []),
  ...profile.metrics.flatMap(({ label, onlyIfUsed }) => (onlyIfUsed ? label : [])),
]

function deriveScoreKeys(profile: Profile): ScoreKey[] {
  const { metrics, checks } = profile
  const elsewhere = [...listUsedLabels(profile), ...(checks?.unusedDefaults ?? [])]
  const limited = listLabelsLimitedToUse(profile)
  const ofProfile = metrics
    .filter(({ label }) => !elsewhere.includes(label))
    .map((metric) => {
      const { label, type, when } = metric
      // A function may say of any run that it does not apply.
      const isPartial = Boolean(when ?? checks?.replacesDefaults) || limited.includes(label) || type === 'CODE'
      return { label, type, metric, isPartial }
    })
  const ofChecks = (checks?.keys ?? []).map(({ label, type, turn, use }) => ({
    label,
    type,
    turn,
    metric: metrics.find((metric) => metric.label === use),
    isPartial: true,
  }))
  return [...ofProfile, ...ofChecks]
}

const derived = new WeakMap<Profile, ScoreKey[]>()

/** The profile's come first, in its order. */
export function listScoreKeys(profile: Profile) {
  if (!derived.has(profile)) derived.set(profile, deriveScoreKeys(profile))
  return derived.get(profile) as ScoreKey[]
}

/** Of everything that may grade one of the job's runs. */
export const listMetricTypes = ({ metrics, checks }: Profile) => [
  ...metrics.map(({ type }) => type),
  ...(checks?.types ?? []),
]
