// What is known of each type of provider without loading its SDK.
import type { ProviderFields, ProviderType } from '@broks-forge/sdk/schema/provider'

interface CatalogEntry {
  title: string
  /** Absent where the user must give one, or where it depends on a region. */
  url?: string
  /** The header that takes the bare key. Otherwise the key is a bearer token. */
  keyHeader?: string
  /** Its id in the price table. Null where the table's prices would be another seller's. */
  seller?: string | null
  embeds?: true
  /** Whether a JSON Schema may be sent without knowing the model. */
  takesSchema?: true
}

export const PROVIDER_CATALOG: Record<ProviderType, CatalogEntry> = {
  OPENAI: { title: 'OpenAI', url: 'https://api.openai.com/v1', seller: 'openai', embeds: true, takesSchema: true },
  ANTHROPIC: {
    title: 'Anthropic',
    url: 'https://api.anthropic.com/v1',
    keyHeader: 'x-api-key',
    seller: 'anthropic',
    takesSchema: true,
  },
  AZURE_OPENAI: { title: 'Azure OpenAI', keyHeader: 'api-key', seller: 'azure', embeds: true, takesSchema: true },
  AWS_BEDROCK: { title: 'AWS Bedrock', seller: 'aws', embeds: true },
  GOOGLE_VERTEX: {
    title: 'Google Vertex AI',
    keyHeader: 'x-goog-api-key',
    seller: 'google',
    embeds: true,
    takesSchema: true,
  },
  GOOGLE_GEMINI: {
    title: 'Google Gemini',
    url: 'https://generativelanguage.googleapis.com/v1beta',
    keyHeader: 'x-goog-api-key',
    seller: 'google',
    embeds: true,
    takesSchema: true,
  },
  COHERE: { title: 'Cohere', url: 'https://api.cohere.com/v2', seller: 'cohere', embeds: true, takesSchema: true },
  MISTRAL: { title: 'Mistral', url: 'https://api.mistral.ai/v1', seller: 'mistral', embeds: true, takesSchema: true },
  GROQ: { title: 'Groq', url: 'https://api.groq.com/openai/v1', seller: 'groq' },
  OPENROUTER: { title: 'OpenRouter', url: 'https://openrouter.ai/api/v1', seller: 'openrouter', embeds: true },
  DEEPSEEK: { title: 'DeepSeek', url: 'https://api.deepseek.com', seller: 'deepseek' },
  HUGGINGFACE: { title: 'Hugging Face', url: 'https://router.huggingface.co/v1', seller: null, embeds: true },
  OLLAMA: { title: 'Ollama', url: 'http://localhost:11434', seller: null, embeds: true, takesSchema: true },
  META_LLAMA: { title: 'A host of Llama models with an OpenAI-compatible URL', embeds: true },
  CUSTOM: { title: 'Any OpenAI-compatible URL', embeds: true },
}

function vertexHost(location = 'global') {
  if (location === 'global') return 'aiplatform.googleapis.com'
  return /^(us|eu)$/.test(location)
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`
}

export function defaultProviderUrl({ type, region, location }: Pick<ProviderFields, 'type' | 'region' | 'location'>) {
  if (type === 'AWS_BEDROCK') return region && `https://bedrock-runtime.${region}.amazonaws.com`
  return type === 'GOOGLE_VERTEX' ? `https://${vertexHost(location)}/v1beta1` : PROVIDER_CATALOG[type].url
}
