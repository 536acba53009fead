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
    ask: async ({ lookUp, send, uuid }) => sendAndRead(send, { url, headers: {}, body: body.fill(lookUp, uuid) }, read),
    readReplyUsage: read.usageOf,
  }
}
