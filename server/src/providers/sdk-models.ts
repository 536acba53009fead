// Each type's models in the AI SDK. A package is loaded when its type is first used.
import type { EmbeddingModel } from 'ai'
import { remembering } from '../platform/remembering.ts'
import type { ProviderPin } from './pin.ts'
import type { ChatModel } from './request.ts'
import { rootOf } from './wire.ts'

/** An SDK that is given no key looks in the environment. This one is taken off again, and `wire.ts` adds the real one. */
export const STAND_IN_KEY = 'stand-in-key'

interface Models {
  languageModel(id: string): ChatModel
  embeddingModel(id: string): Extract<EmbeddingModel, { specificationVersion: 'v3' }>
}

export function vertexRoot(pin: ProviderPin) {
  const scope = pin.cloudProject ? `/projects/${pin.cloudProject}/locations/${pin.location ?? 'global'}` : ''
  return `${rootOf(pin)}${scope}/publishers/google`
}

/** A model is shared by many calls, and a call's signal is the one thing of its own that the SDK hands to `fetch`. */
const transports = new WeakMap<object, typeof fetch>()

/** The `abortSignal` that sends one call of the SDK through `transport`. */
export function signalFor(transport: typeof fetch) {
  const { signal } = new AbortController()
  transports.set(signal, transport)
  return signal
}

const route: typeof fetch = (url, init) => (transports.get(init?.signal as object) as typeof fetch)(url, init)

async function openModels(pin: ProviderPin): Promise<Models> {
  const options = { baseURL: rootOf(pin), apiKey: STAND_IN_KEY, fetch: route }
  switch (pin.type) {
    case 'OPENAI': {
      // The default is the Responses API, which keeps every exchange on OpenAI's side.
      const { chat, embeddingModel } = (await import('@ai-sdk/openai')).createOpenAI(options)
      return { languageModel: chat, embeddingModel }
    }
    case 'AZURE_OPENAI': {
      const { chat, embeddingModel } = (await import('@ai-sdk/azure')).createAzure(options)
      return { languageModel: chat, embeddingModel }
    }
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

/** Building a model takes longer than the rest of a call, so each is kept for as long as its job holds the pin. */
const opened = new WeakMap<ProviderPin, Promise<Models>>()

export function sdkModels(pin: ProviderPin) {
  let models = opened.get(pin)
  if (!models) {
    models = openModels(pin).then((made) => ({
      languageModel: remembering((id) => made.languageModel(id)),
      embeddingModel: remembering((id) => made.embeddingModel(id)),
    }))
    opened.set(pin, models)
  }
  return models
}
