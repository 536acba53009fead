// What the model client needs from a backend (the AI SDK or Ollama): answers and token counts, not yet priced.
import type { Completion, ModelUsage } from '../model-client.ts'
import type { ChatRequest } from '../calls/request.ts'

export interface UnpricedUsage extends Omit<ModelUsage, 'costUsd'> {
  cacheWriteTokens?: number | null
  statedCostUsd?: number | undefined
  /** The model that answered, which a deployment's or an alias's name does not tell. */
  servedBy?: string | undefined
}

export type Embedded = Pick<UnpricedUsage, 'inputTokens' | 'statedCostUsd'> & { vectors: number[][] }

export interface ModelBackend {
  generate(request: ChatRequest): Promise<Omit<Completion, keyof ModelUsage> & { counted: UnpricedUsage }>
  embed(model: string, texts: string[]): Promise<Embedded>
}

type TokenCounts = Record<'input' | 'output' | 'reasoning' | 'total', number | null>

export const toTokenCount = (value: number | null | undefined) =>
  value != null && value >= 0 && value < 1e9 ? Math.round(value) : null

/**
 * The tokens that were written, reasoning included. OpenAI counts reasoning inside `output`, xAI beside it, and Gemini's
 * compatible endpoint may show it only in `total`. `input` includes cached tokens.
 */
export function outputWithReasoning({ input, output, reasoning, total }: TokenCounts) {
  const beyondInput = input !== null && total !== null && total > input ? total - input : null
  if (output === null) return beyondInput
  if (!reasoning) return Math.max(output, beyondInput ?? 0)
  const isBeside = reasoning > output || (beyondInput ?? 0) >= output + reasoning
  return isBeside ? output + reasoning : output
}
