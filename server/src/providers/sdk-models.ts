// Each type's models in the AI SDK. A package is loaded when its type is first used.
import type { EmbeddingModel } from 'ai'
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

export async function sdkModels(pin: ProviderPin, transport: typeof fetch): Promise<Models> {
  const options = { baseURL: rootOf(pin), apiKey: STAND_IN_KEY, fetch: transport }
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
