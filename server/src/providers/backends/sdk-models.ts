// Each type's models in the AI SDK. A package is loaded when its type is first used.
import type { EmbeddingModel } from 'ai'
import { memoize } from '../../platform/memoize.ts'
import type { ProviderPin } from '../pin.ts'
import type { ChatModel } from '../calls/request.ts'
import { claudeRoot, isVertexClaude, vertexRoot } from './vertex.ts'
import { providerBaseUrl } from '../calls/transport.ts'

/** An SDK that is given no key looks in the environment. The transport sends the real key in place of this one. */
export const PLACEHOLDER_KEY = 'stand-in-key'

interface Models {
  languageModel(id: string): ChatModel
  /** Through OpenAI's Responses API. */
  responses?(id: string): ChatModel
  embeddingModel(id: string): Extract<EmbeddingModel, { specificationVersion: 'v3' }>
}

/** A model is shared by many calls, and a call's signal is the one thing of its own that the SDK hands to `fetch`. */
const transports = new WeakMap<object, typeof fetch>()

/** The `abortSignal` that sends one call of the SDK through `transport`. */
export function createTransportSignal(transport: typeof fetch) {
  const { signal } = new AbortController()
  transports.set(signal, transport)
  return signal
}

const routedFetch: typeof fetch = (url, init) => (transports.get(init?.signal as object) as typeof fetch)(url, init)

interface Options {
  baseURL: string
  apiKey: string
  fetch: typeof fetch
}

async function openAzure(options: Options): Promise<Models> {
  const { baseURL } = options
  if (!baseURL.endsWith('/deployments')) {
    const { chat, responses, embeddingModel } = (await import('@ai-sdk/azure')).createAzure(options)
    return { languageModel: chat, responses, embeddingModel }
  }
  const { createOpenAI } = await import('@ai-sdk/openai')
  const deployment = (id: string) => createOpenAI({ ...options, baseURL: `${baseURL}/${encodeURIComponent(id)}` })
  return {
    languageModel: (id) => deployment(id).chat(id),
    responses: createOpenAI({ ...options, baseURL: baseURL.replace(/\/deployments$/, '') }).responses,
    embeddingModel: (id) => deployment(id).embeddingModel(id),
  }
}

async function openClaude(pin: ProviderPin): Promise<Models> {
  const { createVertexAnthropic } = await import('@ai-sdk/google-vertex/anthropic/edge')
  const generateAuthToken = () => Promise.resolve(PLACEHOLDER_KEY)
  return createVertexAnthropic({ baseURL: claudeRoot(pin), generateAuthToken, fetch: routedFetch })
}

async function openModels(pin: ProviderPin): Promise<Models> {
  const options = { baseURL: providerBaseUrl(pin), apiKey: PLACEHOLDER_KEY, fetch: routedFetch }
  switch (pin.type) {
    case 'OPENAI': {
      const { chat, responses, embeddingModel } = (await import('@ai-sdk/openai')).createOpenAI(options)
      return { languageModel: chat, responses, embeddingModel }
    }
    case 'AZURE_OPENAI':
      return openAzure(options)
    case 'ANTHROPIC':
      return (await import('@ai-sdk/anthropic')).createAnthropic(options)
    case 'AWS_BEDROCK':
      return (await import('@ai-sdk/amazon-bedrock')).createAmazonBedrock({ ...options, region: pin.region })
    case 'GOOGLE_VERTEX':
      return (await import('@ai-sdk/google-vertex/edge')).createVertex({ ...options, baseURL: vertexRoot(pin) })
    case 'GOOGLE_GEMINI':
      return (await import('@ai-sdk/google')).createGoogleGenerativeAI(options)
    case 'COHERE':
      return (await import('@ai-sdk/cohere')).createCohere(options)
    case 'MISTRAL':
      return (await import('@ai-sdk/mistral')).createMistral(options)
    case 'GROQ':
      return (await import('@ai-sdk/groq')).createGroq(options)
    case 'DEEPSEEK':
      return (await import('@ai-sdk/deepseek')).createDeepSeek(options)
    default:
      return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({ ...options, name: 'compatible' })
  }
}

/** Building a model takes longer than the rest of a call, so each is cached for as long as its job holds the pin. */
function memoizeByPin(open: (pin: ProviderPin) => Promise<Models>) {
  const opened = new WeakMap<ProviderPin, Promise<Required<Models>>>()
  return (pin: ProviderPin) => {
    let models = opened.get(pin)
    if (!models) {
      models = open(pin).then((made) => ({
        languageModel: memoize((id) => made.languageModel(id)),
        responses: memoize((id) => made.responses?.(id) ?? made.languageModel(id)),
        embeddingModel: memoize((id) => made.embeddingModel(id)),
      }))
      opened.set(pin, models)
    }
    return models
  }
}

const ownModels = memoizeByPin(openModels)
const claudeModels = memoizeByPin(openClaude)

export const loadSdkModels = (pin: ProviderPin, model: string) =>
  isVertexClaude(pin, model) ? claudeModels(pin) : ownModels(pin)
