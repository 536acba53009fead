// One call with its retries. Agents and scorers both go through it.
import { setTimeout as sleep } from 'node:timers/promises'
import { parseRetryAfterMs } from '@broks-forge/sdk/network/retry-after'
import { CODE_URL } from '../../../agents/agent-target.ts'
import {
  findEmbeddedError,
  toExcerpt,
  classifyError,
  classifyStatus,
  isQuotaExhausted,
  isRateLimit,
  parseShouldRetry,
  type Failure,
} from '../../../platform/network/failures.ts'
import { replyText, type Reply } from '../../../platform/network/outbound.ts'
import { pausedMs } from '../../../platform/concurrency/pauses.ts'
import { CallFailed, describeCallError, isInterruptedReply, type Call } from '../../../platform/network/send.ts'
import { hasBase64Slots, type StreamedBody } from '../../../platform/network/streamed-body.ts'
import type { AttemptCause } from '../../runs/failed-attempts.ts'
import { MAX_RETRY_AFTER_MS, RetryPolicy, type FailedAttempt } from './retry-policy.ts'
import type { ActiveJob } from '../active-job.ts'
import type { Target } from './target.ts'
import { RunAbandoned, type LaneControl, type ClaimedRun } from '../lanes/claimed-run.ts'

const BUDGET_POLL_MS = 50

export interface CallContext {
  activeJob: ActiveJob
  control: LaneControl
  work: ClaimedRun
  /** Is told at once of each attempt that fails, since it may have been paid for. */
  onFailure?: ((cause: AttemptCause, reply: Reply | undefined) => void) | undefined
  /** Is told of each attempt that fails and is to be made again. */
  onRetry(cause: AttemptCause): void
  /** May change a request before it is sent again. */
  beforeResend?: ((request: Call) => void) | undefined
  /** Set for a turn of a conversation, which is started again where another call would be sent again. */
  conversationRetries?: ConversationRetries | undefined
}

/** A conversation's retries are counted over all its turns and restarts. */
export type ConversationRetries = Map<Target, RetryPolicy>

export class RestartConversation extends Error {
  /** Those of the call that failed. */
  readonly attempts: number

  constructor(attempts: number) {
    super()
    this.attempts = attempts
  }
}

const nameTarget = ({ url }: Call) => (url.href === CODE_URL ? "the agent's code" : url.origin)

interface Refusal {
  status: number
  body: string
  waitMs: number | null
  shouldRetry: boolean | undefined
}

function stopIfQuotaSpent(activeJob: ActiveJob, origin: string, { status, body, waitMs, shouldRetry }: Refusal) {
  const isLimitForGood = shouldRetry === false && waitMs === null && isRateLimit(status, body)
  if (isLimitForGood || isQuotaExhausted(status, body, waitMs)) {
    activeJob.requestStop({
      cause: 'QUOTA',
      reason: `The quota at ${origin} is spent. HTTP ${status}: ${toExcerpt(body)}`,
    })
  } else if ((status === 429 || status === 503) && waitMs !== null && waitMs >= MAX_RETRY_AFTER_MS) {
    const wait = `${Math.round(waitMs / 1000)} seconds (HTTP ${status}, Retry-After)`
    activeJob.requestStop({ cause: 'TOLD_TO_WAIT', reason: `Rate-limited: ${origin} asked Forge to wait ${wait}.` })
  } else return
  throw new RunAbandoned()
}

/** A stream has sent its 200 before it breaks off. Any other fault in a reply is left for its reader to report. */
function findStreamBreak({ credentials }: ActiveJob, request: Call, reply: Reply) {
  try {
    request.read?.(reply)
    return null
  } catch (error) {
    const message = describeCallError(error as Error, credentials.redact)
    const failure: Failure = { errorClass: 'UNREADABLE_REPLY', message, retryable: true }
    return isInterruptedReply(message) ? { failure, waitMs: null } : null
  }
}

/** Null for a reply that is a success. */
function findFailure(activeJob: ActiveJob, request: Call, reply: Reply) {
  const isSuccess = reply.status >= 200 && reply.status < 300
  const inside = isSuccess && request.isToModel ? findEmbeddedError(replyText(reply)) : null
  if (isSuccess && !inside) return findStreamBreak(activeJob, request, reply)

  const { headers } = reply
  const { status } = inside ?? reply
  const body = activeJob.credentials.redact(inside?.text ?? replyText(reply))
  const waitMs = parseRetryAfterMs(headers, body, Date.now())
  const shouldRetry = parseShouldRetry(headers)
  stopIfQuotaSpent(activeJob, nameTarget(request), { status, body, waitMs, shouldRetry })
  const failure = classifyStatus(status, headers, body)
  failure.retryable = shouldRetry ?? (failure.retryable || (status === 409 && request.isToModel === true))
  if (inside) failure.message = `HTTP ${reply.status}, with an error in place of an answer. It said: ${toExcerpt(body)}`
  return { failure, waitMs, isRateLimit: isRateLimit(status, body) }
}

/** `pausedMs` is the part of the latency in which Forge was held up. */
type Attempt = { latencyMs: number; pausedMs: number } & ({ reply: Reply } | FailedAttempt)

async function send(
  { activeJob, control, work }: CallContext,
  target: Target,
  request: Call & { streamed?: StreamedBody },
): Promise<Attempt> {
  const { timeoutMs } = activeJob.job
  const ticket = await target.throttle.admit(control.windDown)
  const budget = work.hasPaidFailure ? activeJob.budget : null
  while (budget?.allowsCall(activeJob.callsInFlight) === false)
    await sleep(BUDGET_POLL_MS, undefined, { signal: control.windDown })
  if (!control.holdsLease()) throw new RunAbandoned()

  const [pausedBefore, met] = [pausedMs(), target.outage.status]
  let reply: Reply
  target.inFlight++
  try {
    reply = await (request.isToRunner ? activeJob.relay : activeJob.outbound).send(
      Object.assign({ timeoutMs, signal: control.halt, memory: work.memory }, request),
    )
  } catch (error) {
    // A frozen process wakes to broken connections that are its own fault.
    if (error instanceof RunAbandoned || control.halt.aborted || !control.holdsLease()) throw new RunAbandoned()
    const failure = error instanceof CallFailed ? error.failure : classifyError(error, target.origin, timeoutMs)
    const latencyMs = performance.now() - ticket.sentAt
    return { ticket, met, failure, waitMs: null, latencyMs, pausedMs: pausedMs() - pausedBefore }
  } finally {
    target.inFlight--
  }
  const timed = { reply, latencyMs: reply.latencyMs, pausedMs: pausedMs() - pausedBefore }
  const failed = findFailure(activeJob, request, reply)
  if (failed) return { ...timed, ...failed, ticket, met }
  target.succeeded(ticket.number)
  return timed
}

async function sendWithFiles(caller: CallContext, target: Target, request: Call, body: string) {
  const streamed = await caller.activeJob.files.open(body, caller.control.windDown)
  try {
    const headers = (await request.sign?.(streamed.hash())) ?? request.headers
    return await send(caller, target, { ...request, headers, streamed })
  } finally {
    streamed.release()
  }
}

const attempt = (caller: CallContext, target: Target, request: Call) =>
  hasBase64Slots(request.body) ? sendWithFiles(caller, target, request, request.body) : send(caller, target, request)

const countCalls = (made: Attempt) => 1 + ((made.reply ?? ('failure' in made ? made.failure : null))?.repeats ?? 0)

const REFUSED_ALONE = 'This request alone is refused, while later ones are answered. It may be too large for the limit.'

async function retry(caller: CallContext, target: Target, request: Call, first: Attempt) {
  const { activeJob, control, work, conversationRetries } = caller
  const retries = conversationRetries?.get(target) ?? new RetryPolicy(target, control, activeJob.job.retries)
  conversationRetries?.set(target, retries)
  let [last, attempts] = [first, countCalls(first)]
  try {
    for (; 'failure' in last; attempts += countCalls(last)) {
      const waiting = retries.after(last)
      if (last.isRateLimit && !retries.isRefusedAlone)
        activeJob.observeRateLimit(target.origin, retries.isOnlyOneRefused ? work.position : undefined)
      const cause = last.isRateLimit ? 'RATE_LIMIT' : last.failure.errorClass
      caller.onFailure?.(cause, last.reply)
      // One that a stop cuts short did not end the run.
      const goesOn = await waiting.catch((error: unknown) => {
        caller.onRetry(cause)
        throw error
      })
      if (!goesOn) {
        if (last.isRateLimit) last.failure.message = last.failure.message.replace('.', `. ${REFUSED_ALONE}`)
        break
      }
      caller.onRetry(cause)
      if (conversationRetries && !last.isRateLimit) throw new RestartConversation(attempts)
      caller.beforeResend?.(request)
      last = await attempt(caller, target, request)
    }
    return Object.assign(last, { attempts })
  } finally {
    if (!conversationRetries || !('failure' in last)) retries.end(!('failure' in last))
  }
}

export async function callWithRetries(caller: CallContext, request: Call) {
  const target = caller.activeJob.getTarget(nameTarget(request))
  let first: Attempt
  target.outage.newCalls++
  try {
    first = await attempt(caller, target, request)
  } finally {
    target.outage.newCalls--
  }
  return 'failure' in first
    ? retry(caller, target, request, first)
    : Object.assign(first, { attempts: countCalls(first) })
}
