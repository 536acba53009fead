// Any request that a body template describes, and a reply in any format.
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { sendAndRead } from '../../platform/network/send.ts'
import type { Protocol } from './protocol.ts'
import { createReplyReader } from '../replies/reader.ts'
import { compileBody } from './request-body.ts'

export function jsonProtocol(settings: AgentSettings): Protocol {
  const url = new URL(settings.url)
  const body = compileBody(settings)
  const read = createReplyReader(settings)
  return {
    placeholders: body.placeholders,
    usesSession: body.usesSession,
    sendsMessages: body.sendsMessages,
    ask: async (question) =>
      sendAndRead(question.send, { url, headers: {}, body: body.fill(question) }, (reply) => read(reply, question)),
    readReplyUsage: read.usageOf,
  }
}
