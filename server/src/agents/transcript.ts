// What happened in a run, whoever reported it. Null is always unknown, and never none.
import type { Json } from '@broks-forge/sdk/json'
import type { Answer, AnswerDocument } from './replies/answer.ts'
import type { ToolCall } from './replies/parsed-reply.ts'

/** What spans can show where a reply does not. */
export type Observable = 'toolCalls' | 'documents'

/** With a `gap`, which says why spans do not tell all, the turn's own list is null and `seen` holds what they do show. */
export interface SpanReading<Entry> {
  gap?: string | undefined
  seen?: Entry[] | undefined
  /** It is the reply that shows only some, and no spans have shown more. */
  isFromReply?: true | undefined
}

/** Has an entry for each list that was sought in spans. */
export interface FromSpans {
  /** Other calls may come anywhere among those `seen`. A call's arguments are null where they are unknown. */
  toolCalls?: SpanReading<ToolCall> | undefined
  /** Those `seen` are the best ranked. It is absent where no span is of a retrieval. */
  documents?: SpanReading<AnswerDocument> | undefined
}

/** One message of the user's, and what the agent made of it. */
export interface Turn extends Answer {
  /** In a conversation, what the user said. For a single reply, what the agent received. */
  input: Json
  /** Null if Forge itself was held up during the call. */
  latencyMs: number | null
  /** The parent that `traceparent` named, which tells this turn's spans from others'. Absent for a run's only call. */
  parentSpanId?: string | undefined
  fromSpans?: FromSpans | undefined
}

export const ENDINGS = {
  SCRIPT_ENDED: 'Every scripted turn was answered.',
  USER_STOPPED: 'The simulated user ended it.',
  MAX_TURNS: "It reached the simulator's most turns (`maxTurns`).",
  SIMULATOR_FAILED: 'The simulated user could not go on, so the run is unscored unless it had already failed.',
  AGENT_FAILED: 'A turn failed for good, so the run errored.',
}

export interface Conversation {
  /** Those that were answered. */
  turns: Turn[]
  ending: keyof typeof ENDINGS
  /** The message that the agent failed on. */
  unanswered?: Json | undefined
  /** How many turns the script has, where the agent failed in one. */
  scriptLength?: number | undefined
  /** Why the simulated user could not go on. */
  failure?: string | undefined
}

/** Of a conversation it is the last turn, with the tool calls, latency and usage of them all. */
export interface Transcript extends Turn {
  /** Absent for a single reply. */
  conversation?: Conversation | undefined
}

export const listTurns = (transcript: Transcript): Turn[] => transcript.conversation?.turns ?? [transcript]

export function summarizeSpanReadings(turns: Turn[]): FromSpans | undefined {
  const readings = turns.flatMap(({ fromSpans }) => fromSpans?.toolCalls ?? [])
  const documents = turns.at(-1)?.fromSpans?.documents
  if (readings.length === 0) return documents && { documents }
  const gap = readings.find((reading) => reading.gap)?.gap
  const seen = turns.flatMap(({ toolCalls, fromSpans }) => toolCalls ?? fromSpans?.toolCalls?.seen ?? [])
  return { toolCalls: gap ? { gap, seen } : {}, ...(documents && { documents }) }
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
    fromSpans: summarizeSpanReadings(turns),
    conversation,
  }
}
