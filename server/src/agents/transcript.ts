// What happened in a run, whoever reported it. Null is always unknown, and never none.
import type { Json } from '@broks-forge/sdk/json'
import type { Answer } from './replies/answer.ts'

/** One message of the user's, and what the agent made of it. */
export interface Turn extends Answer {
  /** What the agent received. */
  input: Json
  /** Null if Forge itself was held up during the call. */
  latencyMs: number | null
}

/** A conversation has the messages of its last turn, and the tool calls, documents and usage of them all. */
export interface Transcript extends Turn {
  /** Absent for a single reply. */
  turns?: Turn[] | undefined
}
