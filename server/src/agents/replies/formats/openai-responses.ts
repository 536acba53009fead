// OpenAI's Responses API.
import { dig, getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { readBlock, readBlocks } from '../blocks.ts'
import {
  cutOffError,
  listOrEmpty,
  agentPausedError,
  reasoningPart,
  stringOrNull,
  textPart,
  typeField,
  type ReplyFormat,
  type ReplyPart,
} from '../parsed-reply.ts'
import { STEP_END } from '../tool-results.ts'
import { readUsage } from '../usage.ts'

/** Commentary is left out when another item is marked as the final answer. */
function readOutputParts(items: Json[]) {
  const request = items.find((item) => typeField(item) === 'mcp_approval_request')
  if (request) throw agentPausedError(jsonToText(request))
  const hasFinal = items.some((item) => getMember(item, 'phase') === 'final_answer')
  const parts = readBlocks(hasFinal ? items.filter((item) => getMember(item, 'phase') !== 'commentary') : items)
  // It runs its own tools in turn, and stops for the caller's all at once.
  const types = items.map(typeField)
  const stopsToCall =
    types.at(-1) === 'function_call' && types.every((type) => /^(function_call|message|reasoning)/.test(type))
  return stopsToCall ? [...parts, STEP_END] : parts
}

function readResponse(response: Json | undefined, status: string, parts: ReplyPart[]) {
  if (/^(failed|cancelled|in_progress|queued)$/.test(status))
    throw new UnreadableReply(`The response's status is "${status}".`, jsonToText(getMember(response, 'error') ?? ''))
  const reason = stringOrNull(dig(response, 'incomplete_details', 'reason')) ?? 'max_output_tokens'
  return {
    parts,
    showsTools: true,
    usage: readUsage(getMember(response, 'usage'), response),
    finishReason: status === 'incomplete' ? reason : null,
  }
}

const CLOSING = /^response\.(completed|incomplete|failed|cancelled)$/

export const openAiResponses: ReplyFormat = {
  name: 'OpenAI Responses',

  readDocument(document) {
    const items = getMember(document, 'output')
    if (!Array.isArray(items)) return null
    const isResponse =
      getMember(document, 'object') === 'response' ||
      items.some((item) => /^(message|function_call)$/.test(typeField(item)))
    return isResponse
      ? readResponse(document, stringOrNull(getMember(document, 'status')) ?? '', readOutputParts(items))
      : null
  },

  readStream(events) {
    if (!events.some(({ json }) => typeField(json).startsWith('response.'))) return null
    const closing = events.findLast(({ json }) => CLOSING.test(typeField(json)))?.json
    if (!closing) throw cutOffError('response.completed', events)
    const streamed = events.flatMap((event): ReplyPart[] => {
      const [type, delta] = [typeField(event.json), getMember(event.json, 'delta')]
      if (/^response\.(output_text|refusal)\.delta$/.test(type)) return textPart(delta, event)
      if (/^response\.reasoning.*\.delta$/.test(type)) return reasoningPart(delta)
      const item = type === 'response.output_item.done' && getMember(event.json, 'item')
      return item && !/^(message|reasoning)$/.test(typeField(item)) ? readBlock(item) : []
    })
    // The closing event repeats the whole output, though some servers leave that out.
    const response = getMember(closing, 'response')
    const items = listOrEmpty(getMember(response, 'output'))
    const from = streamed.find((part) => part.type === 'text')?.from
    const whole = readOutputParts(items).map((part) => (part.type === 'text' ? { ...part, from } : part))
    return readResponse(response, typeField(closing).slice('response.'.length), items.length > 0 ? whole : streamed)
  },
}
