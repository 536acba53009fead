// Ollama's /api/chat and /api/generate. A whole reply has the shape of one line of their streams.
import { isJsonObject, getMember, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { readMessage } from '../blocks.ts'
import {
  cutOffError,
  reasoningPart,
  stringOrNull,
  textPart,
  type ReplyFormat,
  type ReplyPart,
} from '../parsed-reply.ts'
import type { StreamEvent } from '../stream-events.ts'
import { readUsage } from '../usage.ts'

const isChat = (line: Json | undefined) => isJsonObject(getMember(line, 'message'))

const isOwn = (line: Json | undefined) =>
  typeof getMember(line, 'done') === 'boolean' &&
  (isChat(line) || (typeof getMember(line, 'response') === 'string' && getMember(line, 'model') !== undefined))

const readLineParts = (line: Json | undefined, from?: StreamEvent) => [
  ...reasoningPart(getMember(line, 'thinking')),
  ...textPart(getMember(line, 'response'), from),
  ...readMessage(getMember(line, 'message')).map((part): ReplyPart =>
    part.type === 'text' ? { ...part, from } : part,
  ),
]

const readEnding = (last: Json | undefined) => ({
  usage: readUsage(getMember(last, 'usage'), last),
  finishReason: stringOrNull(getMember(last, 'done_reason')),
})

export const ollama: ReplyFormat = {
  name: 'Ollama',

  readDocument(document) {
    if (!isOwn(document)) return null
    if (!getMember(document, 'done')) throw new UnreadableReply('The reply is not done, so the answer may be cut off.')
    return { parts: readLineParts(document), showsTools: isChat(document), ...readEnding(document) }
  },

  readStream(events) {
    const first = events.find(({ json }) => isOwn(json))
    if (!first) return null
    const last = events.findLast(({ json }) => getMember(json, 'done') !== undefined)?.json
    if (!getMember(last, 'done')) throw cutOffError('"done": true', events)
    const parts = events.flatMap((event) => readLineParts(event.json, event))
    return { parts, showsTools: isChat(first.json), ...readEnding(last) }
  },
}
