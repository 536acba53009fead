import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import type { StatusDisplay } from '../../ui/display/status.tsx'

export type ProviderTypeKey = Schema<'ProviderType'>

/** `url` is an example, for the types that have no address of their own. */
export const PROVIDER_TYPE_OPTIONS: Record<ProviderTypeKey, { title: string; url?: string; keyless?: boolean }> = {
  OPENAI: { title: 'OpenAI' },
  ANTHROPIC: { title: 'Anthropic' },
  AZURE_OPENAI: { title: 'Azure OpenAI', url: 'https://RESOURCE.openai.azure.com' },
  AWS_BEDROCK: { title: 'AWS Bedrock' },
  GOOGLE_VERTEX: { title: 'Google Vertex AI' },
  GOOGLE_GEMINI: { title: 'Google Gemini' },
  COHERE: { title: 'Cohere' },
  MISTRAL: { title: 'Mistral' },
  GROQ: { title: 'Groq' },
  OPENROUTER: { title: 'OpenRouter' },
  DEEPSEEK: { title: 'DeepSeek' },
  HUGGINGFACE: { title: 'Hugging Face' },
  OLLAMA: { title: 'Ollama', keyless: true },
  META_LLAMA: { title: 'Meta Llama', url: 'https://HOST/v1' },
  CUSTOM: { title: 'OpenAI-compatible', url: 'http://127.0.0.1:8000/v1', keyless: true },
}

export const PROVIDER = graphql(`
  fragment ProviderSettings on Provider {
    id
    name
    slug
    type
    url
    hasDefaultUrl
    keyHint
    headerNames
    model
    prices {
      input
      output
      cachedInput
    }
    requestsPerMinute
    region
    cloudProject
    location
    canEmbed
    enabled
    revision
    updatedAt
  }
`)

export type SavedProvider = FragmentOf<typeof PROVIDER>

export const getProviderStatus = ({ enabled }: SavedProvider): StatusDisplay =>
  enabled ? { tone: 'good', word: 'On' } : { tone: 'unknown', word: 'Off' }
