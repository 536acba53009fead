import type { Reply } from '../platform/outbound.ts'
import type { Send } from '../platform/send.ts'
import type { Lookup, Placeholder } from '../platform/template.ts'
import type { AgentSettings } from './agent-schema.ts'
import type { Answer, Usage } from './answer.ts'
import { jsonReplyReader } from './json-protocol.ts'
import { compileBody } from './request-body.ts'

export interface Question {
  /** The item's values. `input` is the rendered prompt if there is one. */
  lookUp: Lookup
  /** Adds the JSON, trace and secret headers. A call's own headers go on top. */
  send: Send
  /** The run's UUID, the same on every attempt. */
  uuid: string
  /** Aborted when the job stops. A protocol that waits between calls must heed it. */
  signal: AbortSignal
  /** How long a protocol may keep asking whether its answer is ready. */
  timeoutMs: number
}

/** One way of talking to an agent. */
export interface Protocol {
  /** The variables that each item must fill. */
  placeholders: Placeholder[]
  ask(question: Question): Promise<Answer>
  /** What a reply that held no answer says it cost. */
  usageOf?(reply: Reply): Usage
}

/** Throws for settings that can never work. */
export function protocolFor(settings: AgentSettings): Protocol {
  const url = new URL(settings.url)
  const body = compileBody(settings)
  const read = jsonReplyReader(settings)
  return {
    placeholders: body.placeholders,
    ask: async ({ lookUp, send }) => read(await send({ url, headers: {}, body: body.fill(lookUp) })),
    usageOf: read.usageOf,
  }
}
