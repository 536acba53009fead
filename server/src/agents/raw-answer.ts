// The answer as it came, for an `extract` that names it by a word in place of a path.
import { dig, getMember, isJsonObject, jsonToText, type Json } from '@broks-forge/sdk/json'
import { RAW_ANSWER, RAW_ANSWER_WITH_REASONING } from '@broks-forge/sdk/schema/agent'
import { UnreadableReply } from '../platform/network/send.ts'
import type { Answer } from './replies/answer.ts'
import { stringOrNull } from './replies/parsed-reply.ts'

export const namesRawAnswer = (path: string) => path === RAW_ANSWER || path === RAW_ANSWER_WITH_REASONING

/** `apart` is reasoning that the answer lacks. */
export function readRawText(
  { output, reasoning, raw = { text: output, reasoning } }: Answer,
  word: string,
  apart?: Json,
) {
  const thoughts = word === RAW_ANSWER_WITH_REASONING ? (raw.reasoning ?? stringOrNull(apart)) : null
  return thoughts ? `Thinking: ${thoughts}\n\n${raw.text}` : raw.text
}

/** In OpenAI's chat format, a model that calls tools answers with its calls. */
export function readRawMessage(reply: Json, answer: Answer, word: string) {
  const message = dig(reply, 'choices', 0, 'message')
  if (!isJsonObject(message)) return readRawText(answer, word)
  const { content, function_call: call, tool_calls: calls = call } = message
  if (calls && jsonToText(calls) !== '[]') return content ? message : calls
  if (content == null && answer.output === '' && answer.finishReason !== 'content_filter')
    throw new UnreadableReply("The model's message has no content.", jsonToText(message))
  return readRawText(answer, word, message.reasoning ?? message.reasoning_content)
}

/** An object with an `output` or an `error` is a reply in its own right. */
export function unwrapAnswer(value: Json | undefined) {
  const [output, error] = [getMember(value, 'output'), getMember(value, 'error')]
  if (output === undefined && error === undefined) return value
  if (error || output == null)
    throw new UnreadableReply('The answer has an error or no output.', jsonToText(value ?? ''))
  return output
}
