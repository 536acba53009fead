// The one interface behind which every type of provider sits.
import type { Json } from '@broks-forge/sdk/json'
import type { JsonSetting } from '@broks-forge/sdk/schema/json-setting'

export interface ModelUsage {
  /** Cached tokens included. */
  inputTokens: number | null
  /** Reasoning tokens included. */
  outputTokens: number | null
  cachedTokens: number | null
  reasoningTokens: number | null
  /** What the reply states, else the provider's own prices, else the price table, else null. */
  costUsd: number | null
}

export interface GenerationRequest {
  model: string
  /** Chat messages in OpenAI's shape, system messages included. */
  messages: Json[]
  /** Such as `temperature` and `maxOutputTokens`. Nothing is sent that is not here. */
  parameters?: JsonSetting | undefined
  /** A JSON Schema, sent as structured output where the provider has it. */
  schema?: object | undefined
}

export interface ModelToolCall {
  name: string
  arguments: Json
}

export interface Completion extends ModelUsage {
  /** What follows the last tool call or, if nothing does, the last text before it. */
  text: string
  reasoning: string | null
  /** Empty if it called none. Null if the reply says that it called one, and does not show it. */
  toolCalls: ModelToolCall[] | null
  /** `length` when it was cut off, and `content_filter` when it was refused. */
  finishReason: string | null
}

export interface ModelClient {
  generate(request: GenerationRequest): Promise<Completion>
  embed(request: { model: string; texts: string[] }): Promise<ModelUsage & { vectors: number[][] }>
  listModels(): Promise<string[]>
}
