// Anthropic's Messages API.
import { dig, member, textOf } from '@broks-forge/sdk/json'
import { isBlockList, readBlock, readBlocks } from '../blocks.ts'
import { cutOff, firstAt, reasoningPart, stringOr, textPart, typeOf, type Format, type Part } from '../reading.ts'
import { streamedCalls } from '../tool-calls.ts'
import { mergeReports, readUsage } from '../usage.ts'

const USAGE = firstAt('usage', 'message.usage')

export const anthropic: Format = {
  name: 'Anthropic Messages',

  readDocument(document) {
    const content = member(document, 'content')
    const finishReason = stringOr(member(document, 'stop_reason'))
    if (!Array.isArray(content)) return null
    // A message of a framework's may have the same blocks, and its calls in a list beside them.
    const isBare = isBlockList(content) && member(document, 'tool_calls') === undefined && typeOf(document) === ''
    if (!isBare && !finishReason && typeOf(document) !== 'message') return null
    return { parts: readBlocks(content), showsTools: true, usage: readUsage(USAGE(document), document), finishReason }
  },

  readStream(events) {
    const isOwn = events.some(
      ({ json }) =>
        (typeOf(json) === 'message_start' && dig(json, 'message', 'role')) || typeOf(json).startsWith('content_block_'),
    )
    if (!isOwn) return null
    const parts: Part[] = []
    const callWith = streamedCalls(parts)
    // An agent that passes on several of the model's turns sends a message for each.
    const turns: (typeof events)[] = [[]]
    let finishReason: string | null = null
    let isOpen = true
    for (const event of events) {
      const { json } = event
      const [type, delta, block] = [typeOf(json), member(json, 'delta'), member(json, 'content_block')]
      if (type === 'message_start') turns.push([])
      turns.at(-1)?.push(event)
      const id = `${turns.length} ${String(member(json, 'index'))}`
      for (const part of block ? readBlock(block) : []) {
        if (part.type === 'tool-call') callWith(id, part.call?.name).whole = part.call?.arguments
        else parts.push(part)
      }
      if (typeOf(delta) === 'input_json_delta') callWith(id).text += textOf(member(delta, 'partial_json') ?? '')
      parts.push(...textPart(member(delta, 'text'), event), ...reasoningPart(member(delta, 'thinking')))
      finishReason = stringOr(member(delta, 'stop_reason')) ?? finishReason
      if (/^(message|content_block)_/.test(type)) isOpen = type !== 'message_stop'
    }
    if (isOpen) throw cutOff('message_stop', events)
    const reports = turns.map((turn) => mergeReports(turn.map(({ json }) => USAGE(json))) ?? null)
    return { parts, showsTools: true, usage: readUsage(reports), finishReason }
  },
}
