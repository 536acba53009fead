// OpenAI's Responses API.
import { dig, member, textOf, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/send.ts'
import { readBlock, readBlocks } from '../blocks.ts'
import {
  cutOff,
  listOr,
  paused,
  reasoningPart,
  stringOr,
  textPart,
  typeOf,
  type Format,
  type Part,
} from '../reading.ts'
import { readUsage } from '../usage.ts'

/** Commentary is left out when another item is marked as the final answer. */
function partsOf(items: Json[]) {
  const request = items.find((item) => typeOf(item) === 'mcp_approval_request')
  if (request) throw paused(textOf(request))
  const hasFinal = items.some((item) => member(item, 'phase') === 'final_answer')
  return readBlocks(hasFinal ? items.filter((item) => member(item, 'phase') !== 'commentary') : items)
}

function readResponse(response: Json | undefined, status: string, parts: Part[]) {
  if (/^(failed|cancelled|in_progress|queued)$/.test(status))
    throw new UnreadableReply(`The response's status is "${status}".`, textOf(member(response, 'error') ?? ''))
  const reason = stringOr(dig(response, 'incomplete_details', 'reason')) ?? 'max_output_tokens'
  return {
    parts,
    showsTools: true,
    usage: readUsage(member(response, 'usage'), response),
    finishReason: status === 'incomplete' ? reason : null,
  }
}

const CLOSING = /^response\.(completed|incomplete|failed|cancelled)$/

export const openAiResponses: Format = {
  name: 'OpenAI Responses',

  readDocument(document) {
    const items = member(document, 'output')
    if (!Array.isArray(items)) return null
    const isResponse =
      member(document, 'object') === 'response' || items.some((item) => /^(message|function_call)$/.test(typeOf(item)))
    return isResponse ? readResponse(document, stringOr(member(document, 'status')) ?? '', partsOf(items)) : null
  },

  readStream(events) {
    if (!events.some(({ json }) => typeOf(json).startsWith('response.'))) return null
    const closing = events.findLast(({ json }) => CLOSING.test(typeOf(json)))?.json
    if (!closing) throw cutOff('response.completed', events)
    const streamed = events.flatMap((event): Part[] => {
      const [type, delta] = [typeOf(event.json), member(event.json, 'delta')]
      if (/^response\.(output_text|refusal)\.delta$/.test(type)) return textPart(delta, event)
      if (/^response\.reasoning.*\.delta$/.test(type)) return reasoningPart(delta)
      const item = type === 'response.output_item.done' && member(event.json, 'item')
      return item && !/^(message|reasoning)$/.test(typeOf(item)) ? readBlock(item) : []
    })
    // The closing event repeats the whole output, though some servers leave that out.
    const response = member(closing, 'response')
    const items = listOr(member(response, 'output'))
    const from = streamed.find((part) => part.type === 'text')?.from
    const whole = partsOf(items).map((part) => (part.type === 'text' ? { ...part, from } : part))
    return readResponse(response, typeOf(closing).slice('response.'.length), items.length > 0 ? whole : streamed)
  },
}
