// Shares the calls to one file's functions among processes, and decides who is to blame when one dies or is blocked.
//
// Calls share one process while all goes well. A call that another may have harmed is run again with a process to itself,
// and what happens to it there is its own doing.
import { setMaxListeners } from 'node:events'
import { availableParallelism } from 'node:os'
import type { CallOptions } from '@broks-forge/sdk/code/call-functions'
import { CodeUnavailable, type CodeResult } from '@broks-forge/sdk/code/local-code'
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import type { Host } from './host.ts'

const MAX_PROCESSES = 16
/** The share of its time that a call may lose to blocking code before its timeout is in doubt. */
const TOLERATED_STALL = 0.1

interface Member {
  host: Host
  callCount: number
  /** It has a call that must be alone. */
  isReserved: boolean
  probeCount: number
}

interface Call extends CallOptions {
  name: string
  request: string
  session: string
  mustBeAlone: boolean
  tries: number
  /** The process that had the conversation's earlier turns, which may be in its memory. */
  home: Member | undefined
  settle(result: CodeResult): void
  reject(reason: unknown): void
}

const readSession = (request: string) =>
  (JSON.parse(request) as { context?: { session?: string } }).context?.session ?? ''

export function createHostPool(label: string, concurrency: number, startHost: (onChange: () => void) => Promise<Host>) {
  const members = new Set<Member>()
  const homes = new Map<string, Member>()
  const waiting = new Set<Call>()
  const closing: Promise<unknown>[] = []
  let startingCount = 0
  let runningCount = 0
  /** A further process failed to load, so the rest must do. */
  let isFull = false
  let isClosed = false
  let started: Promise<void> | undefined

  const listReady = () => [...members].filter(({ host }) => host.state === 'ready')

  async function addMember() {
    startingCount++
    let host: Host | undefined
    try {
      host = await startHost(dispatch)
      members.add({ host, callCount: 0, isReserved: false, probeCount: 0 })
      if (isClosed) void host.close()
      await host.ready
    } catch (error) {
      await host?.close()
      const failure = badInput(`${label} could not be loaded. ${errorMessage(error)}`)
      isFull = listReady().length > 0
      if (!isFull && startingCount === 1 && !isClosed)
        for (const call of waiting) call.reject(new CodeUnavailable(failure.message))
      throw failure
    } finally {
      startingCount--
      dispatch()
    }
  }

  function settleWaiting() {
    for (const call of waiting) call.settle({ error: 'The runner has stopped.', latencyMs: 0 })
  }

  function pickMember({ home, mustBeAlone }: Call) {
    let best: Member | undefined
    for (const member of home ? [home] : members) {
      const { state, load, isBlocked } = member.host
      if (state !== 'ready' || isBlocked || member.isReserved || member.probeCount > 0) continue
      if (load < (mustBeAlone ? 1 : (best?.host.load ?? Infinity))) best = member
    }
    return best
  }

  function dispatch() {
    if (isClosed) return settleWaiting()
    for (const member of members) {
      if (member.host.state !== 'ended') continue
      members.delete(member)
      closing.push(member.host.ended)
      isFull = false
    }
    let unplacedCount = 0
    for (const call of waiting) {
      if (runningCount >= concurrency) break
      if (call.home?.host.state === 'ended') {
        loseConversation(call, 'That process has ended.', 0)
        continue
      }
      // Later calls wait behind one that needs an idle process, or none would ever be idle.
      const member = unplacedCount === 0 || call.home ? pickMember(call) : undefined
      if (member) void run(call, member).catch(call.reject).finally(dispatch)
      else if (!call.home) unplacedCount++
    }
    if (unplacedCount > startingCount && canGrow()) addMember().catch(() => {})
  }

  function canGrow() {
    const ready = listReady()
    if (ready.length + startingCount === 0) return true
    // A process that is being probed is soon free, or gone.
    if (isFull || ready.some(({ probeCount, isReserved }) => probeCount > 0 && !isReserved)) return false
    return startingCount < availableParallelism() && ready.length + startingCount < Math.min(concurrency, MAX_PROCESSES)
  }

  async function probe(member: Member) {
    member.probeCount++
    const isAlive = await member.host.probe()
    member.probeCount--
    dispatch()
    return isAlive
  }

  async function run(call: Call, member: Member) {
    const { host } = member
    const stalledBefore = host.getStalledMs()
    waiting.delete(call)
    runningCount++
    call.tries++
    member.callCount++
    member.isReserved = call.mustBeAlone
    const { session, isLost, ...result } = await host.call(call.name, call.request, call).finally(() => {
      runningCount--
      member.isReserved = false
    })
    const isTimedOut = 'timedOut' in result
    if (session) homes.set(session, member)
    if (isClosed || (!isLost && !isTimedOut)) return call.settle(result)

    // An earlier call may have left something running, so being alone just now is not enough.
    const isToBlame = (call.mustBeAlone || member.callCount === 1) && !host.isExitExplained
    const probed = isTimedOut && probe(member)
    if (isToBlame) return call.settle(result)
    if ((await probed) && host.getStalledMs() - stalledBefore <= call.timeoutMs * TOLERATED_STALL)
      return call.settle(result)

    if (call.home) return loseConversation(call, 'error' in result ? result.error : 'It was blocked.', result.latencyMs)
    call.mustBeAlone ||= !host.isExitExplained
    if (!call.signal.aborted) waiting.add(call)
  }

  /** The status has the executor start the conversation again. */
  function loseConversation(call: Call, why: string, latencyMs: number) {
    homes.delete(call.session)
    call.settle({
      error: `The conversation could not go on in the process that held it. ${why}`,
      status: 503,
      latencyMs,
    })
  }

  return {
    start: () => (started ??= addMember()),
    call: (name: string, request: string, { timeoutMs, signal }: CallOptions) =>
      new Promise<CodeResult>((resolve, reject) => {
        signal.throwIfAborted()
        const finish =
          <T>(give: (value: T) => void) =>
          (value: T) => {
            waiting.delete(call)
            signal.removeEventListener('abort', abort)
            give(value)
          }
        const abort = () => call.reject(signal.reason)
        const session = homes.size > 0 ? readSession(request) : ''
        const call: Call = {
          name,
          request,
          timeoutMs,
          signal,
          session,
          home: homes.get(session),
          mustBeAlone: false,
          tries: 0,
          settle: finish((result) => resolve(call.tries > 1 ? { ...result, repeats: call.tries - 1 } : result)),
          reject: finish(reject),
        }
        setMaxListeners(0, signal)
        signal.addEventListener('abort', abort)
        waiting.add(call)
        dispatch()
      }),
    async close() {
      isClosed = true
      dispatch()
      await Promise.all([...closing, ...[...members].map(({ host }) => host.close())])
    },
  }
}
