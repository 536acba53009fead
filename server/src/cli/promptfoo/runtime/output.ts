// Forge gives a scorer a text and a list of calls. promptfoo gives an assertion what its provider made of them.
import { isDeepStrictEqual } from 'node:util'
import { parseOrUndefined, toText } from './assertion.ts'
import type { ToolCall } from './call-assertions.ts'

export interface OutputShape {
  /** Whose shape an output has if it calls tools. */
  toolCalls?: 'openai' | 'anthropic' | 'google' | undefined
  /** The provider was given a schema, so its JSON is parsed. */
  isJson?: boolean | undefined
  /** The output is a whole conversation with a simulated user. */
  isTranscript?: boolean | undefined
}

/** What Forge gives a scorer. */
export interface Run {
  input: unknown
  output: string
  columns: Record<string, unknown>
  toolCalls: ToolCall[] | null
  messages: { role: string; content: unknown }[]
  extracted: { reply?: unknown; value?: unknown; response?: Record<string, unknown> } | null
  inputTokens: number | null
  outputTokens: number | null
  latencyMs: number | null
  costUsd: number | null
  finishReason: string | null
}

const WITH_CALLS: Record<NonNullable<OutputShape['toolCalls']>, (text: string, calls: ToolCall[]) => unknown> = {
  openai(text, calls) {
    const list = calls.map(({ name, arguments: given = {} }) => ({
      type: 'function',
      function: { name, arguments: toText(given) },
    }))
    return text ? { role: 'assistant', content: text, tool_calls: list } : list
  },
  anthropic: (text, calls) =>
    [text, ...calls.map(({ name, arguments: input }) => JSON.stringify({ type: 'tool_use', name, input }))]
      .filter(Boolean)
      .join('\n\n'),
  google: (text, calls) => [
    ...(text ? [{ text }] : []),
    ...calls.map(({ name, arguments: args }) => ({ functionCall: { name, args } })),
  ],
}

export function readOutput({ output, toolCalls, messages, extracted }: Run, shape: OutputShape) {
  if (shape.isTranscript) {
    return messages
      .filter(({ role }) => role === 'user' || role === 'assistant')
      .map(({ role, content }) => `${role === 'user' ? 'User' : 'Assistant'}: ${toText(content)}`)
      .join('\n---\n')
  }
  const { reply = output, value } = extracted ?? {}
  if (typeof reply !== 'string') return reply
  if (shape.toolCalls && toolCalls?.length) return WITH_CALLS[shape.toolCalls](output, toolCalls)
  // JSON that is parsed gets no reasoning before it.
  const parsed = parseOrUndefined(shape.isJson && reply.startsWith('Thinking: ') ? output : reply)
  // `value` tells an object from a text that holds JSON, where the agent has no `output` path.
  return parsed != null && (shape.isJson || isDeepStrictEqual(parsed, value)) ? parsed : reply
}
