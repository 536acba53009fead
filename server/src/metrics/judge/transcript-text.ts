// A transcript as a judge reads it. It is JSON, so that nothing that was said can pass for another's words.
import { stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { toMessages } from '../../agents/protocols/chat-messages.ts'
import type { AnswerDocument } from '../../agents/replies/answer.ts'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import type { Transcript } from '../../agents/transcript.ts'

/** A tool's files are no part of the answer, and as Base64 they would be noise. */
const omitFiles = (text: string) => text.replace(/(?<![\w+/])[\w+/]{1000}[\w+/]*={0,2}/g, '[a file]')

/** `take` puts a name in the place of each file that the user or the agent gave. */
export function formatTranscript(
  { toolCalls, conversation }: Transcript,
  documents: AnswerDocument[] | undefined,
  take: (text: string) => string,
) {
  function rewrite(value: Json, change: typeof take) {
    const text = change(stringifyJson(value))
    const parsed = tryParseJson(text)
    return parsed === undefined ? text : parsed
  }
  const showCall = ({ name, arguments: given, result }: ToolCall) => ({
    name,
    arguments: rewrite(given, take),
    ...(result !== undefined && { result: rewrite(result, omitFiles) }),
  })
  const messages = conversation?.turns.flatMap((turn): Json[] => [
    ...toMessages(turn.input).map((message) => rewrite(message, take)),
    {
      role: 'assistant',
      ...(turn.toolCalls?.length && { tool_calls: turn.toolCalls.map(showCall) }),
      content: take(turn.output),
    },
  ])
  // Calls that spans showed may belong to no turn.
  const areInTurns = conversation?.turns.some((turn) => turn.toolCalls?.length)
  return {
    conversation: messages?.map(stringifyJson).join('\n'),
    tool_calls: toolCalls?.length && !areInTurns ? stringifyJson(toolCalls.map(showCall)) : undefined,
    documents: documents && (omitFiles(documents.map(stringifyJson).join('\n')) || 'Nothing was retrieved.'),
  }
}
