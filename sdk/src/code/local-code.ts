// Users' code as the runner calls it, wherever that code runs.

/**
 * An agent's request is `{ input, context }`, and its function is called with those two. `context` has `columns`,
 * `messages`, `session`, `model` and `parameters`. A scorer's request is its one argument.
 */
export type CodeRole = 'agent' | 'scorer'

export type CodeOutcome =
  /** What a function returned, as JSON text. It is `undefined` if the function returned nothing. */
  | { json: string | undefined }
  /** What a command printed. */
  | { stdout: string }
  /** What was thrown and where, or how the process ended. `status` is the HTTP status that the error carries. */
  | { error: string; status?: number; retryAfterMs?: number }
  | { timedOut: true }

/** `latencyMs` leaves out the time that the call waited for a process. */
export type CodeResult = CodeOutcome & { latencyMs: number }

export interface LocalCode {
  /** SHA-256, in hex. It changes when the code does. */
  hash: string
  /** Loads the code. Throws a `ForgeError` if it can never be called. */
  start(): Promise<void>
  /** `request` is JSON text. It rejects only when `signal` is aborted. */
  call(request: string, options: { timeoutMs: number; signal: AbortSignal }): Promise<CodeResult>
  close(): Promise<void>
}
