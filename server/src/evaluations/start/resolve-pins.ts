// Resolves what a job will run. Every mistake that can be known beforehand is refused here, before any call.
import { badInput } from '@broks-forge/sdk/errors'
import { compilePrompt, RUN_MESSAGES } from '@broks-forge/sdk/prompt'
import type { StoredAgentSettings } from '@broks-forge/sdk/schema/agent'
import { requireAllowedUrl } from '../../access/targets/targets.ts'
import { requireAgentTarget } from '../../agents/agent-target.ts'
import { createProtocol } from '../../agents/protocols/protocols.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { hasConversations } from '../../datasets/items/scenario.ts'
import { findFirstInvalidItem, requireVariables } from '../../datasets/items/variables.ts'
import { listGeneralMetrics } from '../../metrics/applied-metrics.ts'
import {
  defaultProfile,
  listModelUsers,
  parseProfile,
  requireMetricProvider,
  type WantedModel,
} from '../../metrics/profiles.ts'
import { createScorer } from '../../metrics/scorers.ts'
import type { Context } from '../../platform/context.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'
import { findDroppedParameters } from '../../providers/calls/dropped-parameters.ts'
import { toProviderPin } from '../../providers/pin.ts'
import { requireUsableProvider, type ProviderDraft } from '../../providers/providers.ts'
import type { SavedVersion } from '../../versions/secret-versions.ts'
import type { VersionWithArtifact } from '../../versions/versions.ts'
import { listPromptVariables } from '../pairing/columns-read.ts'
import type { Pins } from '../jobs/pins.ts'
import { GRADING_RULES_VERSION } from '../baselines/regrading.ts'
import { findUnusedDefaults, pinChecks, requireItemsOfPartialMetrics } from './resolve-checks.ts'
import { requireSendableFiles } from './sendable-files.ts'
import { explainUnsentInput } from './unsent-input.ts'

export interface JobVersions {
  agent: VersionWithArtifact & SavedVersion
  dataset: VersionWithArtifact
  prompt?: VersionWithArtifact | undefined
  profile?: (VersionWithArtifact & SavedVersion) | undefined
  /** Those that the request described. */
  providers?: ProviderDraft[]
}

type Providers = NonNullable<Pins['providers']>

/** Adds the provider to `providers`, and gives its id and the model that `user` will ask it for. */
async function pinModel(ctx: Context, { agent }: JobVersions, providers: Providers, user: string, wanted: WantedModel) {
  const provider = await requireMetricProvider(ctx, agent.artifact.projectId, wanted)
  await requireUsableProvider(ctx, provider)
  const id = `provider:${provider.id}`
  providers[id] = toProviderPin(provider)
  const model = wanted.model ?? provider.model
  if (!model)
    throw badInput(`${user} has no model. Name one, or give the provider "${provider.name}" a default.`, 'model')
  return { provider: id, model }
}

export async function pinAgent(ctx: Context, subjects: JobVersions, stored: StoredAgentSettings) {
  const { dataset, prompt } = subjects
  const { settings: agent, provider } = await requireAgentTarget(ctx, dataset.artifact, stored)
  const providers: Providers = provider ? { [`provider:${provider.id}`]: toProviderPin(provider) } : {}
  const protocol = createProtocol(agent)
  requireSendableFiles(agent, Object.values(providers)[0], datasetContent(dataset))
  let inRequest = protocol.placeholders
  if (prompt) {
    if (!inRequest.some(({ name }) => name === 'input') && !protocol.sendsMessages) {
      throw badInput("The prompt would never be sent: the agent's body has no {{input}}, which stands for it.")
    }
    inRequest = inRequest.filter(({ name }) => name !== 'input')
    const inPrompt = compilePrompt(getPromptTemplate(prompt)).placeholders.filter(({ name }) => name !== RUN_MESSAGES)
    await requireVariables(ctx.db, dataset, inPrompt, { user: 'The prompt', withExpected: false })
  }
  await requireVariables(ctx.db, dataset, inRequest, { user: "The agent's body", withExpected: false })
  const read = prompt && { promptVariables: listPromptVariables(getPromptTemplate(prompt)) }
  const remembers =
    agent.protocol !== 'JSON' ||
    protocol.usesSession ||
    protocol.sendsMessages ||
    read?.promptVariables.includes(RUN_MESSAGES)
  const lacksHistory = (hasConversations(datasetContent(dataset)) && !remembers) || undefined
  return {
    agent,
    providers,
    lacksHistory,
    ...read,
    readingRules: GRADING_RULES_VERSION,
    unsentInput: explainUnsentInput(subjects),
  }
}

/** A re-score holds no conversation, so it keeps the simulator of its `source`. */
export async function pinProfile(ctx: Context, subjects: JobVersions, source?: Pins['profile']) {
  const { dataset, profile: version } = subjects
  const providers: Providers = {}
  const profile = version ? structuredClone(parseProfile(version)) : defaultProfile()
  const isDefault = !version || profile.metrics.length === 0
  if (isDefault) profile.metrics = defaultProfile().metrics
  const pin = (user: string, wanted: WantedModel) => pinModel(ctx, subjects, providers, user, wanted)
  const checks = await pinChecks(datasetContent(dataset), profile.metrics, isDefault, pin)
  if (checks) profile.checks = checks
  // The default metrics ask nothing of the items: what they cannot check is left unscored.
  for (const metric of isDefault ? [] : profile.metrics) {
    const user = `The metric ${metric.label}`
    const { needs = [], validateItem } = listGeneralMetrics(profile).includes(metric) ? createScorer(metric) : {}
    await requireVariables(ctx.db, dataset, needs, { user, withExpected: true })
    const found = validateItem && (await findFirstInvalidItem(ctx.db, dataset, validateItem))
    if (found) throw badInput(`${user} cannot check item ${found.sequence}: ${found.fault}.`, 'metrics')
    if (metric.type === 'CUSTOM') await requireAllowedUrl(ctx, dataset.artifact.organizationId, metric.url)
    if ('provider' in metric) Object.assign(metric, await pin(user, metric))
  }
  if (!isDefault) await requireItemsOfPartialMetrics(ctx.db, dataset, profile)
  else if (profile.checks) profile.checks.unusedDefaults = await findUnusedDefaults(ctx.db, dataset, profile)
  const { simulator } = profile
  if (source || !datasetContent(dataset).roles?.goal) profile.simulator = source?.simulator
  else if (simulator) Object.assign(simulator, await pin('The simulator', simulator))
  else
    throw badInput(
      'Items with a goal need a profile with a simulator (`simulator`), the model that plays the user.',
      'simulator',
    )
  return { profile, profileId: version?.artifactId, providers, gradingRules: GRADING_RULES_VERSION }
}

/** Adds the parameters that will not reach the agent's model, or a judge's, as they were written. */
export async function addDroppedParameters(pins: Pins): Promise<Pins> {
  const dropped: NonNullable<Pins['droppedParameters']> = []
  for (const user of [pins.agent, ...listModelUsers(pins.profile), ...(pins.profile.checks?.judges ?? [])]) {
    if (!('parameters' in user)) continue
    const { provider = '', model = '', parameters } = user
    const pin = pins.providers?.[provider]
    const names = pin ? await findDroppedParameters(pin, model, parameters) : []
    if (names.length > 0) dropped.push({ model, names })
  }
  return dropped.length > 0 ? { ...pins, droppedParameters: dropped } : pins
}
