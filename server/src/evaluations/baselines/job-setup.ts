// What a job pinned, with names in place of ids, so that it can be exported and compared on any server.
import type { Json } from '@broks-forge/sdk/json'
import { storedJson } from '@broks-forge/sdk/schema/json-setting'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { storedProfileSchema } from '@broks-forge/sdk/schema/stored-profile'
import * as z from 'zod'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { datasetContent, rolesSchema } from '../../datasets/items/item.ts'
import type { Context } from '../../platform/context.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { diffFields, type FieldChange } from '../../versions/diff.ts'
import { loadVersion } from '../../versions/versions.ts'
import { parsePins } from '../jobs/pins.ts'

const namedSchema = z.object({ name: z.string(), number: z.number() })

/** A file may come from any Forge, so only this much of its metrics is sure. `canRun` checks one before it is run. */
const labelledSchema = z.object({ type: z.string(), label: z.string() })
const exportedMetricSchema = z.custom<Metric>(
  (metric) => z.validate(labelledSchema, metric),
  'needs a type and a label',
)

export const setupSchema = z.object({
  agent: namedSchema.extend({ label: z.string().nullable(), settings: z.record(z.string(), storedJson.optional()) }),
  model: z.string().nullable(),
  prompt: namedSchema.extend({ template: z.string() }).nullable(),
  dataset: namedSchema.extend({ fingerprint: z.string(), itemCount: z.number(), roles: rolesSchema.optional() }),
  profile: storedProfileSchema.extend({ metrics: z.array(exportedMetricSchema) }),
  readingRules: z.number().optional(),
  gradingRules: z.number().optional(),
  trials: z.number(),
  /** Set if the job chose its own number of trials. */
  maxTrials: z.number().optional(),
})

type Named = z.output<typeof namedSchema>
export type JobSetup = z.output<typeof setupSchema>

async function loadNamedVersion(ctx: Context, versionId: string) {
  const version = await loadVersion(ctx, versionId)
  return { version, name: { name: (await loadArtifact(ctx, version.artifactId)).name, number: version.number } }
}

export async function loadJobSetup(ctx: Context, job: EvaluationJob): Promise<JobSetup> {
  const [agent, dataset, prompt] = await Promise.all([
    loadNamedVersion(ctx, job.agentVersionId),
    loadNamedVersion(ctx, job.datasetVersionId),
    job.promptVersionId ? loadNamedVersion(ctx, job.promptVersionId) : null,
  ])
  const pins = parsePins(job)
  const { simulator, checks } = pins.profile
  const withProviderName = <Part extends object>(part: Part) =>
    'provider' in part ? { ...part, provider: pins.providers?.[String(part.provider)]?.name } : part
  const { label = null, model = null, ...settings } = withProviderName(pins.agent)
  return {
    // Code has no URL but a stand-in.
    agent: { ...agent.name, label, settings: settings.codeHash ? { ...settings, url: undefined } : settings },
    model,
    prompt: prompt && { ...prompt.name, template: getPromptTemplate(prompt.version) },
    dataset: {
      ...dataset.name,
      fingerprint: dataset.version.fingerprint,
      itemCount: datasetContent(dataset.version).itemCount,
      roles: datasetContent(dataset.version).roles,
    },
    profile: {
      ...pins.profile,
      metrics: pins.profile.metrics.map(withProviderName),
      simulator: simulator && (withProviderName(simulator) as typeof simulator),
      checks: checks && {
        ...checks,
        keys: checks.keys.map(withProviderName),
        judges: checks.judges.map(withProviderName),
      },
    },
    readingRules: pins.readingRules,
    gradingRules: pins.gradingRules,
    trials: job.trials,
    maxTrials: job.maxTrials ?? undefined,
  }
}

export const formatSetupVersion = ({ name, number, label }: Named & { label?: string | null }) =>
  `${name} v${number}${label ? ` (${label})` : ''}`

/** For each pin, how to name it and what counts as a change. A version's number does not: it differs between servers. */
const PINS = {
  AGENT: ({ agent }) => [formatSetupVersion(agent), { name: agent.name, label: agent.label, ...agent.settings }],
  MODEL: ({ model }) => [model, { model }],
  PROMPT: ({ prompt }) => [prompt && formatSetupVersion(prompt), { template: prompt?.template }],
  DATASET: ({ dataset }) => [
    formatSetupVersion(dataset),
    { content: dataset.fingerprint.slice(0, 12), items: dataset.itemCount },
  ],
  // Checks are the dataset's.
  PROFILE: ({ profile: { checks: _checks, ...profile }, gradingRules = 1 }) => [
    profile.metrics.map(({ label }) => label).join(', '),
    { ...profile, metrics: profile.metrics.map(({ ifExpected: _, ...metric }) => metric), gradingRules },
  ],
  TRIALS: ({ trials, maxTrials }) => (maxTrials ? ['auto', { trials: 'auto' }] : [String(trials), { trials }]),
} satisfies Record<string, (setup: JobSetup) => [name: string | null, content: object]>

export type Pin = keyof typeof PINS

export interface PinChange {
  pin: Pin
  before: string | null
  after: string | null
  fields: FieldChange[]
}

export const formatPin = (setup: JobSetup, pin: Pin) => PINS[pin](setup)[0]

export function diffPins(earlier: JobSetup, later: JobSetup): PinChange[] {
  return (Object.keys(PINS) as Pin[]).flatMap((pin) => {
    const [[before, was], [after, is]] = [PINS[pin](earlier), PINS[pin](later)]
    const fields = diffFields(was as Json, is as Json)
    return fields.length > 0 ? { pin, before, after, fields } : []
  })
}
