// Resolves what a job will run. Every mistake that can be known beforehand is refused here, before any call.
import { requireCallable } from '../access/targets.ts'
import type { StoredSettings } from '../agents/agent-schema.ts'
import { requireBacking } from '../agents/backing.ts'
import { protocolFor } from '../agents/protocols.ts'
import { datasetContent } from '../datasets/item.ts'
import { requireVariables } from '../datasets/items.ts'
import type { Metric } from '../metrics/metric-schema.ts'
import { defaultProfile, profileOf, requireProviderOf } from '../metrics/profiles.ts'
import { scorerFor } from '../metrics/scorers.ts'
import type { Context } from '../platform/context.ts'
import { badInput } from '../platform/errors.ts'
import { placeholdersOf } from '../platform/template.ts'
import { templateOf } from '../prompts/prompts.ts'
import { promptTemplate } from '../prompts/render.ts'
import { pinOf } from '../providers/pin.ts'
import { requireUsable } from '../providers/providers.ts'
import type { VersionWithArtifact } from '../versions/versions.ts'
import type { Pins } from './pins.ts'

export interface Subjects {
  agent: VersionWithArtifact
  dataset: VersionWithArtifact
  prompt?: VersionWithArtifact | undefined
  profile?: VersionWithArtifact | undefined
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

export async function pinAgent(ctx: Context, { dataset, prompt }: Subjects, stored: StoredSettings) {
  const { settings: agent, provider } = await requireBacking(ctx, dataset.artifact, stored)
  const providers: Providers = provider ? { [`provider:${provider.id}`]: pinOf(provider) } : {}
  let inRequest = protocolFor(agent).placeholders
  if (prompt) {
    if (!inRequest.some(({ name }) => name === 'input')) {
      throw badInput("The prompt would never be sent: the agent's body has no {{input}}, which stands for it.")
    }
    inRequest = inRequest.filter(({ name }) => name !== 'input')
    const inPrompt = placeholdersOf(promptTemplate(templateOf(prompt)))
    await requireVariables(ctx.db, dataset, inPrompt, { user: 'The prompt', withExpected: false })
  }
  await requireVariables(ctx.db, dataset, inRequest, { user: "The agent's body", withExpected: false })
  return { agent, providers }
}

export async function pinProfile(ctx: Context, subjects: Subjects) {
  const { dataset, profile: version } = subjects
  const providers: Providers = {}
  const profile = structuredClone(
    version ? profileOf(version) : defaultProfile(datasetContent(dataset).expectedCount > 0),
  )
  for (const metric of profile.metrics) {
    const user = `The metric ${metric.label}`
    await requireVariables(ctx.db, dataset, scorerFor(metric).needs ?? [], { user, withExpected: true })
    if (metric.type === 'CUSTOM') await requireCallable(ctx, dataset.artifact.organizationId, metric.url)
    if ('provider' in metric) metric.model = await pinModel(ctx, subjects, providers, user, metric)
  }
  return { profile, profileId: version?.artifactId, providers }
}
