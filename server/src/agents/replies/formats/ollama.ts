// Ollama's /api/chat and /api/generate. A whole reply has the shape of one line of their streams.
import { isJsonObject, member, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/send.ts'
import { readMessage } from '../blocks.ts'
import { cutOff, reasoningPart, stringOr, textPart, type Format, type Part } from '../reading.ts'
import type { StreamEvent } from '../stream-events.ts'
import { readUsage } from '../usage.ts'

const isChat = (line: Json | undefined) => isJsonObject(member(line, 'message'))

const isOwn = (line: Json | undefined) =>
  typeof member(line, 'done') === 'boolean' &&
  (isChat(line) || (typeof member(line, 'response') === 'string' && member(line, 'model') !== undefined))

const partsOf = (line: Json | undefined, from?: StreamEvent) => [
  ...reasoningPart(member(line, 'thinking')),
  ...textPart(member(line, 'response'), from),
  ...readMessage(member(line, 'message')).map((part): Part => (part.type === 'text' ? { ...part, from } : part)),
]

const ending = (last: Json | undefined) => ({
  usage: readUsage(member(last, 'usage'), last),
  finishReason: stringOr(member(last, 'done_reason')),
})

export const ollama: Format = {
  name: 'Ollama',

  readDocument(document) {
    if (!isOwn(document)) return null
    if (!member(document, 'done')) throw new UnreadableReply('The reply is not done, so the answer may be cut off.')
    return { parts: partsOf(document), showsTools: isChat(document), ...ending(document) }
  },

  readStream(events) {
    const first = events.find(({ json }) => isOwn(json))
    if (!first) return null
    const last = events.findLast(({ json }) => member(json, 'done') !== undefined)?.json
    if (!member(last, 'done')) throw cutOff('"done": true', events)
    const parts = events.flatMap((event) => partsOf(event.json, event))
    return { parts, showsTools: isChat(first.json), ...ending(last) }
  },
}
