// A job's calls in simulated time: the real retry policy and outage detector, under lanes that a busy machine holds up.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { RetryPolicy } from '../../src/evaluations/executor/calls/retry-policy.ts'
import { Target } from '../../src/evaluations/executor/calls/target.ts'

const [LANES, SLOTS] = [4, 4]
const TICK_MS = 10
const MAX_MS = 600_000

function createClock(seed) {
  let [tick, state] = [0, seed]
  const due = []
  const clock = {
    now: () => tick * TICK_MS,
    random() {
      state = (state + 0x9e3779b9) | 0
      const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
      return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32
    },
    sleep: (ms) => new Promise((wake) => (due[tick + Math.max(1, Math.round(ms / TICK_MS))] ??= []).push(wake)),
    async runUntil(isDone) {
      for (; !isDone(); tick++) {
        if (clock.now() > MAX_MS) throw new Error('The job never ended.')
        if (!due[tick]) continue
        for (const wake of due[tick]) wake()
        await nextTurn()
      }
    },
  }
  return clock
}

/** `answer(item, clock)` gives a status. Each message takes up to `jitterMs`. Gives the items that errored. */
export async function simulateJob({ seed, items, retries, jitterMs, answer }) {
  const clock = createClock(seed)
  const travel = () => clock.sleep(clock.random() ** 3 * jitterMs)
  const target = new Target('agent', true, 0)
  const { outage } = target
  const errored = []
  let [started, ended, calls] = [0, 0, 0]

  async function send(item) {
    const [ticket, met] = [{ number: ++calls }, outage.status]
    await travel()
    const status = await answer(item, clock)
    await travel()
    if (status === 200) return void target.succeeded(ticket.number)
    const failure = { errorClass: 'SERVER_ERROR', message: `HTTP ${status}`, retryable: true }
    return { ticket, met, failure, reply: { status }, waitMs: null }
  }

  async function run(item, control) {
    outage.newCalls++
    let failed = await send(item)
    outage.newCalls--
    if (!failed) return
    const policy = new RetryPolicy(target, control, retries, clock)
    while (failed && (await policy.after(failed))) failed = await send(item)
    policy.end(!failed)
    if (failed) errored.push(item)
  }

  async function runLane() {
    const returning = []
    let busy = 0
    const control = {
      hasMoreWork: () => started < items,
      async lendSlot(waiting) {
        busy--
        await waiting
        await new Promise((resolve) => returning.push(resolve))
      },
    }
    for (; ended < items; await clock.sleep(2 * TICK_MS + clock.random() ** 3 * jitterMs)) {
      for (; busy < SLOTS && returning.length > 0; busy++) returning.shift()()
      for (; busy < SLOTS && started < items && (!outage.isPaused || outage.takeProbe(clock.now())); busy++)
        void run(started++, control).then(() => (busy--, ended++))
    }
  }

  for (let lane = 0; lane < LANES; lane++) void runLane()
  await clock.runUntil(() => ended === items)
  return errored
}

/** An agent behind a gateway, which item `bad` crashes, and which is back after `downMs`. */
export function crashingAgent(bad, downMs) {
  let crashedAt = -Infinity
  return async (item, clock) => {
    const began = clock.now()
    if (item === bad && began > crashedAt + downMs) crashedAt = began
    if (began > crashedAt + downMs) await clock.sleep(150)
    return began > crashedAt + downMs ? 200 : 502
  }
}
