// What happened in a run, whoever reported it. Null is always unknown, and never none.
import type { Json } from '@broks-forge/sdk/json'
import type { Answer } from './replies/answer.ts'

/** One message of the user's, and what the agent made of it. */
export interface Turn extends Answer {
  /** In a conversation, what the user said. For a single reply, what the agent received. */
  input: Json
  /** Null if Forge itself was held up during the call. */
  latencyMs: number | null
  /** In a conversation: the parent that `traceparent` named, which tells this turn's spans from others'. */
  parentSpanId?: string | undefined
}

export const ENDINGS = {
  SCRIPT_ENDED: 'Every scripted turn was answered.',
  USER_STOPPED: 'The simulated user ended it.',
  MAX_TURNS: "It reached the simulator's `maxTurns`.",
  SIMULATOR_FAILED: 'The simulated user could not go on, so the run is unscored.',
  AGENT_FAILED: 'A turn failed for good, so the run errored.',
}

export interface Conversation {
  /** Those that were answered. */
  turns: Turn[]
  ending: keyof typeof ENDINGS
  /** The message that the agent failed on. */
  unanswered?: Json | undefined
  /** Why the simulated user could not go on. */
  failure?: string | undefined
}

/** Of a conversation it is the last turn, with the tool calls, latency and usage of them all. */
export interface Transcript extends Turn {
  /** Absent for a single reply. */
  conversation?: Conversation | undefined
}

/** Each sum is unknown if any turn's part of it is. */
export function summarizeConversation(conversation: Conversation): Transcript {
  const { turns } = conversation
  const last = turns.at(-1)
  const all = <Value>(values: (Value | null)[]) => (last && !values.includes(null) ? (values as Value[]) : null)
  const sum = (key: 'latencyMs' | 'costUsd' | `${'input' | 'output' | 'cached' | 'reasoning'}Tokens`) =>
    all(turns.map((turn) => turn[key]))?.reduce((total, value) => total + value) ?? null
  return {
    input: last?.input ?? null,
    output: last?.output ?? '',
    reasoning: last?.reasoning ?? null,
    finishReason: last?.finishReason ?? null,
    documents: last?.documents ?? null,
    extracted: last?.extracted ?? null,
    firstTokenMs: turns[0]?.firstTokenMs ?? null,
    toolCalls: all(turns.map(({ toolCalls }) => toolCalls))?.flat() ?? null,
    latencyMs: sum('latencyMs'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    cachedTokens: sum('cachedTokens'),
    reasoningTokens: sum('reasoningTokens'),
    costUsd: sum('costUsd'),
    conversation,
  }
}
