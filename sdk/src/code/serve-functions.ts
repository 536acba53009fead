// Serves JavaScript functions to `call-functions.ts` at the other end of a channel. It needs no loader, and changes
// nothing in its process. To a forked child:
//
//   const child = fork(program)
//   const send = (message: object) => child.send(message, () => {}) // The callback takes a closed channel's error.
//   const served = serveFunctions({ send, on: child.on.bind(child) }, { agent: { role: 'agent', run } }, { folder })
//   child.on('exit', served.close)
import { describeThrown } from './describe-thrown.ts'
import type { CodeRole } from './local-code.ts'
import { openBatches, type CallerMessage, type Channel, type Returned, type ServerMessage } from './messages.ts'
import { performance, setImmediate } from './real-time.ts'
import { watchStalls } from './stalls.ts'
import { writeResult } from './write-result.ts'

export interface ServedFunction {
  role: CodeRole
  run: (...args: never[]) => unknown
}

interface ServeOptions {
  /** Places in errors are relative to it. */
  folder: string
  /** Wraps the start of each call. */
  runInContext?: (id: number, start: () => void) => void
}

interface Call {
  controller: AbortController
  startedAt: number
  session?: string
  readHeldMs?: () => number
}

/** Notes whether the function reads its session. */
function createContext(context: { session?: string }, call: Call) {
  const { session } = context
  return {
    ...context,
    get session() {
      return (call.session = session)
    },
    signal: call.controller.signal,
  }
}

export function serveFunctions(
  channel: Channel,
  functions: Record<string, ServedFunction>,
  { folder, runInContext = (_id, start) => start() }: ServeOptions,
) {
  const calls = new Map<number, Call>()
  // Each message has a task of its own, so that one call's latency leaves out the work of the next.
  const { post, flush } = openBatches<ServerMessage, CallerMessage>(channel, (message) => setImmediate(handle, message))

  const stalls = watchStalls(
    () => calls.size,
    (id, ms) => {
      post({ type: 'blocked', id, ms })
      flush()
    },
  )

  function handle(message: CallerMessage) {
    const { id } = message
    if (message.type === 'call') runInContext(id, () => void invoke(message))
    else if (message.type === 'ping') post({ type: 'pong', id })
    else runInContext(id, () => cancel(id))
  }

  async function invoke({ id, name, request }: CallerMessage & { type: 'call' }) {
    const call: Call = { controller: new AbortController(), startedAt: performance.now() }
    stalls.mark()
    calls.set(id, call)
    try {
      const served = functions[name]
      if (!served) throw new Error(`There is no function "${name}".`)
      const given = JSON.parse(request)
      const args = served.role === 'agent' ? [given.input, createContext(given.context, call)] : [given]
      const returned: unknown = Reflect.apply(served.run, undefined, args)
      // Up to here, the time was its own.
      stalls.mark(id)
      call.readHeldMs = stalls.measure()
      const value = await returned
      const getElapsedMs = () => performance.now() - call.startedAt
      answer(id, await writeResult(value, { isWanted: () => calls.has(id), getElapsedMs }))
    } catch (thrown) {
      answer(id, describeThrown(thrown, folder))
    }
  }

  function answer(id: number, returned: Returned) {
    const call = calls.get(id)
    if (!call) return
    stalls.mark(id)
    calls.delete(id)
    const latencyMs = performance.now() - call.startedAt
    post({ type: 'result', id, latencyMs, heldMs: call.readHeldMs?.() ?? 0, session: call.session, ...returned })
    if (latencyMs > 5) flush()
  }

  function cancel(id: number) {
    const call = calls.get(id)
    stalls.mark()
    calls.delete(id)
    call?.controller.abort()
  }

  return {
    flush,
    /** Ends a call with an error that it did not throw itself. Returns whether it was still in flight. */
    fail(id: number, thrown: unknown) {
      const call = calls.get(id)
      answer(id, describeThrown(thrown, folder))
      call?.controller.abort()
      return call !== undefined
    },
    /** Aborts the signals of the calls in flight. */
    close() {
      for (const id of calls.keys()) cancel(id)
    },
  }
}
