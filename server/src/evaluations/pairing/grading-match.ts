// Whether two jobs were graded alike. Metrics are matched by their options, not by label, position or provider's id.
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import { fingerprint } from '../../platform/fingerprint.ts'

export type GradingMismatch = 'METRICS' | 'JUDGE_MODEL' | 'SIMULATOR'

const IGNORED = {
  label: undefined,
  provider: undefined,
  headerNames: undefined,
  weight: undefined,
  ifExpected: undefined,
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

function fingerprintMetric(metric: Metric, more = {}) {
  return fingerprint({ ...metric, ...parseJsonSettings(metric), ...IGNORED, ...more })
}

function fingerprintProfile({ metrics, passThreshold = 1 }: Profile, more = {}) {
  const weighed = (metric: Metric) =>
    fingerprintMetric(metric, { ...more, ...(passThreshold < 1 && { weight: metric.weight }) })
  return [passThreshold, ...metrics.map(weighed).sort()].join()
}

const fingerprintSimulator = (simulator: NonNullable<Profile['simulator']>) =>
  fingerprint({ ...simulator, ...IGNORED, parameters: parseJsonSetting(simulator.parameters) })

export function findGradingMismatch(before: Profile, after: Profile): GradingMismatch | null {
  // A job has a simulator only if its items have goals, and those pair with no others.
  if (
    before.simulator &&
    after.simulator &&
    fingerprintSimulator(before.simulator) !== fingerprintSimulator(after.simulator)
  )
    return 'SIMULATOR'
  if (fingerprintProfile(before) === fingerprintProfile(after)) return null
  const anyModel = { model: undefined }
  return fingerprintProfile(before, anyModel) === fingerprintProfile(after, anyModel) ? 'JUDGE_MODEL' : 'METRICS'
}

export type SharedMetric = Record<'before' | 'after', Metric>

/** The metrics that both have, in the later one's order. */
export function listSharedMetrics(before: Profile, after: Profile): SharedMetric[] {
  const free: (string | null)[] = before.metrics.map((metric) => fingerprintMetric(metric))
  return after.metrics.flatMap((metric) => {
    const match = free.indexOf(fingerprintMetric(metric))
    if (match < 0) return []
    free[match] = null
    return { before: before.metrics[match] as Metric, after: metric }
  })
}
