// How protocols and providers make a call without knowing who retries it, paces it or guards it.
import type { AllowedTarget } from './address-rules.ts'
import { excerptOf, failureOfError, failureOfStatus, type Failure } from './failures.ts'
import { createOutbound, replyText, type OutboundRequest, type Reply } from './outbound.ts'
import type { Proxy } from './proxy-rules.ts'
import type { Redact } from './redact.ts'

export interface Call extends Omit<OutboundRequest, 'timeoutMs' | 'signal' | 'memory'> {
  /** A model's API has its own ways of asking for another attempt: a 409, and an error inside a 200. */
  isToModel?: true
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
export function explainFault(error: Error, redact: Redact) {
  const said = error instanceof UnreadableReply && error.excerpt && excerptOf(redact(error.excerpt))
  return redact(error.message) + (said ? ` It said: ${said}` : '')
}

export interface CallOptions {
  allowed: readonly AllowedTarget[]
  proxy: Proxy | undefined
  redact: Redact
  timeoutMs: number
  signal?: AbortSignal
}

/** For calls that someone is waiting on, outside any job: each is made once. */
export async function withSingleCalls<T>(
  { allowed, proxy, redact, timeoutMs, signal }: CallOptions,
  work: (send: Send) => Promise<T>,
) {
  const outbound = createOutbound(() => allowed, proxy)
  const send: Send = async (call) => {
    const reply = await outbound.send({ ...call, timeoutMs, signal }).catch((error: unknown) => {
      const failure = failureOfError(error, call.url.origin, timeoutMs)
      throw new CallFailed({ ...failure, message: redact(failure.message) })
    })
    if (reply.status < 300) return reply
    throw new CallFailed(failureOfStatus(reply.status, reply.headers, redact(replyText(reply))), reply)
  }
  try {
    return await work(send)
  } finally {
    await outbound.close()
  }
}
