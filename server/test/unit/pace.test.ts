import { expect, test } from 'vitest'
import { AdaptiveRateLimiter } from '../../src/evaluations/executor/calls/rate-limiter.ts'
import { backoffMs } from '../../src/platform/network/failures.ts'

// Each limiter answers null to accept a call, or refuses it with a Retry-After in milliseconds (0 for none).

function fixedWindow(limit, windowMs, retryAfter) {
  const counts = new Map()
  return (now) => {
    const window = Math.floor((now + 370) / windowMs)
    counts.set(window, (counts.get(window) ?? 0) + 1)
    return counts.get(window) <= limit ? null : retryAfter((window + 1) * windowMs - now - 370)
  }
}

function slidingWindow(limit, windowMs, retryAfter) {
  const accepted = []
  return (now) => {
    while (accepted[0] <= now - windowMs) accepted.shift()
    return accepted.length < limit ? (accepted.push(now), null) : retryAfter(accepted[0] + windowMs - now)
  }
}

function tokenBucket(perSecond, burst, retryAfter) {
  let [tokens, at] = [burst, 0]
  return (now) => {
    tokens = Math.min(burst, tokens + ((now - at) * perSecond) / 1000)
    at = now
    return tokens >= 1 ? (tokens--, null) : retryAfter(((1 - tokens) * 1000) / perSecond)
  }
}

/** Plays a job in simulated time, a millisecond a step. A refusal comes back in 2 ms, and its call goes round again. */
function play(limiter, { items, slots = 16, latencyMs = 3 }) {
  const pace = new AdaptiveRateLimiter()
  const line = []
  let busy = []
  let [started, done, refused] = [0, 0, 0]
  for (let now = 0; now < 3_600_000; now++) {
    const due = busy.filter(({ until }) => until <= now)
    busy = busy.filter(({ until }) => until > now)
    for (const { refusals, ticket, wait } of due) {
      if (!ticket) line.push(refusals)
      else if (wait === null) done++
      else {
        refused++
        pace.refused(ticket, now, wait || null)
        busy.push({ refusals: refusals + 1, until: now + (wait ? 0 : backoffMs(refusals - 1, (refused % 7) / 7)) })
      }
    }
    if (done === items) return { seconds: now / 1000, refused }
    for (; started < Math.min(items, done + slots); started++) line.push(0)
    for (let ticket; line.length > 0 && typeof (ticket = pace.take(now)) === 'object';) {
      const refusals = line.shift()
      const wait = limiter(now, refusals)
      busy.push({ refusals, ticket, wait, until: now + (wait === null ? latencyMs : 2) })
    }
  }
  throw new Error('never finished')
}

function atRandom(share, wait) {
  let seed = 7
  return () => ((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647 < share ? wait : null)
}

const HEADERS = { 'one second': () => 1000, 'the time left': (ms) => Math.ceil(ms / 1000) * 1000, none: () => 0 }
const LIMITERS = {
  'fixed window': (header) => fixedWindow(50, 1000, header),
  'sliding window': (header) => slidingWindow(50, 1000, header),
  'bucket of 50': (header) => tokenBucket(50, 50, header),
  'bucket of 10': (header) => tokenBucket(50, 10, header),
}
const CASES = Object.keys(LIMITERS).flatMap((limiter) =>
  Object.keys(HEADERS).flatMap((header) => [16, 64].map((slots) => [limiter, header, slots])),
)

test.each(CASES)('50 a second by %s, Retry-After %s, %i slots', (limiter, header, slots) => {
  const { seconds, refused } = play(LIMITERS[limiter](HEADERS[header]), { items: 1000, slots })
  expect(seconds).toBeLessThan(25)
  expect(refused).toBeLessThan(150)
})

test.each([3, 2000])('60 a minute, with calls of %i ms', (latencyMs) => {
  const { seconds, refused } = play(fixedWindow(60, 60_000, HEADERS['the time left']), { items: 600, latencyMs })
  expect(seconds).toBeLessThan(660)
  expect(refused).toBeLessThan(60)
})

test('one stray refusal costs a few seconds, not the rest of the job', () => {
  let calls = 0
  const { seconds } = play(() => (++calls === 20 ? 1000 : null), { items: 50_000 })
  expect(seconds).toBeLessThan(play(() => null, { items: 50_000 }).seconds + 6)
})

test('the pace rises again when the limit is lifted', () => {
  const limited = fixedWindow(50, 1000, HEADERS['one second'])
  expect(play((now) => (now < 10_000 ? limited(now) : null), { items: 20_000 }).seconds).toBeLessThan(100)
})

test('a target that refuses everything is asked less and less often', () => {
  const { refused } = play((now) => (now < 120_000 ? 0 : null), { items: 100 })
  expect(refused).toBeLessThan(100)
})

test.each([
  ['1% of calls at random', atRandom(0.01, 0), { items: 2000, latencyMs: 100 }, 14],
  ['5% of calls at random', atRandom(0.05, 0), { items: 1000 }, 3],
  ['20% of calls at random', atRandom(0.2, 0), { items: 1000 }, 30],
  ['5% of calls at random, with a wait of a second', atRandom(0.05, 1000), { items: 1000 }, 45],
  ["each item's first attempt", (_now, refusals) => (refusals === 0 ? 0 : null), { items: 200 }, 15],
  [
    "each item's first attempt, with a wait of a second",
    (_now, refusals) => (refusals === 0 ? 1000 : null),
    { items: 200 },
    40,
  ],
])('refusing %s, whatever the rate, does not bring the job to a crawl', (_name, limiter, job, atMostSeconds) => {
  expect(play(limiter, job).seconds).toBeLessThan(atMostSeconds)
})
