// The calls of one run: to its agent, and to whatever grades it.
import { JSON_REQUEST, type Reply } from '../../../platform/network/outbound.ts'
import { pausedMs } from '../../../platform/concurrency/pauses.ts'
import { CallFailed, type Call, type Send } from '../../../platform/network/send.ts'
import { createModelClient } from '../../../providers/calls/client.ts'
import type { ProviderPin } from '../../../providers/pin.ts'
import { createParentId, deriveFirstParentId } from '../../../traces/call-spans.ts'
import type { Endpoint } from '../../../versions/secrets.ts'
import { parsePins } from '../../jobs/pins.ts'
import { callWithRetries, type CallContext } from '../calls/call-with-retries.ts'

/** A pause that is less than this share of a call's latency does not matter to it. */
const HARMLESS_SHARE = 0.1
/** Calls that block each other do so every time, so a shorter wait matters than for a pause. */
const HELD_SHARE_OF_PAUSE = 0.25

export class RunClient {
  attempts = 0
  lastReply: Reply | undefined
  /** What `traceparent` named in the last attempt, unless that was the trace's first parent. */
  parentSpanId: string | undefined
  /** Of the last attempt; for a protocol that polls, from its first call to its last reply. */
  #latencyMs = 0
  /** The parts of that in which Forge was held up, and in which a reply waited for memory. */
  #pausedMs = 0
  #unreadMs = 0
  #replied: { at: number; pausedMs: number } | undefined
  readonly #caller: CallContext
  readonly #ids: Call['headers']
  readonly #traceUuid: string

  constructor(caller: CallContext, uuid: string, traceUuid = uuid, parentSpanId?: string) {
    const { activeJob } = caller
    this.#caller = caller
    this.#ids = {
      'x-forge-job-id': `evaluation:${activeJob.job.id}`,
      'x-forge-run-id': `run:${uuid}`,
      'x-correlation-id': activeJob.job.correlationId,
    }
    this.#traceUuid = traceUuid
    this.parentSpanId = parentSpanId
    caller.beforeResend = (request) => {
      // A request that follows an answered one, such as a poll, goes on with the same work.
      this.parentSpanId = this.#replied
        ? (this.parentSpanId ?? deriveFirstParentId(traceUuid))
        : createParentId(traceUuid)
      request.headers.traceparent = this.#traceparent
    }
  }

  get #traceparent() {
    return `00-${this.#traceUuid.replaceAll('-', '')}-${this.parentSpanId ?? deriveFirstParentId(this.#traceUuid)}-01`
  }

  #matters(lostMs: number, shareOfPause = 1) {
    return lostMs >= Math.max(this.#caller.activeJob.minPauseMs * shareOfPause, this.#latencyMs * HARMLESS_SHARE)
  }

  get wasPaused() {
    return this.#matters(this.#pausedMs)
  }

  /** Null where the time was partly Forge's own, or other calls'. */
  get latencyMs() {
    const wasHeld = this.#matters(this.lastReply?.heldMs ?? 0, HELD_SHARE_OF_PAUSE)
    return wasHeld || this.#matters(this.#pausedMs + this.#unreadMs) ? null : this.#latencyMs
  }

  async #send(request: Call) {
    // The example agent's spans are filed under this id with no key, so a stored header must never set it.
    request.headers.traceparent = this.#traceparent
    const sent = await callWithRetries(this.#caller, request)
    const [before, now] = [this.#replied, { at: performance.now(), pausedMs: pausedMs() }]
    this.attempts += sent.attempts
    this.#latencyMs = before ? this.#latencyMs + now.at - before.at : sent.latencyMs
    this.#pausedMs = before ? this.#pausedMs + now.pausedMs - before.pausedMs : sent.pausedMs
    this.#unreadMs += sent.reply?.unreadMs ?? 0
    this.#replied = now
    this.lastReply = sent.reply
    if ('failure' in sent) throw new CallFailed(sent.failure, sent.reply)
    return sent.reply
  }

  /** To the user's own service. Its secret headers go to its own origin only. */
  to(endpoint: Endpoint & { runOn?: 'CLIENT' | undefined }): Send {
    const { credentials } = this.#caller.activeJob
    return (request) => {
      const secrets = credentials.getHeaders(endpoint)
      const isOwn = secrets && request.url.origin === new URL(endpoint.url).origin
      request.headers = Object.assign({}, this.#ids, JSON_REQUEST, request.headers, isOwn ? secrets : undefined)
      if (endpoint.runOn) request.isToRunner = true
      return this.#send(request)
    }
  }

  model(providerId: string) {
    const { job, credentials } = this.#caller.activeJob
    const pin = parsePins(job).providers?.[providerId] as ProviderPin
    return createModelClient(pin, credentials.getProviderSecrets(providerId), (request) => {
      // Signing in to a provider is no part of an answer's latency.
      this.#replied = undefined
      return this.#send({ ...request, isToModel: true, headers: { ...this.#ids, ...request.headers } })
    })
  }
}
