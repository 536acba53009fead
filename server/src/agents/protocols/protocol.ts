// What every way of talking to an agent takes and gives.
import type { Json, JsonObject } from '@broks-forge/sdk/json'
import type { Lookup, Placeholder } from '@broks-forge/sdk/template'
import type { Reply } from '../../platform/network/outbound.ts'
import type { Send } from '../../platform/network/send.ts'
import type { ModelClient } from '../../providers/model-client.ts'
import type { Answer } from '../replies/answer.ts'
import type { Usage } from '../replies/usage.ts'
import type { Turn } from '../transcript.ts'

/** One attempt at a conversation. */
export interface Session {
  /** Forge's own UUID for it. */
  id: string
  /** From 1. */
  turn: number
  /** What the agent has said that it goes by, which the next turn sends back. */
  issuedId?: Json | undefined
  /** The thread's state, or the task, as the last turn left it. The next reply repeats it. */
  lastState?: Json | undefined
  /** The messages that a graph wrote in earlier turns, which a subgraph may repeat although the state hides them. */
  written?: Json[] | undefined
}

export interface AgentRequest {
  /** The item's values. `input` is the rendered prompt if there is one. */
  lookUp: Lookup
  /** The item's ordinary columns: not its expected value, turns, goal or checks, nor what a metric holds its answer against. */
  columns(): JsonObject
  /** The conversation so far, which ends with the input. Its files are references, which each protocol writes its own way. */
  messages(): JsonObject[]
  /** Those that an agent which remembers its session has not been sent yet. */
  newMessages(): JsonObject[]
  /** What `input` is for such an agent, where that differs. */
  newInput?: Json | undefined
  /** Absent for a single message to an agent that takes no session. */
  session?: Session | undefined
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
  /** Its body has `{{run.session}}`, or the conversation so far. */
  usesSession?: boolean
  sendsMessages?: boolean
  ask(question: AgentRequest): Promise<Answer & Pick<Turn, 'fromSpans'>>
  /** What a reply that held no answer says it cost. */
  readReplyUsage?(reply: Reply): Usage | undefined
}
