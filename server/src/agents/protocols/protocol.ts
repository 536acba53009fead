// What every way of talking to an agent takes and gives.
import type { Lookup, Placeholder } from '@broks-forge/sdk/template'
import type { Reply } from '../../platform/network/outbound.ts'
import type { Send } from '../../platform/network/send.ts'
import type { ModelClient } from '../../providers/model-client.ts'
import type { Answer } from '../replies/answer.ts'
import type { Usage } from '../replies/usage.ts'

export interface AgentRequest {
  /** The item's values. `input` is the rendered prompt if there is one. */
  lookUp: Lookup
  /** Adds the JSON, trace and secret headers. A call's own headers go on top. */
  send: Send
  /** For an agent that has one. */
  provider(): ModelClient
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
  ask(question: AgentRequest): Promise<Answer>
  /** What a reply that held no answer says it cost. */
  readReplyUsage?(reply: Reply): Usage
}
