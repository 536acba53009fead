// Anthropic's Messages API.
import { dig, getMember, jsonToText } from '@broks-forge/sdk/json'
import { isBlockList, readBlock, readBlocks } from '../blocks.ts'
import {
  cutOffError,
  firstAt,
  reasoningPart,
  stringOrNull,
  textPart,
  typeField,
  type ReplyFormat,
  type ReplyPart,
} from '../parsed-reply.ts'
import { createCallCollector } from '../tool-calls.ts'
import { STEP_END } from '../tool-results.ts'
import { mergeUsageReports, readUsage } from '../usage.ts'

const USAGE = firstAt('usage', 'message.usage')

export const anthropic: ReplyFormat = {
  name: 'Anthropic Messages',

  readDocument(document) {
    const content = getMember(document, 'content')
    const finishReason = stringOrNull(getMember(document, 'stop_reason'))
    if (!Array.isArray(content)) return null
    // A message of a framework's may have the same blocks, and its calls in a list beside them.
    const isBare = isBlockList(content) && getMember(document, 'tool_calls') === undefined && typeField(document) === ''
    if (!isBare && !finishReason && typeField(document) !== 'message') return null
    const parts = [...readBlocks(content), ...(finishReason === 'tool_use' ? [STEP_END] : [])]
    return { parts, showsTools: true, usage: readUsage(USAGE(document), document), finishReason }
  },

  readStream(events) {
    const isOwn = events.some(
      ({ json }) =>
        (typeField(json) === 'message_start' && dig(json, 'message', 'role')) ||
        typeField(json).startsWith('content_block_'),
    )
    if (!isOwn) return null
    const parts: ReplyPart[] = []
    const callWith = createCallCollector(parts)
    // An agent that passes on several of the model's turns sends a message for each.
    const turns: (typeof events)[] = [[]]
    let finishReason: string | null = null
    let isOpen = true
    for (const event of events) {
      const { json } = event
      const [type, delta, block] = [typeField(json), getMember(json, 'delta'), getMember(json, 'content_block')]
      if (type === 'message_start') turns.push([])
      turns.at(-1)?.push(event)
      const id = `${turns.length} ${String(getMember(json, 'index'))}`
      for (const part of block ? readBlock(block) : []) {
        if (part.type === 'tool-call')
          Object.assign(callWith(id, part.call?.name), { id: part.id, whole: part.call?.arguments })
        else parts.push(part)
      }
      if (typeField(delta) === 'input_json_delta')
        callWith(id).text += jsonToText(getMember(delta, 'partial_json') ?? '')
      parts.push(...textPart(getMember(delta, 'text'), event), ...reasoningPart(getMember(delta, 'thinking')))
      finishReason = stringOrNull(getMember(delta, 'stop_reason')) ?? finishReason
      if (getMember(delta, 'stop_reason') === 'tool_use') parts.push(STEP_END)
      if (/^(message|content_block)_/.test(type)) isOpen = type !== 'message_stop'
    }
    if (isOpen) throw cutOffError('message_stop', events)
    const reports = turns.map((turn) => mergeUsageReports(turn.map(({ json }) => USAGE(json))) ?? null)
    return { parts, showsTools: true, usage: readUsage(reports), finishReason }
  },
}
