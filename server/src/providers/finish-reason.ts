// Why a model stopped, in one vocabulary for every provider.
import { dig, type Json } from '@broks-forge/sdk/json'
import { CallFailed, UnreadableReply } from '../platform/send.ts'
import type { ChatResult } from './request.ts'

/** As providers and agents spell it. */
export const TRUNCATING_REASONS = [
  'length',
  'max_tokens',
  'MAX_TOKENS',
  'max_output_tokens',
  'model_length',
  'model_context_window_exceeded',
]

/** The reasons that the SDK does not know, or takes for an ordinary end. */
const FILTERED = /^(content_filter|refusal|safety|error_toxic|model_armor|image_(prohibited_content|recitation))/i
const FAILED =
  /error|malformed|unexpected_tool_call|failed|timeout|^(abort|cancel|pause_turn|insufficient_system_resource)/i

/** The model failed or is not done. */
export const isUnfinished = (reason: string) => FAILED.test(reason) && !FILTERED.test(reason)

/** OpenAI-compatible servers have their own words for an ordinary end, such as `eos`. The other APIs do not. */
const isChatCompletion = (document: Json | undefined) => dig(document, 'choices') !== undefined

export const unfinished = (reason: string, reply: string | undefined) =>
  new UnreadableReply(`The model stopped before it had answered: its finish reason is "${reason}".`, reply)

/** Whether a call failed because a content filter stopped its prompt, which is the finish reason `content_filter`. */
export const isRefusal = (error: unknown) => error instanceof CallFailed && error.failure.isFiltered === true

export function refusalIn(document: Json | undefined) {
  const refusal = dig(document, 'choices', 0, 'message', 'refusal')
  return typeof refusal === 'string' && refusal !== '' ? refusal : undefined
}

/** Throws if the model failed or is not done, since what it wrote until then is no answer. */
export function finishReasonOf(
  { unified, raw }: ChatResult['finishReason'],
  document: Json | undefined,
  reply?: string,
) {
  if (refusalIn(document) || dig(document, 'promptFeedback', 'blockReason')) return 'content_filter'
  if (raw && FILTERED.test(raw)) return 'content_filter'
  if (raw && TRUNCATING_REASONS.includes(raw)) return 'length'
  // OpenRouter passes on the model's own reason beside its own.
  for (const reason of [raw, dig(document, 'choices', 0, 'native_finish_reason')])
    if (typeof reason === 'string' && isUnfinished(reason)) throw unfinished(reason, reply)
  // The Responses API gives a reason only for some of the responses that it did not complete.
  const status = dig(document, 'object') === 'response' && dig(document, 'status')
  if (!raw && typeof status === 'string' && status !== 'completed') throw unfinished(status, reply)
  if (unified === 'error' || (unified === 'other' && raw && !isChatCompletion(document)))
    throw unfinished(raw ?? unified, reply)
  return unified === 'other' ? raw || null : unified.replace('-', '_')
}
