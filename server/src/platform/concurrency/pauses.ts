// Counts the time in which this process could not read a reply: it was frozen, or its event loop was busy.

const TICK_MS = 25
/** A timer that is later than this was held up, and not merely late. */
const LATE_MS = 75

let tickedAt: number | undefined
let totalMs = 0

function tick() {
  const now = performance.now()
  if (tickedAt === undefined) setInterval(tick, TICK_MS).unref()
  else if (now - tickedAt > TICK_MS + LATE_MS) totalMs += now - tickedAt - TICK_MS
  tickedAt = now
}

/** A running total. The difference between two readings is how long the process was held up between them. */
export function pausedMs() {
  tick()
  return totalMs
}

/** A clock that stands still while the process is held up. */
export const awakeMs = () => performance.now() - pausedMs()
