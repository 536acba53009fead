import type { AllowedTarget } from '@broks-forge/sdk/network/address-rules'
import type { Prices, ProviderFields, ProviderType } from '@broks-forge/sdk/schema/provider'
import type { Provider } from '../../generated/prisma/client.ts'
import { CATALOG } from './catalog.ts'
import { withBaseUrl } from './pasted-url.ts'

/** The `settings` column. */
export type ProviderSettings = Pick<ProviderFields, 'region' | 'cloudProject' | 'location'> & { headerNames: string[] }

/** Everything about a provider but its secrets, as plain JSON for a job to store. */
export interface ProviderPin extends ProviderSettings {
  /** The bare UUID. */
  id: string
  name: string
  type: ProviderType
  url: string
  model: string | null
  prices: Prices | null
  requestsPerMinute: number | null
}

export const pinOf = ({ id, name, type, url, model, prices, requestsPerMinute, settings }: Provider): ProviderPin =>
  withBaseUrl({
    id,
    name,
    type: type as ProviderType,
    url,
    model,
    prices: prices as Prices | null,
    requestsPerMinute,
    headerNames: [],
    ...(settings as Partial<ProviderSettings>),
  })

const OLLAMA_HOSTS = ['localhost:11434', '127.0.0.1:11434', 'host.docker.internal:11434']

/** What calls to this provider may reach beyond the organization's own list. The type grants it, never the URL. */
export function allowedFor({ type, url }: Pick<ProviderPin, 'type' | 'url'>): AllowedTarget[] {
  const { host, origin } = new URL(url)
  return type === 'OLLAMA' && OLLAMA_HOSTS.includes(host) ? [{ origin }] : []
}

export const canEmbed = (type: string) => CATALOG[type as ProviderType].embeds
