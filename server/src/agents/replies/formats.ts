// The reply formats that Forge knows, in the order in which it tries them.
import type { Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../platform/network/send.ts'
import { agUi } from './formats/ag-ui.ts'
import { aiSdkDataStream, aiSdkStream } from './formats/ai-sdk.ts'
import { aiSdkResult } from './formats/ai-sdk-result.ts'
import { anthropic } from './formats/anthropic.ts'
import { bedrock } from './formats/bedrock.ts'
import { chatMessage } from './formats/chat-message.ts'
import { dify } from './formats/dify.ts'
import { flowise } from './formats/flowise.ts'
import { gemini } from './formats/gemini.ts'
import { langServe } from './formats/langserve.ts'
import { n8n } from './formats/n8n.ts'
import { ollama } from './formats/ollama.ts'
import { openAiChat } from './formats/openai-chat.ts'
import { openAiResponses } from './formats/openai-responses.ts'
import { eventKinds } from './plain-stream.ts'
import { agentPausedError, type ReplyFormat, type ParsedReply } from './parsed-reply.ts'
import { hasError, isPaused } from './reported-failure.ts'
import { refuseBrokenJson, type StreamEvent } from './stream-events.ts'

export const REPLY_FORMATS = [
  openAiChat,
  openAiResponses,
  anthropic,
  gemini,
  bedrock,
  ollama,
  aiSdkResult,
  aiSdkStream,
  aiSdkDataStream,
  agUi,
  dify,
  flowise,
  n8n,
  langServe,
  chatMessage,
]

export interface RecognizedReply extends ParsedReply {
  format: string
}

function parseWithFirstFormat(
  formats: ReplyFormat[],
  read: (format: ReplyFormat) => ParsedReply | null | undefined,
): RecognizedReply | null {
  for (const format of formats) {
    const reading = read(format)
    if (reading) return Object.assign(reading, { format: format.name })
  }
  return null
}

export const recognizeDocument = (document: Json, formats = REPLY_FORMATS) =>
  parseWithFirstFormat(formats, (format) => format.readDocument?.(document))

/** A tool that fails does not fail the agent that called it. */
function refuseFailure(event: StreamEvent) {
  if (isPaused(event.json)) throw agentPausedError(event.data)
  const kinds = eventKinds(event)
  if (kinds.some((kind) => /^(abort|aborted|cancell?ed)$/i.test(kind)))
    throw new UnreadableReply('The stream was aborted, so the answer is cut off.', event.data)
  const isError = hasError(event.json) && !kinds.some((kind) => /tool|subagent/i.test(kind))
  if (isError || kinds.some((kind) => /^(error|run_error|exception|failed)$/i.test(kind)))
    throw new UnreadableReply('The stream reports an error.', event.data)
}

/** Throws for a stream that failed or was cut off, whether or not its format is known. */
export function recognizeStream(events: StreamEvent[], formats = REPLY_FORMATS) {
  events.forEach(refuseFailure)
  const reading = parseWithFirstFormat(formats, (format) => format.readStream?.(events))
  if (reading) refuseBrokenJson(events)
  return reading
}
