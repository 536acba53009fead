// What an agent version calls: a URL of its own, a provider, or code that a runner has.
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

const NEEDS_TARGET = 'An agent needs a url, or in its place a provider, a module or a command.'

type Tenancy = Pick<Artifact, 'organizationId' | 'projectId'>

/** It stands where code would have a URL. No connection can be made to it. */
export const CODE_URL = 'runner:code'

type Place = Pick<StoredAgentSettings, 'module' | 'command' | 'codeHash'> & { runOn?: 'SERVER' | 'CLIENT' | undefined }

/** As it is stored: absent for the server. */
export function resolveRunOn({ module, command, codeHash, runOn }: Place) {
  if ((module ?? command ?? codeHash) === undefined) return runOn === 'CLIENT' ? runOn : undefined
  if (runOn === 'SERVER') throw badInput('The server never runs your code. Remove runOn.', 'runOn')
  if (!codeHash) throw badInput('Code needs its codeHash, which `forge eval` and the SDK send.', 'codeHash')
  return 'CLIENT'
}

function checkRunnerTarget({ url, provider, module, command, codeHash, protocol, headerNames }: StoredAgentSettings) {
  if (provider !== undefined) throw badInput('The server calls providers, so one takes no code or runOn.', 'provider')
  if (codeHash === undefined) {
    if (headerNames.length > 0)
      throw badInput('With runOn: CLIENT, the runner adds the headers, and the server must not hold them.', 'headers')
    if (url === undefined || protocol === 'MODEL' || protocol === 'CODE') throw badInput(NEEDS_TARGET, 'url')
  } else if ((module && command) || url !== undefined) throw badInput(NEEDS_TARGET, 'url')
  else if (headerNames.length > 0 || (protocol !== 'JSON' && protocol !== 'CODE'))
    throw badInput('A function or a command takes no protocol, headers or auth.', 'protocol')
}

/** The model is the job's, else the version's, else the provider's default. */
export function withProvider(stored: StoredAgentSettings, provider: Provider | null): AgentSettings {
  if (stored.codeHash) return { ...stored, protocol: 'CODE', url: CODE_URL }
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
  if (stored.runOn) {
    checkRunnerTarget(stored)
    return { settings: withProvider(stored, null), provider: null }
  }
  if (stored.provider === undefined) {
    if (url === undefined || protocol === 'MODEL' || protocol === 'CODE') throw badInput(NEEDS_TARGET, 'url')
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
