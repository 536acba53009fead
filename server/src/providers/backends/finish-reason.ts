// Why a model stopped, in one vocabulary for every provider.
import { dig, type Json } from '@broks-forge/sdk/json'
import { CallFailed, UnreadableReply } from '../../platform/network/send.ts'
import type { ChatResult } from '../calls/request.ts'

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
export const isUnfinishedReason = (reason: string) => FAILED.test(reason) && !FILTERED.test(reason)

/** OpenAI-compatible servers have their own words for an ordinary end, such as `eos`. The other APIs do not. */
const isChatCompletion = (document: Json | undefined) => dig(document, 'choices') !== undefined

export const unfinishedReplyError = (reason: string, reply: string | undefined) =>
  new UnreadableReply(`The model stopped before it had answered: its finish reason is "${reason}".`, reply)

/** Whether a call failed because a content filter stopped its prompt, which is the finish reason `content_filter`. */
export const isContentFilterError = (error: unknown) => error instanceof CallFailed && error.failure.isFiltered === true

export function findRefusal(document: Json | undefined) {
  const refusal = dig(document, 'choices', 0, 'message', 'refusal')
  return typeof refusal === 'string' && refusal !== '' ? refusal : undefined
}

/** Throws if the model failed or is not done, since what it wrote until then is no answer. */
export function normalizeFinishReason(
  { unified, raw }: ChatResult['finishReason'],
  document: Json | undefined,
  reply?: string,
) {
  if (findRefusal(document) || dig(document, 'promptFeedback', 'blockReason')) return 'content_filter'
  if (raw && FILTERED.test(raw)) return 'content_filter'
  if (raw && TRUNCATING_REASONS.includes(raw)) return 'length'
  // OpenRouter passes on the model's own reason beside its own.
  for (const reason of [raw, dig(document, 'choices', 0, 'native_finish_reason')])
    if (typeof reason === 'string' && isUnfinishedReason(reason)) throw unfinishedReplyError(reason, reply)
  // The Responses API gives a reason only for some of the responses that it did not complete.
  const status = dig(document, 'object') === 'response' && dig(document, 'status')
  if (!raw && typeof status === 'string' && status !== 'completed') throw unfinishedReplyError(status, reply)
  if (unified === 'error' || (unified === 'other' && raw && !isChatCompletion(document)))
    throw unfinishedReplyError(raw ?? unified, reply)
  return unified === 'other' ? raw || null : unified.replace('-', '_')
}
