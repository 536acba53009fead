// The runner's end of a job's connection: it takes calls from the server, and sends their replies back.
import { setTimeout as sleep } from 'node:timers/promises'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { CodeUnavailable } from '@broks-forge/sdk/code/local-code'
import { errorMessage, ForgeError } from '@broks-forge/sdk/errors'
import type { RunnerCall, RunnerOrder, RunnerOutcome, RunnerReply } from '../../platform/network/runner-protocol.ts'
import { countNextBatch, RUNNER_HEARTBEAT_MS, RUNNER_LEASE_MS } from '@broks-forge/sdk/runner'
import type { Answerer } from './call-code.ts'

const RETRY_MS = 250
/** While a list is under way, replies gather for this long at most. So a near server gets few lists, and a far one no late ones. */
const GATHER_MS = 5
const MAX_POSTS = 16
const POST_IDLE_MS = 30_000

/** Goes on, through any loss of the server, until the returned function is called. */
export function serveJob(client: ForgeClient, id: string, answer: Answerer) {
  const path = `/runner/${id}`
  const stopping = new AbortController()
  const { signal } = stopping
  const running = new Map<string, AbortController>()
  /** By relay. Calls come in order, and again after a new connection. */
  const lastSeen = new Map<string, number>()
  const unsent: string[] = []
  let posts = 0
  /** A reply of the agent's is unsent, which holds up its next call. Scores hold up nothing, and may go with those. */
  let isAwaited = false
  let soon: NodeJS.Immediate | undefined
  let later: NodeJS.Timeout | undefined

  const post = (replies: string[]) =>
    client.request(path, { body: `[${replies.join()}]`, idleMs: POST_IDLE_MS }).then((reply) => reply.resume())

  async function postReplies() {
    const replies = unsent.splice(0, countNextBatch(unsent))
    posts++
    await post(replies).catch(async (error: unknown) => {
      // The job has stopped, or passed to another runner, so nothing waits for them.
      if (error instanceof ForgeError && error.code === 'CONFLICT') return
      await sleep(RETRY_MS)
      unsent.unshift(...replies)
    })
    posts--
    scheduleFlush()
  }

  function flush() {
    clearTimeout(later)
    soon = later = undefined
    isAwaited = false
    const room = signal.aborted ? 0 : MAX_POSTS - posts
    for (let count = 0; count < room && unsent.length > 0; count++) void postReplies()
  }

  function scheduleFlush() {
    if (unsent.length === 0) return
    if (posts === 0 && isAwaited) soon ??= setImmediate(flush)
    else later ??= setTimeout(flush, GATHER_MS)
  }

  async function perform(call: RunnerCall, key: string) {
    const cancelling = new AbortController()
    running.set(key, cancelling)
    const outcome = await answer(call, cancelling.signal).catch((error: unknown): RunnerOutcome =>
      error instanceof CodeUnavailable
        ? { unavailable: error.message }
        : { errorClass: 'CODE_ERROR', message: errorMessage(error), retryable: false },
    )
    running.delete(key)
    if (cancelling.signal.aborted) return
    unsent.push(JSON.stringify({ relay: call.relay, number: call.number, outcome } satisfies RunnerReply))
    isAwaited ||= !call.scorers
    scheduleFlush()
  }

  function take(order: RunnerOrder) {
    const key = `${order.relay} ${order.number}`
    if ('cancel' in order) return running.get(key)?.abort()
    if (order.number <= (lastSeen.get(order.relay) ?? 0)) return
    lastSeen.set(order.relay, order.number)
    void perform(order, key)
  }

  async function listen() {
    // The lease is renewed only while calls can arrive, so that a job whose stream is blocked stops and says so.
    let heardAt = -Infinity
    for await (const event of client.streamEvents(path, { idleMs: RUNNER_LEASE_MS, signal })) {
      for (const order of JSON.parse(event) as RunnerOrder[]) take(order)
      if (performance.now() - heardAt < RUNNER_HEARTBEAT_MS / 2) continue
      heardAt = performance.now()
      post([]).catch(() => {})
    }
  }

  // Whoever follows the job reports a lost server or a refused key.
  void (async () => {
    while (!signal.aborted)
      await listen().then(
        () => sleep(RETRY_MS),
        () => sleep(RETRY_MS),
      )
  })()

  return () => {
    stopping.abort()
    for (const call of running.values()) call.abort()
  }
}
