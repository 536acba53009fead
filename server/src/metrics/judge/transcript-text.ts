// A transcript as a judge reads it. It is JSON, so that nothing that was said can pass for another's words.
import { stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { toMessages } from '../../agents/protocols/chat-messages.ts'
import type { AnswerDocument } from '../../agents/replies/answer.ts'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import type { Transcript, Turn } from '../../agents/transcript.ts'

/** A tool's files are no part of the answer, and as Base64 they would be noise. */
const omitFiles = (text: string) => text.replace(/(?<![\w+/])[\w+/]{1000}[\w+/]*={0,2}/g, '[a file]')

const UNKNOWN = 'unknown'

/** All of a turn's calls, or else those that incomplete spans show. */
export const listSeenCalls = ({ toolCalls, fromSpans }: Turn) => toolCalls ?? fromSpans?.toolCalls?.seen ?? []

const lacksArguments = (turn: Turn, call: ToolCall) => Boolean(turn.fromSpans?.toolCalls) && call.arguments === null

/** Whether anything about a turn's calls is unknown. */
export const hidesCalls = (turn: Turn) => !turn.toolCalls || turn.toolCalls.some((call) => lacksArguments(turn, call))

/** With `earlierTurns`, those are the conversation. `take` puts a name in the place of each file that the user or the agent gave. */
export function formatTranscript(
  transcript: Transcript,
  earlierTurns: Turn[] | undefined,
  documents: AnswerDocument[] | undefined,
  take: (text: string) => string,
) {
  function rewrite(value: Json, change: typeof take) {
    const text = change(stringifyJson(value))
    const parsed = tryParseJson(text)
    return parsed === undefined ? text : parsed
  }
  const showCalls = (turn: Turn) =>
    listSeenCalls(turn).map((call) => ({
      name: call.name,
      arguments: lacksArguments(turn, call) ? UNKNOWN : rewrite(call.arguments, take),
      ...(call.result !== undefined && { result: rewrite(call.result, omitFiles) }),
    }))
  const messages = (earlierTurns ?? transcript.conversation?.turns)?.flatMap((turn): Json[] => {
    const calls = showCalls(turn)
    return [
      ...toMessages(turn.input).map((message) => rewrite(message, take)),
      {
        role: 'assistant',
        tool_calls: turn.toolCalls || calls.length > 0 ? calls : UNKNOWN,
        ...(!turn.toolCalls && calls.length > 0 && { other_tool_calls: UNKNOWN }),
        content: take(turn.output),
      },
    ]
  })
  // Calls that spans showed may belong to no turn.
  const calls = transcript.conversation?.turns.some((turn) => listSeenCalls(turn).length > 0)
    ? []
    : showCalls(transcript)
  return {
    conversation: messages?.map(stringifyJson).join('\n'),
    tool_calls: calls.length > 0 ? stringifyJson(calls) : undefined,
    documents: documents && (omitFiles(documents.map(stringifyJson).join('\n')) || 'Nothing was retrieved.'),
  }
}
