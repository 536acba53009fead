// The files that each type of provider takes. Some SDKs would leave another out, or send its Base64 as text.
import { formatList } from '@broks-forge/sdk/format'
import type { ProviderType } from '@broks-forge/sdk/schema/provider'
import { isVertexClaude } from './backends/vertex.ts'
import type { ProviderPin } from './pin.ts'

const KINDS = {
  images: /^image\//,
  PDFs: /^application\/pdf$/,
  'WAV or MP3 audio': /^audio\/(wav|mpeg)$/,
  audio: /^audio\//,
}

type Kind = keyof typeof KINDS

const CHAT_COMPLETIONS: Kind[] = ['images', 'PDFs', 'WAV or MP3 audio']

const TAKEN: Record<ProviderType, Kind[]> = {
  OPENAI: CHAT_COMPLETIONS,
  AZURE_OPENAI: CHAT_COMPLETIONS,
  OPENROUTER: CHAT_COMPLETIONS,
  HUGGINGFACE: CHAT_COMPLETIONS,
  META_LLAMA: CHAT_COMPLETIONS,
  CUSTOM: CHAT_COMPLETIONS,
  GOOGLE_GEMINI: ['images', 'PDFs', 'audio'],
  GOOGLE_VERTEX: ['images', 'PDFs', 'audio'],
  ANTHROPIC: ['images', 'PDFs'],
  AWS_BEDROCK: ['images', 'PDFs'],
  MISTRAL: ['images', 'PDFs'],
  COHERE: ['images'],
  GROQ: ['images'],
  DEEPSEEK: ['images'],
  OLLAMA: ['images'],
}

function explain(who: string, kinds: Kind[], mediaTypes: string[]) {
  const unfit = mediaTypes.find((type) => !kinds.some((kind) => KINDS[kind].test(type)))
  return unfit && `${who} cannot be sent a file of the type ${unfit}. It takes ${formatList(kinds)}.`
}

/** These two give undefined if all the types can be sent. */
export const explainUnfitForChatCompletions = (mediaTypes: string[]) =>
  explain('The OpenAI chat protocol', CHAT_COMPLETIONS, mediaTypes)

export const explainUnfitForProvider = (pin: ProviderPin, model: string, mediaTypes: string[]) =>
  isVertexClaude(pin, model)
    ? explain('Claude on Vertex', TAKEN.ANTHROPIC, mediaTypes)
    : explain(`A provider of this type (\`${pin.type}\`)`, TAKEN[pin.type], mediaTypes)
