// Whether two jobs were graded alike. Metrics are matched by their options, not by label, position or provider's id.
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import { listLabelsLimitedToUse, listScoreKeys, listUsedLabels, type ScoreKey } from '../../metrics/score-keys.ts'
import { scoreSource } from '../../metrics/scores.ts'
import { fingerprint } from '../../platform/fingerprint.ts'

export type GradingMismatch = 'METRICS' | 'JUDGE_MODEL' | 'SIMULATOR'

const IGNORED = {
  label: undefined,
  provider: undefined,
  headerNames: undefined,
  module: undefined,
  weight: undefined,
  ifExpected: undefined,
  onlyIfUsed: undefined,
}

/** A setting that is stored as JSON text is read, so that the order of its keys does not count. */
function parseJsonSettings(metric: Metric) {
  if ('parameters' in metric) return { parameters: parseJsonSetting(metric.parameters) }
  if (metric.type === 'JSON_VALID' && typeof metric.schema === 'string') return { schema: JSON.parse(metric.schema) }
  if (metric.type !== 'TOOL_CALL_MATCH') return {}
  return {
    tools: metric.tools?.map((tool) =>
      typeof tool === 'string' ? tool : { ...tool, arguments: parseJsonSetting(tool.arguments) },
    ),
  }
}

export function fingerprintMetric(metric: Metric, more = {}) {
  return fingerprint({ ...metric, ...parseJsonSettings(metric), ...IGNORED, ...more })
}

function fingerprintMetrics({ passThreshold = 1 }: Profile, metrics: Metric[], more: object) {
  const weighed = (metric: Metric) =>
    fingerprintMetric(metric, { ...more, ...(passThreshold < 1 && { weight: metric.weight }) })
  return [passThreshold, ...metrics.map(weighed).sort()].join()
}

/**
 * An item whose checks differ is not compared. So checks count here only through what lies outside the items: the
 * metrics that both jobs name with `use`, and whether the default metrics yield to them.
 */
function haveSameMetrics(before: Profile, after: Profile, more = {}) {
  const areSame = (pick: (profile: Profile) => Metric[]) =>
    fingerprintMetrics(before, pick(before), more) === fingerprintMetrics(after, pick(after), more)
  const without = ({ metrics }: Profile, labels: string[]) => metrics.filter(({ label }) => !labels.includes(label))
  const listUnnamed = (profile: Profile) => without(profile, listLabelsLimitedToUse(profile))
  const listInUse = (profile: Profile) =>
    without(profile, [...listLabelsLimitedToUse(profile), ...(profile.checks?.unusedDefaults ?? [])])
  const usedByBoth = listUsedLabels(before).filter((label) => listUsedLabels(after).includes(label))
  if (!usedByBoth.every((used) => areSame(({ metrics }) => metrics.filter(({ label }) => label === used)))) return false
  if (before.checks && after.checks && before.checks.replacesDefaults !== after.checks.replacesDefaults)
    return areSame(listInUse) && listInUse(after).length === 0
  return areSame(listUnnamed)
}

/** A check that names no model gets its provider's default, which may have changed. */
const haveSameJudges = (before: Profile, after: Profile) =>
  (before.checks?.judges ?? []).every(({ written, model }) =>
    (after.checks?.judges ?? []).every(
      (other) => !written || other.model === model || fingerprint(other.written ?? null) !== fingerprint(written),
    ),
  )

export const fingerprintSimulator = (simulator: NonNullable<Profile['simulator']>) =>
  fingerprint({ ...simulator, ...IGNORED, parameters: parseJsonSetting(simulator.parameters) })

export function findGradingMismatch(before: Profile, after: Profile): GradingMismatch | null {
  // A job has a simulator only if its items have goals, and those pair with no others.
  if (
    before.simulator &&
    after.simulator &&
    fingerprintSimulator(before.simulator) !== fingerprintSimulator(after.simulator)
  )
    return 'SIMULATOR'
  if (haveSameMetrics(before, after)) return haveSameJudges(before, after) ? null : 'JUDGE_MODEL'
  return haveSameMetrics(before, after, { model: undefined }) ? 'JUDGE_MODEL' : 'METRICS'
}

export type SharedMetric = Record<'before' | 'after', ScoreKey>

/** The metrics and checks that both have, in the later one's order. Checks are matched by their label. */
export function listSharedMetrics(before: Profile, after: Profile): SharedMetric[] {
  const areJudgesAlike = haveSameJudges(before, after)
  const identify = ({ metric, label, turn }: ScoreKey) =>
    metric ? fingerprintMetric(metric, { turn }) : `check ${label}`
  const keys = listScoreKeys(before)
  const free: (string | null)[] = keys.map(identify)
  return listScoreKeys(after).flatMap((key) => {
    const match = free.indexOf(identify(key))
    if (match < 0 || (!key.metric && !areJudgesAlike && scoreSource(key) === 'JUDGE')) return []
    free[match] = null
    return { before: keys[match] as ScoreKey, after: key }
  })
}
