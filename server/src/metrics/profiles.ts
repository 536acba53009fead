import { badInput } from '@broks-forge/sdk/errors'
import { PRESETS } from '@broks-forge/sdk/presets'
import {
  metricSchema,
  profileVersionSchema,
  type Metric,
  type MetricInput,
  type Profile,
} from '@broks-forge/sdk/schema/metric'
import { storedProfileSchema } from '@broks-forge/sdk/schema/stored-profile'
import type * as z from 'zod'
import { requireAllowedUrl } from '../access/targets/targets.ts'
import type { Context } from '../platform/context.ts'
import { createJsonParser } from '../platform/database/stored-json.ts'
import { canEmbed } from '../providers/pin.ts'
import { requireProvider } from '../providers/providers.ts'
import { recordProviderUse } from '../providers/uses.ts'
import { createVersioning } from '../versions/versioning.ts'
import { addVersionWithSecrets } from '../versions/secret-versions.ts'
import { toHeaderSecrets } from '../versions/secrets.ts'
import { pinMetrics } from './pin-metrics.ts'
import { createScorer } from './scorers.ts'

export const parseProfile = createJsonParser('Version', 'content', storedProfileSchema)

/** What grades a job that names no profile. An item with no expected value is left unscored. */
export const defaultProfile = (): Profile => ({
  metrics: pinMetrics([{ type: 'NON_EMPTY' }, { type: 'EXACT_MATCH' }].map((metric) => metricSchema.parse(metric))),
})

/** A header is stored by origin and name, so two scorers on one origin cannot give one header two values. */
function refuseClashingHeaders(scorers: Extract<MetricInput, { type: 'CUSTOM' }>[]) {
  const values = new Map<string, string>()
  for (const { url, headers = {} } of scorers) {
    for (const [name, value] of Object.entries(headers)) {
      const key = `${name.toLowerCase()} for ${new URL(url).origin}`
      if (value === null) continue
      if ((values.get(key) ?? value) !== value)
        throw badInput(`Two metrics give different values to the header ${key}.`, 'metrics')
      values.set(key, value)
    }
  }
}

type Input = z.output<typeof profileVersionSchema>

function expandPreset({ preset, judge, metrics = [], simulator }: Input) {
  if (!preset && !simulator && metrics.length === 0) throw badInput('A profile needs metrics or a preset.', 'metrics')
  const fromPreset = (preset ? PRESETS[preset].metrics : []).map((metric) => {
    if (!('rubric' in metric)) return metricSchema.parse(metric)
    if (!judge) throw badInput(`The preset ${preset} has a judge metric. Choose its provider (\`judge\`).`, 'judge')
    return metricSchema.parse({ ...metric, provider: judge })
  })
  return [...fromPreset, ...metrics]
}

/** The judges and the simulator. */
export const listModelUsers = ({ metrics, simulator }: Profile) => [
  ...metrics.filter((metric) => 'provider' in metric),
  ...(simulator ? [simulator] : []),
]

export type WantedModel = Pick<NonNullable<Profile['simulator']>, 'provider' | 'model'> &
  Partial<Pick<Metric, 'type' | 'label'>>

export async function requireMetricProvider(ctx: Context, projectId: string, metric: WantedModel) {
  const provider = await requireProvider(ctx, projectId, metric.provider)
  const { name, type } = provider
  if (metric.type !== 'SEMANTIC_SIMILARITY' || canEmbed(type)) return provider
  throw badInput(
    `The metric ${metric.label} needs embeddings, which the provider "${name}" (\`${type}\`) does not offer.`,
    'metrics',
  )
}

/** Replaces each provider's name with its id, and gives their UUIDs. */
async function resolveProviders(ctx: Context, projectId: string, profile: Profile) {
  const used = new Set<string>()
  for (const user of listModelUsers(profile)) {
    const { id } = await requireMetricProvider(ctx, projectId, user)
    user.provider = `provider:${id}`
    used.add(id)
  }
  return [...used]
}

export const profiles = createVersioning('PROFILE', profileVersionSchema, async (ctx, profile, input) => {
  const { passThreshold, simulator, notes, secretsFrom } = input
  const metrics = expandPreset(input)
  const content: Profile = { metrics: pinMetrics(metrics), passThreshold, simulator }
  content.metrics.forEach(createScorer)
  const providerIds = await resolveProviders(ctx, profile.projectId, content)
  const remote = metrics.filter((metric) => metric.type === 'CUSTOM')
  refuseClashingHeaders(remote)
  for (const { url } of remote) await requireAllowedUrl(ctx, profile.organizationId, url)
  const headers = remote.flatMap((scorer) => toHeaderSecrets(scorer.url, scorer.headers))
  const version = await addVersionWithSecrets(ctx, profile, { content, headers, notes, secretsFrom })
  await recordProviderUse(ctx, version.id, providerIds)
  return version
})
