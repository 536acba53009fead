// OpenAI's chat completions, which most model servers and many agents also speak.
import { badInput } from '../platform/errors.ts'
import { readSetting } from '../platform/json-setting.ts'
import { dig, member, quickParse, stringifyJson, type Json } from '../platform/json.ts'
import { replyText, type Reply } from '../platform/outbound.ts'
import { UnreadableReply } from '../platform/send.ts'
import type { AgentSettings } from './agent-schema.ts'
import { firstAt, readToolCalls, readUsage, stringOr, textAnswer, type Answer } from './answer.ts'
import { contentText, messagesOf, ONLY_INPUT } from './chat-messages.ts'
import { openAiUrls } from './endpoints.ts'
import type { Protocol } from './protocols.ts'
import { streamEventsOf, type StreamEvent } from './stream-events.ts'
import { mergeToolCalls } from './tool-call-deltas.ts'

const OWN_KEYS = ['model', 'messages', 'stream']
const STREAMING = { stream: true, stream_options: { include_usage: true } }

const REASONING = firstAt('reasoning_content', 'reasoning')
const USAGE = firstAt('usage', 'x_groq.usage')

function parse(text: string) {
  const document = quickParse(text)
  if (document === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
  // Some gateways report a failure inside a 200.
  if (member(document, 'error') || dig(document, 'choices', 0, 'error')) {
    throw new UnreadableReply('The reply reports an error.', text)
  }
  return document
}

/** A refusal is what the model said, so it is graded like any answer. */
const saidIn = (message: Json | undefined) =>
  contentText(member(message, 'content')) || contentText(member(message, 'refusal'))

function readCompletion(text: string): Answer {
  const document = parse(text)
  const choice = dig(document, 'choices', 0)
  const message = member(choice, 'message')
  const finishReason = stringOr(member(choice, 'finish_reason'))
  if (!message && finishReason !== 'content_filter') {
    throw new UnreadableReply('The reply has no choices[0].message. For another shape, use the JSON protocol.', text)
  }
  return textAnswer(saidIn(message), readUsage(USAGE(document)), {
    finishReason,
    reasoning: stringOr(REASONING(message)),
    toolCalls: readToolCalls(member(message, 'tool_calls')),
  })
}

/** With `n` above 1, the chunks of several choices take turns. */
function firstChoice(chunk: Json) {
  const choices = member(chunk, 'choices')
  return Array.isArray(choices) ? choices.find((choice) => !member(choice, 'index')) : undefined
}

function readChunks(events: StreamEvent[]): Answer {
  const end = events.findIndex(({ data }) => data.trim() === '[DONE]')
  const chunks = (end < 0 ? events : events.slice(0, end))
    .filter(({ name, data }) => name !== 'ping' && data.trim() !== '')
    .map(({ name, data, atMs }) => {
      if (name === 'error') throw new UnreadableReply('The stream reports an error.', data)
      const chunk = parse(data)
      const choice = firstChoice(chunk)
      return { atMs, choice, delta: member(choice, 'delta'), usage: USAGE(chunk) }
    })
  const last = events.at(-1)?.data
  if (!chunks.some(({ choice }) => choice)) {
    throw new UnreadableReply('The stream has no choices. For another shape, use the JSON protocol.', last)
  }
  const finishReason = chunks.map(({ choice }) => stringOr(member(choice, 'finish_reason'))).findLast(Boolean) ?? null
  if (end < 0 && !finishReason) {
    throw new UnreadableReply(
      'The stream stopped with neither a finish_reason nor [DONE], so the answer may be cut.',
      last,
    )
  }
  const deltas = chunks.map(({ delta }) => delta)
  return textAnswer(deltas.map(saidIn).join(''), readUsage(chunks.findLast(({ usage }) => usage)?.usage), {
    finishReason,
    reasoning: deltas.map((delta) => stringOr(REASONING(delta)) ?? '').join('') || null,
    toolCalls: mergeToolCalls(deltas.map((delta) => member(delta, 'tool_calls'))),
    firstTokenMs: chunks.find(({ delta }) => saidIn(delta))?.atMs ?? null,
  })
}

/** A server may stream or not, whatever it was asked. */
function read(reply: Reply) {
  const events = streamEventsOf(reply)
  return events ? readChunks(events) : readCompletion(replyText(reply))
}

export function openAiChat(settings: AgentSettings): Protocol {
  const { url, model = '', stream } = settings
  const parameters = readSetting(settings.parameters) ?? {}
  const taken = OWN_KEYS.find((key) => Object.hasOwn(parameters, key))
  if (taken) {
    const advice = taken === 'messages' ? 'They come from each item.' : `Set ${taken} beside the URL instead.`
    throw badInput(`parameters must not hold "${taken}". ${advice}`, 'parameters')
  }
  const { chat } = openAiUrls(url)
  const options = { ...(stream && STREAMING), ...parameters }
  return {
    placeholders: ONLY_INPUT,
    async ask({ lookUp, send }) {
      const body = stringifyJson({ model, messages: messagesOf(lookUp), ...options })
      return read(await send({ url: chat, headers: {}, body, isToModel: true }))
    },
    usageOf: (reply) => readUsage(USAGE(quickParse(replyText(reply)))),
  }
}
