// Calls the functions that `serve-functions.ts` serves at the other end of a channel. In a forked process:
//
//   const functions = connectFunctions({ send: (message) => process.send?.(message), on: process.on.bind(process) })
//   process.on('disconnect', () => functions.close('The script that holds the function has ended.'))
//   const code: LocalCode = { hash, start, close, call: (request, options) => functions.call('agent', request, options) }
import { setMaxListeners } from 'node:events'
import { parseRetryAfterMs } from '../network/retry-after.ts'
import type { CodeResult, LocalCode } from './local-code.ts'
import { openBatches, type CallerMessage, type Channel, type ServerMessage } from './messages.ts'

export type CallOptions = Parameters<LocalCode['call']>[1]

/** `isLost` marks a call that `close` ended. */
export type CallResult = CodeResult & { session?: string; isLost?: true }

function readResult(message: ServerMessage & { type: 'result' }): CallResult {
  const { latencyMs, heldMs, session } = message
  if (!('error' in message))
    return {
      ...('reply' in message ? { reply: message.reply } : { json: message.json }),
      latencyMs,
      heldMs,
      ...(session && { session }),
    }
  const { error, status, headers, isNetwork } = message
  const retryAfterMs = headers ? parseRetryAfterMs(headers, '', Date.now()) : null
  return {
    error,
    latencyMs,
    ...(status && { status }),
    ...(isNetwork && { isNetwork }),
    ...(retryAfterMs !== null && { retryAfterMs }),
  }
}

export function connectFunctions(channel: Channel) {
  const waiting = new Map<number, (message?: ServerMessage) => void>()
  /** Each puts off a call's timeout. */
  const extenders = new Map<number, (ms: number) => void>()
  let lastId = 0
  let closedBecause: string | undefined
  const { post } = openBatches<CallerMessage, ServerMessage>(
    { send: (message) => closedBecause ?? channel.send(message), on: (event, listener) => channel.on(event, listener) },
    (message) => {
      if (message.type !== 'blocked') return waiting.get(message.id)?.(message)
      for (const [id, extend] of extenders) if (id !== message.id) extend(message.ms)
    },
  )

  /** As `LocalCode.call`. A timeout or an abort also aborts the function's signal. */
  const call = (name: string, request: string, { timeoutMs, signal }: CallOptions) =>
    new Promise<CallResult>((resolve, reject) => {
      signal.throwIfAborted()
      if (closedBecause !== undefined) return resolve({ error: closedBecause, isLost: true, latencyMs: 0 })
      const id = ++lastId
      const startedAt = performance.now()
      function forget() {
        waiting.delete(id)
        extenders.delete(id)
        clearTimeout(timer)
        signal.removeEventListener('abort', abort)
      }
      function cancel() {
        forget()
        post({ type: 'cancel', id })
      }
      function abort() {
        cancel()
        reject(signal.reason)
      }
      function timeOut() {
        cancel()
        resolve({ timedOut: true, latencyMs: performance.now() - startedAt })
      }
      let timer = setTimeout(timeOut, timeoutMs)
      let waitedMs = 0
      extenders.set(id, (ms) => {
        const elapsedMs = performance.now() - startedAt
        waitedMs = Math.min(waitedMs + ms, elapsedMs)
        clearTimeout(timer)
        timer = setTimeout(timeOut, Math.max(0, timeoutMs + waitedMs - elapsedMs))
      })
      setMaxListeners(0, signal)
      signal.addEventListener('abort', abort)
      waiting.set(id, (message) => {
        forget()
        if (message?.type === 'result') resolve(readResult(message))
        else resolve({ error: closedBecause ?? '', isLost: true, latencyMs: performance.now() - startedAt })
      })
      post({ type: 'call', id, name, request })
    })

  /** Resolves when the other side's event loop has turned, or the connection is closed. */
  const ping = () =>
    new Promise<void>((resolve) => {
      if (closedBecause !== undefined) return resolve()
      const id = ++lastId
      waiting.set(id, () => {
        waiting.delete(id)
        resolve()
      })
      post({ type: 'ping', id })
    })

  /** Gives `reason` as the error of each call in flight, and of every later one. */
  function close(reason: string) {
    closedBecause ??= reason
    for (const settle of waiting.values()) settle()
  }

  return { call, ping, close }
}

export type FunctionConnection = ReturnType<typeof connectFunctions>
