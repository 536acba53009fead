// What passes between the side that calls functions and the side that serves them. `python-host.py` speaks it too.
import type { CodeReply } from './local-code.ts'
import { performance, setImmediate } from './real-time.ts'

/** Carries JSON both ways. A `ChildProcess` with an IPC channel is one. Messages of other kinds may share it. */
export interface Channel {
  send(message: object): unknown
  on(event: 'message', listener: (message: unknown) => void): unknown
}

export const MAX_RESULT_BYTES = 10_000_000

export type CallerMessage =
  | { type: 'call'; id: number; name: string; request: string }
  | { type: 'cancel'; id: number }
  /** It is answered after every earlier call has been started, so a late answer shows blocked code. */
  | { type: 'ping'; id: number }

export interface Thrown {
  error: string
  status?: number
  /** A connection could not be made, or broke. */
  isNetwork?: true
  /** Those that say when to retry. */
  headers?: Record<string, string>
}

export type Returned = Thrown | { json?: string } | { reply: CodeReply }

/** `session` is given if the function read it, and so may keep a conversation in its process. */
export type ServerMessage =
  | ({ type: 'result'; id: number; latencyMs: number; heldMs: number; session?: string } & Returned)
  /** This call's code has just kept all the others waiting, so that time does not count towards their timeouts. */
  | { type: 'blocked'; id: number; ms: number }
  | { type: 'pong'; id: number }

/** Sends what one turn of the event loop posts as one message. */
export function openBatches<Sent, Received>(channel: Channel, receive: (message: Received) => void) {
  let held: Sent[] = []
  let heldSince = 0

  function flush() {
    if (held.length === 0) return
    const forgeCode = held
    held = []
    channel.send({ forgeCode })
  }

  function post(message: Sent) {
    if (held.push(message) === 1) {
      heldSince = performance.now()
      setImmediate(flush)
    }
    // A turn can be long, and what is held is lost if the process dies.
    else if (performance.now() - heldSince > 5) flush()
  }

  channel.on('message', (message) => (message as { forgeCode?: Received[] } | null)?.forgeCode?.forEach(receive))
  return { post, flush }
}
