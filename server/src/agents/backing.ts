// What an agent version calls: a URL of its own, or a provider.
import { badInput } from '@broks-forge/sdk/errors'
import type { AgentSettings, StoredSettings } from '@broks-forge/sdk/schema/agent'
import type { Artifact, Provider } from '../../generated/prisma/client.ts'
import { allowedTargets, requireCallable } from '../access/targets.ts'
import type { Context, Services } from '../platform/context.ts'
import { redactable, type OpenSecret } from '../platform/inline-secrets.ts'
import { createRedactor } from '../platform/redact.ts'
import type { Send } from '../platform/send.ts'
import { modelClient } from '../providers/client.ts'
import { allowedFor, pinOf } from '../providers/pin.ts'
import { requireProvider, requireUsable } from '../providers/providers.ts'
import { openSecrets, secretValues } from '../providers/secrets.ts'

type Tenancy = Pick<Artifact, 'organizationId' | 'projectId'>

/** The model is the job's, else the version's, else the provider's default. */
export function withProvider(stored: StoredSettings, provider: Provider | null): AgentSettings {
  if (!provider) return stored as AgentSettings
  const model = stored.model ?? provider.model ?? undefined
  return { ...stored, protocol: 'MODEL', provider: `provider:${provider.id}`, url: provider.url, model }
}

/** Refuses an agent that the server may not call. */
export async function requireBacking(ctx: Context, { organizationId, projectId }: Tenancy, stored: StoredSettings) {
  const { url, protocol, headerNames } = stored
  if (stored.provider === undefined) {
    if (url === undefined || protocol === 'MODEL')
      throw badInput('An agent needs a url, or a provider in its place.', 'url')
    await requireCallable(ctx, organizationId, url)
    return { settings: withProvider(stored, null), provider: null }
  }
  if (url !== undefined || headerNames.length > 0 || (protocol !== 'JSON' && protocol !== 'MODEL')) {
    throw badInput("An agent with a provider takes no url, protocol or headers: those are the provider's.", 'provider')
  }
  const provider = await requireProvider(ctx, projectId, stored.provider)
  await requireUsable(ctx, provider)
  return { settings: withProvider(stored, provider), provider }
}

/** What a call outside any job needs: its allowed targets, a redactor, and the provider's client. */
export async function accessFor(
  services: Services,
  organizationId: string,
  own: OpenSecret[],
  provider: Provider | null,
) {
  const pin = provider && pinOf(provider)
  const secrets = pin && (await openSecrets(services, pin))
  return {
    allowed: [...(await allowedTargets(services, organizationId)), ...(pin ? allowedFor(pin) : [])],
    proxy: services.config.proxy,
    redact: createRedactor([...redactable(own), ...(secrets ? secretValues(secrets) : [])]),
    clientOn(send: Send) {
      if (!pin || !secrets) throw new Error('The agent has no provider')
      return modelClient(pin, secrets, send)
    },
  }
}
