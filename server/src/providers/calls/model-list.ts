import * as z from 'zod'
import { UnreadableReply } from '../../platform/network/send.ts'
import { defaultProviderUrl } from '../catalog.ts'
import type { ProviderPin } from '../pin.ts'
import { parseProviderReply, providerBaseUrl, type ProviderTransport } from './transport.ts'

const MAX_PAGES = 100

interface ModelListEndpoint {
  url: string
  headers?: Record<string, string>
  /** `next` is the query of the page that follows. */
  page: z.ZodType<{ models: string[]; next?: Record<string, string> | undefined }>
}

const ids = z.array(z.object({ id: z.string() }).transform(({ id }) => id))
const names = z.array(z.object({ name: z.string() }).transform(({ name }) => name))
const cursor = z.string().nullish()
const after = (name: string, value: string | null | undefined) => (value ? { [name]: value } : undefined)
const lastPart = (name: string) => name.replace(/^(.*\/)?models\//, '')

const PAGES = {
  // Some compatible hosts give the bare list.
  openAi: z.union([z.object({ data: ids }).transform(({ data }) => data), ids]).transform((models) => ({ models })),
  anthropic: z
    .object({ data: ids, has_more: z.boolean().nullish(), last_id: cursor })
    .transform(({ data, has_more, last_id }) => ({ models: data, next: after('after_id', has_more ? last_id : null) })),
  bedrock: z
    .object({ modelSummaries: z.array(z.object({ modelId: z.string() })) })
    .transform(({ modelSummaries }) => ({ models: modelSummaries.map(({ modelId }) => modelId) })),
  gemini: z
    .object({ models: names, nextPageToken: cursor })
    .transform((page) => ({ models: page.models.map(lastPart), next: after('pageToken', page.nextPageToken) })),
  vertex: z.object({ publisherModels: names, nextPageToken: cursor }).transform((page) => ({
    models: page.publisherModels.map(lastPart),
    next: after('pageToken', page.nextPageToken),
  })),
  cohere: z
    .object({ models: names, next_page_token: cursor })
    .transform((page) => ({ models: page.models, next: after('page_token', page.next_page_token) })),
  ollama: z.object({ models: names }),
}

export function modelListEndpoint(pin: ProviderPin): ModelListEndpoint {
  const root = providerBaseUrl(pin)
  switch (pin.type) {
    case 'ANTHROPIC':
      return { url: `${root}/models?limit=1000`, headers: { 'anthropic-version': '2023-06-01' }, page: PAGES.anthropic }
    case 'AWS_BEDROCK': {
      // AWS lists models on a sister host. Only its own runtime host leads there, never a URL that a user gave.
      const host = root === defaultProviderUrl(pin) ? `https://bedrock.${pin.region}.amazonaws.com` : root
      return { url: `${host}/foundation-models`, page: PAGES.bedrock }
    }
    case 'GOOGLE_GEMINI':
      return { url: `${root}/models?pageSize=1000`, page: PAGES.gemini }
    case 'GOOGLE_VERTEX':
      // Only the beta API has the list.
      return { url: `${root.replace(/\/v1$/, '/v1beta1')}/publishers/google/models`, page: PAGES.vertex }
    case 'AZURE_OPENAI':
      return { url: `${root.replace(/\/deployments$/, '')}/models`, page: PAGES.openAi }
    case 'COHERE':
      return { url: `${root.replace(/\/v2$/, '')}/v1/models?page_size=1000`, page: PAGES.cohere }
    case 'OLLAMA':
      return { url: `${root}/api/tags`, page: PAGES.ollama }
    default:
      return { url: `${root}/models`, page: PAGES.openAi }
  }
}

export async function fetchModelPage(
  { url: first, headers, page }: ModelListEndpoint,
  wire: ProviderTransport,
  query: Record<string, string> = {},
) {
  const url = new URL(first)
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  return parseProviderReply(page, await wire(url.href, undefined, headers), 'list of models')
}

export async function listModels(pin: ProviderPin, wire: ProviderTransport) {
  const found = new Set<string>()
  let query: Record<string, string> | undefined
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const { models, next } = await fetchModelPage(modelListEndpoint(pin), wire, query)
    for (const model of models) found.add(model)
    if (!next) return [...found].sort()
    query = next
  }
  throw new UnreadableReply(`The provider's list of models had not ended after ${MAX_PAGES} pages.`)
}
