// Flowise's predictions, which list `usedTools` whenever there are any.
import { getMember } from '@broks-forge/sdk/json'
import { cutOffError, reasoningPart, textPart, type ReplyFormat } from '../parsed-reply.ts'
import { isDoneEvent, type StreamEvent } from '../stream-events.ts'
import { callParts } from '../tool-calls.ts'
import { readUsage } from '../usage.ts'

const eventKind = ({ json }: StreamEvent) => getMember(json, 'event')
const eventData = (event: StreamEvent | undefined) => getMember(event?.json, 'data')

export const flowise: ReplyFormat = {
  name: 'Flowise',

  readDocument(document) {
    const text = getMember(document, 'text')
    if (typeof text !== 'string' || !getMember(document, 'chatMessageId')) return null
    const parts = [...callParts(getMember(document, 'usedTools')), ...textPart(text)]
    return { parts, showsTools: true, usage: readUsage(getMember(document, 'usage')), finishReason: null }
  },

  readStream(events) {
    if (!events.some((event) => eventKind(event) === 'token' && typeof eventData(event) === 'string')) return null
    if (!events.some((event) => eventKind(event) === 'end' || isDoneEvent(event))) throw cutOffError('end', events)
    const parts = events.flatMap((event) => {
      if (eventKind(event) === 'token') return textPart(eventData(event), event)
      if (eventKind(event) === 'thinking') return reasoningPart(eventData(event))
      return eventKind(event) === 'usedTools' ? callParts(eventData(event)) : []
    })
    const usage = readUsage(eventData(events.findLast((event) => eventKind(event) === 'usageMetadata')))
    // Any server may name its events so. Only Flowise sends this one.
    const showsTools = events.some((event) => eventKind(event) === 'metadata' && getMember(eventData(event), 'chatId'))
    return { parts, showsTools, usage, finishReason: null }
  },
}
