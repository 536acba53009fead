// The stream of n8n's Chat Trigger and Webhook nodes: a `begin` and an `end` around each node's items.
import { member } from '@broks-forge/sdk/json'
import { cutOff, messageBreak, textPart, typeOf, type Format, type Part } from '../reading.ts'
import { readUsage } from '../usage.ts'

export const n8n: Format = {
  name: 'n8n',

  readStream(events) {
    const own = events.filter(({ json }) => /^(begin|item|end)$/.test(typeOf(json)))
    if (typeOf(own[0]?.json) !== 'begin' || own.length < events.length) return null
    if (typeOf(own.at(-1)?.json) !== 'end') throw cutOff('end', events)
    const parts: Part[] = []
    let isNewNode = false
    for (const event of own) {
      const piece = textPart(member(event.json, 'content'), event)
      if (piece.length > 0) parts.push(...(isNewNode ? messageBreak(parts) : []), ...piece)
      isNewNode = piece.length === 0
    }
    return { parts, showsTools: false, usage: readUsage(undefined), finishReason: null }
  },
}
