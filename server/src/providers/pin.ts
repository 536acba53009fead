import { PROVIDER_TYPES, type ProviderType } from '@broks-forge/sdk/schema/provider'
import * as z from 'zod'
import type { Provider } from '../../generated/prisma/client.ts'
import type { AllowedTarget } from '../platform/network/address-rules.ts'
import { createJsonParser } from '../platform/database/stored-json.ts'
import { PROVIDER_CATALOG } from './catalog.ts'
import { withBaseUrl } from './pasted-url.ts'

const settingsSchema = z.object({
  region: z.string().optional(),
  cloudProject: z.string().optional(),
  location: z.string().optional(),
  headerNames: z.array(z.string()),
})

const pricesSchema = z.object({ input: z.number(), output: z.number(), cachedInput: z.number().optional() }).nullable()

/** Everything about a provider but its secrets, as plain JSON for a job to store. */
export const providerPinSchema = settingsSchema.extend({
  /** The bare UUID. */
  id: z.string(),
  name: z.string(),
  type: z.enum(PROVIDER_TYPES),
  url: z.string(),
  model: z.string().nullable(),
  prices: pricesSchema,
  requestsPerMinute: z.number().nullable(),
})

export type ProviderSettings = z.output<typeof settingsSchema>
export type ProviderPin = z.output<typeof providerPinSchema>

const parseProviderSettings = createJsonParser('Provider', 'settings', settingsSchema.partial())
const parsePrices = createJsonParser('Provider', 'prices', pricesSchema)

export function toProviderPin(provider: Provider): ProviderPin {
  const { id, name, type, url, model, requestsPerMinute } = provider
  const columns = { id, name, type: type as ProviderType, url, model, prices: parsePrices(provider), requestsPerMinute }
  return withBaseUrl({ ...columns, headerNames: [], ...parseProviderSettings(provider) })
}

const OLLAMA_HOSTS = ['localhost:11434', '127.0.0.1:11434', 'host.docker.internal:11434']

/** What calls to this provider may reach beyond the organization's own list. The type grants it, never the URL. */
export function providerAllowedTargets({ type, url }: Pick<ProviderPin, 'type' | 'url'>): AllowedTarget[] {
  const { host, origin } = new URL(url)
  return type === 'OLLAMA' && OLLAMA_HOSTS.includes(host) ? [{ origin }] : []
}

export const canEmbed = (type: string) => PROVIDER_CATALOG[type as ProviderType].embeds === true
