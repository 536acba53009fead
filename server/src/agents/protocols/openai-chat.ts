// OpenAI's chat completions, which most model servers and many agents also speak.
import { badInput } from '@broks-forge/sdk/errors'
import { tryParseJsonFast, stringifyJson } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { withContentParts } from '../../datasets/attachments/content-parts.ts'
import { replyText, type Reply } from '../../platform/network/outbound.ts'
import { sendAndRead, UnreadableReply } from '../../platform/network/send.ts'
import { isContentFilterError } from '../../providers/backends/finish-reason.ts'
import { ONLY_INPUT } from './chat-messages.ts'
import { openAiUrls } from '@broks-forge/sdk/agent-urls'
import type { Protocol } from './protocol.ts'
import { toAnswer, textAnswer, whyUnreadable } from '../replies/answer.ts'
import { recognizeDocument, recognizeStream } from '../replies/formats.ts'
import { openAiChat as format } from '../replies/formats/openai-chat.ts'
import { createReplyReader } from '../replies/reader.ts'
import { hasError } from '../replies/reported-failure.ts'
import { parseStreamEvents } from '../replies/stream-events.ts'
import { readUsage } from '../replies/usage.ts'

const OWN_KEYS = ['model', 'messages', 'stream']
const STREAMING = { stream: true, stream_options: { include_usage: true } }

function readCompletion(text: string) {
  const document = tryParseJsonFast(text)
  if (document === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
  if (hasError(document)) throw new UnreadableReply('The reply reports an error.', text)
  return recognizeDocument(document, [format])
}

/** A server may stream or not, whatever it was asked. */
function read(reply: Reply) {
  const events = parseStreamEvents(reply)
  const reading = events ? recognizeStream(events, [format]) : readCompletion(replyText(reply))
  const fault = reading ? whyUnreadable(reading.parts) : 'The reply has no choices with a message.'
  if (reading && !fault) return toAnswer(reading)
  throw new UnreadableReply(`${fault} For another shape, use the JSON protocol.`, replyText(reply))
}

/** Azure's content filter answers with an error where other servers finish with `content_filter`. */
function asRefusal(error: unknown) {
  if (!isContentFilterError(error)) throw error
  return textAnswer('', readUsage(undefined), { format: format.name, toolCalls: [], finishReason: 'content_filter' })
}

export function openAiChatProtocol(settings: AgentSettings): Protocol {
  const { url, model = '', stream } = settings
  const parameters = parseJsonSetting(settings.parameters) ?? {}
  const taken = OWN_KEYS.find((key) => Object.hasOwn(parameters, key))
  if (taken) {
    const advice = taken === 'messages' ? 'They come from each item.' : `Set ${taken} beside the URL instead.`
    throw badInput(`parameters must not hold "${taken}". ${advice}`, 'parameters')
  }
  const { chat } = openAiUrls(url)
  const options = { ...(stream && STREAMING), ...parameters }
  return {
    placeholders: ONLY_INPUT,
    async ask({ messages, send }) {
      const body = stringifyJson({ model, messages: withContentParts(messages()), ...options })
      return sendAndRead(send, { url: chat, headers: {}, body, isToModel: true }, read).catch(asRefusal)
    },
    readReplyUsage: createReplyReader({}).usageOf,
  }
}
