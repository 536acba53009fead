// Sends a job's calls to its runner, where `OutboundClient` would make them here.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { text } from 'node:stream/consumers'
import { truncate } from '@broks-forge/sdk/format'
import { toStorableText } from '@broks-forge/sdk/text'
import type { EvaluationJob } from '../../../../generated/prisma/client.ts'
import { CODE_URL } from '../../../agents/agent-target.ts'
import { Alarm, runPeriodically } from '../../../platform/concurrency/alarm.ts'
import type { Services } from '../../../platform/context.ts'
import { BadReply } from '../../../platform/network/failures.ts'
import { reserveMemory, type OutboundRequest, type Reply } from '../../../platform/network/outbound.ts'
import { CallFailed } from '../../../platform/network/send.ts'
import type { JobStop } from '../../jobs/end-job.ts'
import { findRunnerNeeds } from '../../jobs/pins.ts'
import { toRunnerTopic } from '../../runner/connection.ts'
import { openMailbox, sendMail } from '../../runner/mailbox.ts'
import { countNextBatch } from '@broks-forge/sdk/runner'
import type {
  CodeVerdict,
  RunnerCall,
  RunnerOrder,
  RunnerOutcome,
  RunnerReply,
} from '../../../platform/network/runner-protocol.ts'
import { RunAbandoned } from '../lanes/claimed-run.ts'

const WATCH_MS = 500
/** A runner whose lease has run out gets this long to come back, as it must after a restart of the server. */
const GRACE_MS = 3000
const MAX_ERROR_LENGTH = 5000

type RelayRequest = Pick<OutboundRequest, 'body' | 'streamed' | 'timeoutMs' | 'signal'>

interface PendingCall {
  json: string
  /** Null abandons it. */
  settle(outcome: RunnerOutcome | null): void
}

export class Relay {
  readonly #services: Services
  readonly #jobId: string
  readonly #requestStop: (stop: JobStop) => void
  readonly #closers: (() => unknown)[] = []
  readonly #address: string = ''
  /** In the order of their numbers. */
  readonly #pending = new Map<number, PendingCall>()
  #unsent: string[] = []
  #calls = 0
  #connection: string | null = null
  #isFlushing = false
  #missingSince: number | undefined
  #isOver = false

  /** For a job that needs no runner, it does nothing. */
  constructor(services: Services, job: EvaluationJob, requestStop: (stop: JobStop) => void) {
    this.#services = services
    this.#jobId = job.id
    this.#requestStop = requestStop
    if (!findRunnerNeeds(job)) return
    const mailbox = openMailbox(services, job.id, (body) => {
      for (const { number, outcome } of JSON.parse(body) as RunnerReply[]) this.#pending.get(number)?.settle(outcome)
    })
    this.#address = mailbox.address
    const alarm = new Alarm()
    const onError = (err: unknown) => {
      this.#missingSince = undefined
      services.log.warn({ err, jobId: job.id }, 'could not look for a runner')
    }
    this.#closers.push(
      mailbox.close,
      services.events.listen(toRunnerTopic(job.id), () => alarm.ringIn(0)),
      runPeriodically(WATCH_MS, () => this.#watchRunner(), onError, alarm),
    )
  }

  async close() {
    this.#isOver = true
    await Promise.all(this.#closers.map((close) => close()))
  }

  /** To the agent. The runner times the call. A failure that it reports is thrown as `CallFailed`. */
  async send(request: OutboundRequest) {
    const { url, headers, cutsBase64, keepsLastEvent, memory } = request
    const http = url.href === CODE_URL ? undefined : { url: url.href, headers, cutsBase64, keepsLastEvent }
    const outcome = await this.#call(http ? { http } : { traceparent: headers.traceparent }, request)
    if (Array.isArray(outcome)) throw new BadReply('The runner gave scores in place of an answer.')
    if ('errorClass' in outcome)
      throw new CallFailed({ ...outcome, message: truncate(outcome.message, MAX_ERROR_LENGTH) })
    const chunks = outcome.chunks.map(({ base64, atMs }) => ({ bytes: Buffer.from(base64, 'base64'), atMs }))
    if (memory)
      await reserveMemory(
        memory,
        chunks.reduce((sum, { bytes }) => sum + bytes.length, 0),
      )
    return { ...outcome, chunks } satisfies Reply
  }

  async score(scorers: string[], request: RelayRequest): Promise<CodeVerdict[]> {
    const outcome = await this.#call({ scorers }, request)
    if (Array.isArray(outcome)) return outcome
    return 'errorClass' in outcome ? scorers.map(() => ({ error: outcome.message })) : []
  }

  async #call(
    target: Pick<RunnerCall, 'scorers' | 'http' | 'traceparent'>,
    { body = '', streamed, timeoutMs, signal }: RelayRequest,
  ) {
    const call = Object.assign(target, { timeoutMs, body: streamed ? await text(streamed.read()) : body })
    const outcome = await this.#ask(call, signal)
    if (!outcome) throw new RunAbandoned()
    if (!('unavailable' in outcome)) return outcome
    const why = toStorableText(truncate(outcome.unavailable, MAX_ERROR_LENGTH)).replace(/(?<![.…])$/, '.')
    this.#requestStop({
      cause: 'CANNOT_RUN',
      reason: `${why} Resume the job with the code that it began with, or start a new one.`,
    })
    throw new RunAbandoned()
  }

  #ask(call: Omit<RunnerCall, 'relay' | 'number'>, signal: AbortSignal | undefined) {
    if (this.#isOver || signal?.aborted) return null
    const id = { relay: this.#address, number: ++this.#calls }
    return new Promise<RunnerOutcome | null>((resolve) => {
      const settle = (outcome: RunnerOutcome | null) => {
        this.#pending.delete(id.number)
        signal?.removeEventListener('abort', cancel)
        resolve(outcome)
      }
      const cancel = () => {
        settle(null)
        this.#enqueue(JSON.stringify({ ...id, cancel: true } satisfies RunnerOrder))
      }
      signal?.addEventListener('abort', cancel)
      const json = JSON.stringify(Object.assign(call, id))
      this.#pending.set(id.number, { json, settle })
      this.#enqueue(json)
    })
  }

  #enqueue(json: string) {
    this.#unsent.push(json)
    void this.#flush()
  }

  /** Sends one list at a time, which keeps the calls in order. */
  async #flush() {
    if (this.#isFlushing) return
    this.#isFlushing = true
    await nextTurn()
    while (this.#connection && this.#unsent.length > 0 && !this.#isOver) {
      const unsent = this.#unsent
      const count = countNextBatch(unsent)
      try {
        await sendMail(this.#services, this.#jobId, this.#connection, `[${unsent.slice(0, count).join()}]`)
        unsent.splice(0, count)
      } catch (err) {
        this.#services.log.warn({ err, jobId: this.#jobId }, 'could not send calls to a runner')
        await sleep(WATCH_MS)
      }
    }
    this.#isFlushing = false
  }

  async #watchRunner() {
    const { rows } = await this.#services.executorPool.query<{ connection: string | null }>(
      'SELECT connection FROM "Runner" WHERE "jobId" = $1 AND "leaseUntil" > now()',
      [this.#jobId],
    )
    const connection = rows[0]?.connection
    if (connection && connection !== this.#connection) {
      // What was sent to an earlier connection may not have arrived. The runner skips the calls that it has seen.
      this.#connection = connection
      this.#unsent = [...this.#pending.values()].map(({ json }) => json)
      void this.#flush()
    }
    this.#missingSince = rows[0] ? undefined : (this.#missingSince ?? performance.now())
    if (this.#isOver || performance.now() - (this.#missingSince ?? Infinity) < GRACE_MS) return
    this.#isOver = true
    this.#requestStop({
      cause: 'RUNNER_LOST',
      reason: 'The runner that made its calls has ended, or cannot reach the server. Resume the job where its code is.',
    })
    for (const { settle } of this.#pending.values()) settle(null)
  }
}
