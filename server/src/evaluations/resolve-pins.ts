// Resolves what a job will run. Every mistake that can be known beforehand is refused here, before any call.
import { badInput } from '@broks-forge/sdk/errors'
import { compilePrompt } from '@broks-forge/sdk/prompt'
import type { StoredSettings } from '@broks-forge/sdk/schema/agent'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { requireCallable } from '../access/targets.ts'
import { requireBacking } from '../agents/backing.ts'
import { protocolFor } from '../agents/protocols.ts'
import { firstFault, requireVariables } from '../datasets/variables.ts'
import { defaultProfile, profileOf, requireProviderOf } from '../metrics/profiles.ts'
import { scorerFor } from '../metrics/scorers.ts'
import type { Context } from '../platform/context.ts'
import { templateOf } from '../prompts/prompts.ts'
import { droppedParameters } from '../providers/dropped-parameters.ts'
import { pinOf } from '../providers/pin.ts'
import { requireUsable, type ProviderDraft } from '../providers/providers.ts'
import type { SavedVersion } from '../versions/secret-versions.ts'
import type { VersionWithArtifact } from '../versions/versions.ts'
import { promptVariables } from './columns-read.ts'
import type { Pins } from './pins.ts'
import { RULES } from './regrading.ts'
import { unsentInput } from './unsent-input.ts'

export interface Subjects {
  agent: VersionWithArtifact & SavedVersion
  dataset: VersionWithArtifact
  prompt?: VersionWithArtifact | undefined
  profile?: (VersionWithArtifact & SavedVersion) | undefined
  /** Those that the request described. */
  providers?: ProviderDraft[]
}

type Providers = NonNullable<Pins['providers']>

/** Adds the provider to `providers`, and gives the model that `user` will ask it for. */
async function pinModel(
  ctx: Context,
  { agent }: Subjects,
  providers: Providers,
  user: string,
  wanted: Extract<Metric, { provider: string }>,
) {
  const provider = await requireProviderOf(ctx, agent.artifact.projectId, wanted)
  await requireUsable(ctx, provider)
  providers[wanted.provider] = pinOf(provider)
  const model = wanted.model ?? provider.model
  if (!model)
    throw badInput(`${user} has no model. Name one, or give the provider "${provider.name}" a default.`, 'model')
  return model
}

export async function pinAgent(ctx: Context, subjects: Subjects, stored: StoredSettings) {
  const { dataset, prompt } = subjects
  const { settings: agent, provider } = await requireBacking(ctx, dataset.artifact, stored)
  const providers: Providers = provider ? { [`provider:${provider.id}`]: pinOf(provider) } : {}
  let inRequest = protocolFor(agent).placeholders
  if (prompt) {
    if (!inRequest.some(({ name }) => name === 'input')) {
      throw badInput("The prompt would never be sent: the agent's body has no {{input}}, which stands for it.")
    }
    inRequest = inRequest.filter(({ name }) => name !== 'input')
    const inPrompt = compilePrompt(templateOf(prompt)).placeholders
    await requireVariables(ctx.db, dataset, inPrompt, { user: 'The prompt', withExpected: false })
  }
  await requireVariables(ctx.db, dataset, inRequest, { user: "The agent's body", withExpected: false })
  const read = prompt && { promptVariables: promptVariables(templateOf(prompt)) }
  return { agent, providers, ...read, readingRules: RULES, unsentInput: unsentInput(subjects) }
}

export async function pinProfile(ctx: Context, subjects: Subjects) {
  const { dataset, profile: version } = subjects
  const providers: Providers = {}
  const profile = version ? structuredClone(profileOf(version)) : defaultProfile()
  // The default metrics ask nothing of the items: what they cannot check is left unscored.
  for (const metric of version ? profile.metrics : []) {
    const user = `The metric ${metric.label}`
    const { needs = [], faultOf } = scorerFor(metric)
    await requireVariables(ctx.db, dataset, needs, { user, withExpected: true })
    const found = faultOf && (await firstFault(ctx.db, dataset, faultOf))
    if (found) throw badInput(`${user} cannot check item ${found.sequence}: ${found.fault}.`, 'metrics')
    if (metric.type === 'CUSTOM') await requireCallable(ctx, dataset.artifact.organizationId, metric.url)
    if ('provider' in metric) metric.model = await pinModel(ctx, subjects, providers, user, metric)
  }
  return { profile, profileId: version?.artifactId, providers, gradingRules: RULES }
}

/** Adds the parameters that will not reach the agent's model, or a judge's, as they were written. */
export async function withDropped(pins: Pins): Promise<Pins> {
  const dropped: NonNullable<Pins['droppedParameters']> = []
  for (const user of [pins.agent, ...pins.profile.metrics]) {
    if (!('parameters' in user)) continue
    const { provider = '', model = '', parameters } = user
    const pin = pins.providers?.[provider]
    const names = pin ? await droppedParameters(pin, model, parameters) : []
    if (names.length > 0) dropped.push({ model, names })
  }
  return dropped.length > 0 ? { ...pins, droppedParameters: dropped } : pins
}
