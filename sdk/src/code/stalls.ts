// Finds the time for which calls that share an event loop hold each other up. `python-host.py` does the same.
import { clearInterval, performance, setInterval } from './real-time.ts'

const TICK_MS = 10
/** A longer time between two marks was spent in code that blocks. */
const BLOCK_MS = 20
/** A turn of the event loop that takes longer holds up every call. */
const STALL_MS = 50

/** `onBlock` is told when one call is known to have kept the others waiting. */
export function watchStalls(countCalls: () => number, onBlock: (id: number, ms: number) => void) {
  let timer: NodeJS.Timeout | undefined
  let markedAt = 0
  /** Time with several calls in flight: in earlier turns that stalled, and in this turn. */
  let stalledMs = 0
  let turnMs = 0

  const readStalledMs = () => stalledMs + (turnMs > STALL_MS ? turnMs : 0)

  function tick() {
    mark()
    stalledMs = readStalledMs()
    turnMs = 0
    if (countCalls() > 0) return
    clearInterval(timer)
    timer = undefined
  }

  /** Comes before each change in the count of calls. `id` is the call whose code has just run. */
  function mark(id?: number) {
    timer ??= setInterval(tick, TICK_MS).unref()
    const ms = performance.now() - markedAt
    markedAt += ms
    if (countCalls() > 1) turnMs += ms
    if (id !== undefined && ms > BLOCK_MS) onBlock(id, ms)
  }

  return {
    mark,
    /** The function that it gives tells for how long other calls may have held the process since now. */
    measure() {
      const before = stalledMs + turnMs
      return () => Math.max(0, readStalledMs() - before)
    },
  }
}
