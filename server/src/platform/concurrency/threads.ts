// Work that cannot be cut into short steps runs on another thread, so that it never holds the event loop.
import { Worker, type MessagePort, type ResourceLimits } from 'node:worker_threads'
import { ForgeError } from '@broks-forge/sdk/errors'
import { createBirpc } from 'birpc'
import { packageFile } from '../package-root.ts'

/** The next task often follows at once, as an import does its preview. */
const IDLE_MS = 30_000

type Message = Record<string, unknown>

const mapValues = (message: Message, map: (value: unknown) => unknown) =>
  Object.fromEntries(Object.entries(message).map(([key, value]) => [key, map(value)]))

/** A structured clone would make it a plain error. */
const packError = (value: unknown) =>
  value instanceof ForgeError ? { forgeError: [value.code, value.message, value.details] } : value

function unpackError(value: unknown) {
  const packed = (value as { forgeError?: ConstructorParameters<typeof ForgeError> } | null | undefined)?.forgeError
  return packed ? new ForgeError(...packed) : value
}

/** RPC over a port: exposes `functions` to the other end, and returns a proxy for its functions. */
export const connectThread = <Remote extends object>(port: Worker | MessagePort, functions: object) =>
  createBirpc<Remote, object>(functions, {
    post: (message) => port.postMessage(message, []),
    on: (listener) => port.on('message', listener),
    off: (listener) => port.off('message', listener),
    serialize: (message: Message) => mapValues(message, packError),
    deserialize: (message: Message) => mapValues(message, unpackError),
    timeout: -1,
  })

export type Thread<Remote extends object> = ReturnType<typeof connectThread<Remote>>

/** `name` is an entry point of the build. A thread serves one task at a time, and one is kept for the next. */
export function createThreadPool<Remote extends object>(name: string, resourceLimits?: ResourceLimits) {
  let idle: { worker: Worker; timer: NodeJS.Timeout } | undefined

  function start(): Worker {
    const worker = new Worker(packageFile('server', 'dist', `${name}.js`), { resourceLimits })
    return worker.on('error', () => idle?.worker === worker && take())
  }

  function take(): Worker {
    clearTimeout(idle?.timer)
    const worker = idle?.worker ?? start()
    idle = undefined
    worker.ref()
    return worker
  }

  function keep(worker: Worker) {
    if (idle) return void worker.terminate()
    worker.unref()
    idle = { worker, timer: setTimeout(() => void take().terminate(), IDLE_MS).unref() }
  }

  /** The thread is ended if the task fails or `signal` is aborted, whatever it is doing. */
  return async function withThread<T>(
    signal: AbortSignal,
    functions: object,
    task: (thread: Thread<Remote>) => Promise<T>,
  ) {
    const worker = take()
    const thread = connectThread<Remote>(worker, functions)
    let failure: Error | undefined
    const fail = (error: Error) => thread.$close((failure = error))
    const abort = () => fail(new ForgeError('UNAVAILABLE', 'The server is stopping. Try again in a moment.'))
    worker.on('error', fail)
    signal.addEventListener('abort', abort)
    let isReusable = false
    try {
      const result = await task(thread)
      isReusable = !thread.$closed
      return result
    } catch (error) {
      throw failure ?? error
    } finally {
      signal.removeEventListener('abort', abort)
      worker.off('error', fail)
      thread.$close()
      if (isReusable) keep(worker)
      else void worker.terminate()
    }
  }
}
