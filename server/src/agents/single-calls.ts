// What "Try it" and health checks share in calling an agent outside any job.
import type { Reply } from '../platform/network/outbound.ts'
import { CallFailed, type Call, type Send } from '../platform/network/send.ts'

type Headers = Call['headers']

/** Adds `usual` to every call, and `secrets` only to those for the origin of `url`. */
export function withSecretHeaders(send: Send, url: string, secrets: Headers, usual: Headers = {}): Send {
  const { origin } = new URL(url)
  return (call) => send({ ...call, headers: { ...usual, ...(call.url.origin === origin && secrets), ...call.headers } })
}

/** Runs `work`, and gives its result or error with the calls that it made and the reply to the last of them. */
export async function recordCalls<T>(
  send: Send,
  work: (send: Send, getLastReply: () => Reply | undefined) => Promise<T>,
) {
  const calls: Call[] = []
  let reply: Reply | undefined
  let began: number | undefined
  let latencyMs: number | undefined
  function received(last: Reply | undefined) {
    reply = last
    began ??= last && performance.now() - last.latencyMs
    latencyMs = last && performance.now() - (began ?? 0)
  }
  const watched: Send = async (call) => {
    calls.push(call)
    const answered = await send(call).catch((error: unknown) => {
      received(error instanceof CallFailed ? error.reply : undefined)
      throw error
    })
    received(answered)
    return answered
  }
  const outcome = await work(watched, () => reply).catch((error: Error) => error)
  return { outcome, calls, reply, latencyMs }
}
