// What an agent version calls: a URL of its own, or a provider.
import { badInput } from '@broks-forge/sdk/errors'
import type { AgentSettings, StoredAgentSettings } from '@broks-forge/sdk/schema/agent'
import type { Artifact, Provider } from '../../generated/prisma/client.ts'
import { loadAllowedTargets, requireAllowedUrl } from '../access/targets/targets.ts'
import type { Context, Services } from '../platform/context.ts'
import { toRedactorEntries, type PlainSecret } from '../platform/secrets/inline-secrets.ts'
import { createRedactor } from '../platform/secrets/redact.ts'
import type { Send } from '../platform/network/send.ts'
import { createModelClient } from '../providers/calls/client.ts'
import { providerAllowedTargets, toProviderPin } from '../providers/pin.ts'
import { requireProvider, requireUsableProvider } from '../providers/providers.ts'
import { openProviderSecrets, providerSecretValues } from '../providers/secrets.ts'

type Tenancy = Pick<Artifact, 'organizationId' | 'projectId'>

/** The model is the job's, else the version's, else the provider's default. */
export function withProvider(stored: StoredAgentSettings, provider: Provider | null): AgentSettings {
  if (!provider) return stored as AgentSettings
  const model = stored.model ?? provider.model ?? undefined
  return { ...stored, protocol: 'MODEL', provider: `provider:${provider.id}`, url: provider.url, model }
}

/** Refuses an agent that the server may not call. */
export async function requireAgentTarget(
  ctx: Context,
  { organizationId, projectId }: Tenancy,
  stored: StoredAgentSettings,
) {
  const { url, protocol, headerNames } = stored
  if (stored.provider === undefined) {
    if (url === undefined || protocol === 'MODEL')
      throw badInput('An agent needs a url, or a provider in its place.', 'url')
    await requireAllowedUrl(ctx, organizationId, url)
    return { settings: withProvider(stored, null), provider: null }
  }
  if (url !== undefined || headerNames.length > 0 || (protocol !== 'JSON' && protocol !== 'MODEL')) {
    throw badInput("An agent with a provider takes no url, protocol or headers: those are the provider's.", 'provider')
  }
  const provider = await requireProvider(ctx, projectId, stored.provider)
  await requireUsableProvider(ctx, provider)
  return { settings: withProvider(stored, provider), provider }
}

/** What a call outside any job needs: its allowed targets, a redactor, and the provider's client. */
export async function loadCallAccess(
  services: Services,
  organizationId: string,
  own: PlainSecret[],
  provider: Provider | null,
) {
  const pin = provider && toProviderPin(provider)
  const secrets = pin && (await openProviderSecrets(services, pin))
  return {
    allowed: [...(await loadAllowedTargets(services, organizationId)), ...(pin ? providerAllowedTargets(pin) : [])],
    proxy: services.config.proxy,
    redact: createRedactor([...toRedactorEntries(own), ...(secrets ? providerSecretValues(secrets) : [])]),
    clientOn(send: Send) {
      if (!pin || !secrets) throw new Error('The agent has no provider')
      return createModelClient(pin, secrets, send)
    },
  }
}
