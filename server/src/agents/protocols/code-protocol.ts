// A function or a command, which a runner calls. What it gives back is read as a service's reply is.
import { stringifyJson } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { withContentParts } from '../../datasets/attachments/content-parts.ts'
import { sendAndRead } from '../../platform/network/send.ts'
import { createReplyReader } from '../replies/reader.ts'
import type { Protocol } from './protocol.ts'

export function codeProtocol(settings: AgentSettings): Protocol {
  const url = new URL(settings.url)
  const { model = null } = settings
  const parameters = parseJsonSetting(settings.parameters) ?? {}
  const read = createReplyReader(settings)
  return {
    // An item may have columns alone.
    placeholders: [{ name: 'input', optional: true }],
    usesSession: true,
    async ask(question) {
      const { lookUp, columns, messages, session, uuid, send } = question
      const input = withContentParts(lookUp('input') ?? null)
      const soFar = input === null ? [] : withContentParts(messages())
      const context = { columns: columns(), messages: soFar, session: session?.id ?? uuid, model, parameters }
      return sendAndRead(send, { url, headers: {}, body: stringifyJson({ input, context }) }, (reply) =>
        read(reply, question),
      )
    },
    readReplyUsage: read.usageOf,
  }
}
