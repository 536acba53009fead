// One host process, as the runner sees it.
import type { Duplex } from 'node:stream'
import { connectFunctions, type CallOptions } from '@broks-forge/sdk/code/call-functions'
import { badInput } from '@broks-forge/sdk/errors'
import { formatDuration } from '@broks-forge/sdk/format'
import { readLines, type HostNotice } from './host-messages.ts'
import { formatEnding, forwardPrint, startProcess } from './processes.ts'

const LOAD_TIMEOUT_MS = 300_000
const PING_EVERY_MS = 50
/** A ping that takes longer was held up by code. */
const STALL_MS = 50
const BLOCKED_MS = 1000
/** Code that still blocks this long after its calls have ended will not stop. */
const ABANDONED_MS = 10_000
/** For exit handlers, such as those that flush traces. */
const EXIT_MS = 2000

function parseLine(line: string) {
  try {
    return JSON.parse(line) as HostNotice | null
  } catch {
    return null
  }
}

/** `onChange` is called when it may be able to take calls that it could not, or the other way round. */
export function startHost(command: string[], folder: string, onChange: () => void) {
  const { child, kill, ended } = startProcess(command, { folder, stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'] })
  const [, , , requests, replies] = (child.stdio ?? []) as (Duplex | undefined)[]
  child.stdout?.on('data', forwardPrint)
  let deliver: (message: unknown) => void
  const functions = connectFunctions({
    send: (message) => requests?.write(`${JSON.stringify(message)}\n`),
    on: (_event, listener) => (deliver = listener),
  })
  let pingedAt: number | undefined
  let activeAt = 0
  let stalledMs = 0

  const ready = new Promise<void>((resolve, reject) => {
    const fail = (message: string) => reject(badInput(message))
    const timer = setTimeout(fail, LOAD_TIMEOUT_MS, `It was still loading after ${formatDuration(LOAD_TIMEOUT_MS)}.`)
    void ended.then((ending) => {
      clearTimeout(timer)
      clearInterval(watch)
      host.state = 'ended'
      fail(formatEnding('Its process', ending))
      functions.close(formatEnding("The code's process", ending))
      onChange()
    })
    if (!replies) return
    readLines(replies, (line) => {
      const notice = parseLine(line)
      if (notice?.loadError) fail(notice.loadError)
      else if (notice?.isExitExplained) host.isExitExplained = true
      else if (notice?.isReady) {
        clearTimeout(timer)
        if (host.state === 'loading') host.state = 'ready'
        resolve()
      } else deliver(notice)
    })
  })
  child.on('exit', () => (host.state = 'ended'))

  function watchEventLoop() {
    const now = performance.now()
    if (host.load > 0) activeAt = now
    if (pingedAt === undefined) {
      if (host.load > 0) void ping(now)
    } else if (now - activeAt > ABANDONED_MS) host.kill()
    else if (now - pingedAt > BLOCKED_MS && !host.isBlocked) {
      host.isBlocked = true
      onChange()
    }
  }

  async function ping(now: number) {
    pingedAt = now
    await functions.ping()
    const waitedMs = performance.now() - now
    if (waitedMs > STALL_MS) stalledMs += waitedMs
    pingedAt = undefined
    host.isBlocked = false
    onChange()
  }

  // After the turn's reads, so that a runner that was busy itself does not miss an answer that is there.
  const watch = setInterval(() => setImmediate(watchEventLoop), PING_EVERY_MS)

  const host = {
    ready,
    ended,
    state: 'loading' as 'loading' | 'ready' | 'ended',
    /** The calls in flight. */
    load: 0,
    isBlocked: false,
    isExitExplained: false,
    /** How long its code has kept it from answering, in all. */
    getStalledMs: () => stalledMs,
    async call(name: string, request: string, options: CallOptions) {
      host.load++
      try {
        return await functions.call(name, request, options)
      } finally {
        host.load--
      }
    },
    /** Whether it still answers. If not, it is killed. */
    async probe() {
      let hasAnswered = false
      const timer = setTimeout(() => setImmediate(() => hasAnswered || host.kill()), BLOCKED_MS)
      await functions.ping()
      hasAnswered = true
      clearTimeout(timer)
      return host.state === 'ready'
    },
    kill() {
      host.state = 'ended'
      functions.close("The code's process was blocked, and was ended.")
      kill()
    },
    async close() {
      if (host.state === 'loading' || host.isBlocked) kill()
      host.state = 'ended'
      functions.close('The runner has stopped.')
      requests?.end()
      const timer = setTimeout(kill, EXIT_MS)
      await ended
      clearTimeout(timer)
    },
  }
  return host
}

export type Host = ReturnType<typeof startHost>
