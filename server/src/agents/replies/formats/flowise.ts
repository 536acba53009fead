// Flowise's predictions, which list `usedTools` whenever there are any.
import { member } from '@broks-forge/sdk/json'
import { cutOff, reasoningPart, textPart, type Format } from '../reading.ts'
import { isDone, type StreamEvent } from '../stream-events.ts'
import { callParts } from '../tool-calls.ts'
import { readUsage } from '../usage.ts'

const kindOf = ({ json }: StreamEvent) => member(json, 'event')
const dataOf = (event: StreamEvent | undefined) => member(event?.json, 'data')

export const flowise: Format = {
  name: 'Flowise',

  readDocument(document) {
    const text = member(document, 'text')
    if (typeof text !== 'string' || !member(document, 'chatMessageId')) return null
    const parts = [...callParts(member(document, 'usedTools')), ...textPart(text)]
    return { parts, showsTools: true, usage: readUsage(member(document, 'usage')), finishReason: null }
  },

  readStream(events) {
    if (!events.some((event) => kindOf(event) === 'token' && typeof dataOf(event) === 'string')) return null
    if (!events.some((event) => kindOf(event) === 'end' || isDone(event))) throw cutOff('end', events)
    const parts = events.flatMap((event) => {
      if (kindOf(event) === 'token') return textPart(dataOf(event), event)
      if (kindOf(event) === 'thinking') return reasoningPart(dataOf(event))
      return kindOf(event) === 'usedTools' ? callParts(dataOf(event)) : []
    })
    const usage = readUsage(dataOf(events.findLast((event) => kindOf(event) === 'usageMetadata')))
    // Any server may name its events so. Only Flowise sends this one.
    const showsTools = events.some((event) => kindOf(event) === 'metadata' && member(dataOf(event), 'chatId'))
    return { parts, showsTools, usage, finishReason: null }
  },
}
