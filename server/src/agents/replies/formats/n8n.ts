// The stream of n8n's Chat Trigger and Webhook nodes: a `begin` and an `end` around each node's items.
import { getMember } from '@broks-forge/sdk/json'
import { cutOffError, messageBreak, textPart, typeField, type ReplyFormat, type ReplyPart } from '../parsed-reply.ts'
import { readUsage } from '../usage.ts'

export const n8n: ReplyFormat = {
  name: 'n8n',

  readStream(events) {
    const own = events.filter(({ json }) => /^(begin|item|end)$/.test(typeField(json)))
    if (typeField(own[0]?.json) !== 'begin' || own.length < events.length) return null
    if (typeField(own.at(-1)?.json) !== 'end') throw cutOffError('end', events)
    const parts: ReplyPart[] = []
    let isNewNode = false
    for (const event of own) {
      const piece = textPart(getMember(event.json, 'content'), event)
      if (piece.length > 0) parts.push(...(isNewNode ? messageBreak(parts) : []), ...piece)
      isNewNode = piece.length === 0
    }
    return { parts, showsTools: false, usage: readUsage(undefined), finishReason: null }
  },
}
