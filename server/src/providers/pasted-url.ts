// Takes the URLs that people paste: with a trailing slash, of one endpoint, or of a bare host.
import { unescape } from 'node:querystring'
import type { ProviderFields, ProviderType } from '@broks-forge/sdk/schema/provider'
import { PROVIDER_CATALOG } from './catalog.ts'

// Only under a version is `/models` the list: some hosts have it as their base.
const OPENAI_ENDPOINT = /(\/(chat\/completions|completions|responses|embeddings)|(?<=\/v\d\w*)\/models)$/

/** What follows the base in a type's own endpoints. A group is named for the field that it states. */
const OWN_ENDPOINTS: Partial<Record<ProviderType, RegExp>> = {
  ANTHROPIC: /\/messages(\/count_tokens)?$/,
  AZURE_OPENAI: /(?<=\/deployments)\/(?<model>[^/]+)$/,
  AWS_BEDROCK: /\/(model\/(?<model>.+)\/(converse|invoke)[a-z-]*|foundation-models)$/,
  GOOGLE_GEMINI: /\/models\/(?<model>[^/:]+)(:\w+)?$|(?<=\/v\d\w*)\/openai$/,
  GOOGLE_VERTEX:
    /(\/projects\/(?<cloudProject>[\w.:-]+)\/locations\/(?<location>[\w-]+))?(\/publishers\/[\w-]+(\/models(\/(?<model>[^/:]+)(:\w+)?)?)?|\/endpoints\/openapi)?$/,
  COHERE: /(?<=\/v\d)\/(chat|embed)$/,
  OLLAMA: /\/(v1|api(\/(chat|generate|embed|tags|version))?)$/,
}

/** Azure's dated versions have a path for each deployment. Its v1 takes no such version. */
function azurePath(path: string, query: URLSearchParams) {
  if (!/^(\/openai(\/deployments)?)?$/.test(path)) return path
  return /^\d{4}-/.test(query.get('api-version') ?? '') ? '/openai/deployments' : '/openai/v1'
}

function basePath(type: ProviderType, path: string, { origin, searchParams }: URL) {
  if (type === 'AZURE_OPENAI') return azurePath(path, searchParams)
  const own = PROVIDER_CATALOG[type].url
  const isOtherApi = path === '' || (type === 'COHERE' && path.endsWith('/v1'))
  return isOtherApi && own?.startsWith(`${origin}/`) ? own.slice(origin.length) : path
}

type EndpointSettings = Pick<ProviderFields, 'type' | 'cloudProject' | 'location'> & {
  url: string
  model: string | null
}

/** With the base of the API as its URL. An endpoint gives the project and the location, and a model if none is set. */
export function withBaseUrl<Settings extends EndpointSettings>(settings: Settings): Settings {
  const { type } = settings
  const url = new URL(settings.url)
  const path = url.pathname.replace(/\/+$/, '').replace(OPENAI_ENDPOINT, '')
  const endpoint = OWN_ENDPOINTS[type]?.exec(path)
  const { model, cloudProject, location } = endpoint?.groups ?? {}
  // Google's streaming endpoints come with this, and Forge reads whole answers.
  if (url.searchParams.get('alt') === 'sse') url.searchParams.delete('alt')
  return {
    ...settings,
    url: url.origin + basePath(type, path.slice(0, endpoint?.index), url) + url.search,
    model: settings.model ?? (model ? unescape(model) : null),
    ...(cloudProject && { cloudProject, location }),
  }
}
