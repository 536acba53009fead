// How protocols and providers make a call without knowing who retries it, paces it or guards it.
import type { ProxyConfig } from '@broks-forge/sdk/network/proxy-rules'
import type { AllowedTarget } from './address-rules.ts'
import { toExcerpt, classifyError, classifyStatus, type Failure } from './failures.ts'
import { createOutboundClient, replyText, type OutboundRequest, type Reply } from './outbound.ts'
import type { Redact } from '../secrets/redact.ts'

export interface Call extends Omit<OutboundRequest, 'timeoutMs' | 'signal' | 'memory' | 'streamed'> {
  /** For a body with slots for files: gives the headers, signed for the hash of the whole. */
  sign?: (sha256: string) => Promise<Record<string, string>>
  /** A model's API has its own ways of asking for another attempt: a 409, and an error inside a 200. */
  isToModel?: true
  /** The job's runner makes the call, and not the server. */
  isToRunner?: true | undefined
  /** Throws for a 2xx reply that holds no answer, so that one which broke off can be asked for again. */
  read?: (reply: Reply) => void
}

/** Resolves only with a 2xx reply. Any other rejection than `CallFailed` must be let through untouched. */
export type Send = (call: Call) => Promise<Reply>

/** A call has failed for good. The message has no secret in it. */
export class CallFailed extends Error {
  readonly failure: Failure
  readonly reply: Reply | undefined

  constructor(failure: Failure, reply?: Reply) {
    super(failure.message)
    this.failure = failure
    this.reply = reply
  }
}

/** A reply came, but what was asked for is not in it. `excerpt` is the far side's own text, which may hold a secret. */
export class UnreadableReply extends Error {
  readonly excerpt: string | undefined

  constructor(message: string, excerpt?: string) {
    super(message)
    this.excerpt = excerpt
  }
}

/** Why a call gave no answer, with what the far side said and without any secret. */
export function describeCallError(error: Error, redact: Redact) {
  const said = error instanceof UnreadableReply && error.excerpt && toExcerpt(redact(error.excerpt))
  return redact(error.message) + (said ? ` It said: ${said}` : '')
}

export interface CallOptions {
  allowed: readonly AllowedTarget[]
  proxy: ProxyConfig | undefined
  redact: Redact
  timeoutMs: number
  signal?: AbortSignal
}

/** For calls that someone is waiting on, outside any job: each is made once. */
export async function withSingleCalls<T>(
  { allowed, proxy, redact, timeoutMs, signal }: CallOptions,
  work: (send: Send) => Promise<T>,
) {
  const outbound = createOutboundClient(() => allowed, proxy)
  const send: Send = async (call) => {
    const reply = await outbound.send({ ...call, timeoutMs, signal }).catch((error: unknown) => {
      const failure = classifyError(error, call.url.origin, timeoutMs)
      throw new CallFailed({ ...failure, message: redact(failure.message) })
    })
    if (reply.status < 300) return reply
    throw new CallFailed(classifyStatus(reply.status, reply.headers, redact(replyText(reply))), reply)
  }
  try {
    return await work(send)
  } finally {
    await outbound.close()
  }
}

const CUT_OFF = /^The [^.]* may be cut off\.|^The stream has an event that is not valid JSON/
const TRANSIENT_ERROR =
  /^The \w+ (reports (an|a JSON-RPC) error|failed\.|ended in the state "failed").* It said: .*(overloaded|unavailable|timed? ?out|bad gateway|rate.limit|ECONN|fetch failed|cannot connect)/is

/** Whether a fault, as `describeCallError` words it, is that of a service that failed in mid-reply. */
export const isInterruptedReply = (fault: string) => CUT_OFF.test(fault) || TRANSIENT_ERROR.test(fault)

/** Makes a call, and reads its reply once. */
export async function sendAndRead<Value>(send: Send, call: Call, read: (reply: Reply) => Value) {
  let known: { reply: Reply; value: Value } | undefined
  call.read = (reply) => (known = { reply, value: read(reply) })
  const reply = await send(call)
  return known?.reply === reply ? known.value : read(reply)
}
