// Users' code as the runner calls it, wherever that code runs.

/**
 * An agent's request is `{ input, context }`, and its function is called with those two. `context` has `columns`,
 * `messages`, `session`, `model`, `parameters` and `traceparent`. A scorer's request is its one argument.
 */
export type CodeRole = 'agent' | 'scorer'

/** A `Response`, or a stream of objects as lines of JSON. `atMs` is when a chunk came, since the call began. */
export interface CodeReply {
  status: number
  headers: Record<string, string>
  chunks: { text: string; atMs: number }[]
}

export type CodeOutcome =
  /** What a function returned, as JSON text. It is `undefined` if the function returned nothing. */
  | { json: string | undefined }
  | { reply: CodeReply }
  /** What a command printed. */
  | { stdout: string }
  /** What was thrown and where, or how the process ended. `status` is the HTTP status that the error carries. */
  | { error: string; status?: number; retryAfterMs?: number; isNetwork?: true }
  | { timedOut: true }

export type CodeResult = CodeOutcome & {
  /** It leaves out the time that the call waited for a process. */
  latencyMs: number
  /** The part of that in which other calls may have held its process. */
  heldMs?: number
  /** How often the call was made again, because its process was lost or blocked. */
  repeats?: number
}

/** The code has changed since it was hashed, or no longer loads. That is no call's failure. */
export class CodeUnavailable extends Error {}

export interface LocalCode {
  /** SHA-256, in hex. It changes when the code does. */
  hash: string
  /** Loads the code. Throws a `ForgeError` if it can never be called. */
  start(): Promise<void>
  /** `request` is JSON text. It rejects only when `signal` is aborted, or with `CodeUnavailable`. */
  call(request: string, options: { timeoutMs: number; signal: AbortSignal }): Promise<CodeResult>
  close(): Promise<void>
}
