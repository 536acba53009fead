// Records the statements of requests, so that their number depends on the requests and on nothing else.
import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks'
import http from 'node:http'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { vi } from 'vitest'

/**
 * A loader joins the keys that it gets in one tick, so replies that arrive apart can split a batch. This holds each reply
 * until all have come and nothing else is ready to run, and then gives them in one tick, in the order of their statements.
 */
function createRounds() {
  const held = []
  async function release() {
    for (let settled = 0; settled < held.length;) {
      settled = (await Promise.allSettled(held.map(({ reply }) => reply))).length
      do await nextTurn()
      while (process.getActiveResourcesInfo().includes('Immediate'))
    }
    for (const { reply, resolve } of held.splice(0)) resolve(reply)
  }
  return (reply) => new Promise((resolve) => held.push({ reply, resolve }) === 1 && void release())
}

/**
 * The text of each statement that a server sends to PostgreSQL for `work`, and for the requests that it receives meanwhile.
 * Those of its worker and its housekeeping are left out.
 */
export async function recordStatements(
  { url, services: { pool } },
  work: (forgetEarlier: () => void) => Promise<unknown>,
): Promise<string[]> {
  const recording = new AsyncLocalStorage<true>()
  const [sent, spies, holdReply] = [[], new Map(), createRounds()]
  function wrap(object, method, wrapper) {
    const original = object[method]
    const spy = vi.spyOn(object, method).mockImplementation(function (...args) {
      return wrapper(original.bind(this), ...args)
    })
    spies.set(spy, object)
  }
  function watch(client) {
    if ([...spies.values()].includes(client)) return
    wrap(client, 'query', (query, statement, ...rest) => {
      if (recording.getStore()) sent.push(statement.text ?? statement)
      return query(statement, ...rest)
    })
  }
  wrap(http.Server.prototype, 'emit', (emit, event, ...args) =>
    event === 'request' && args[0].socket.localPort === Number(new URL(url).port)
      ? recording.run(true, emit, event, ...args)
      : emit(event, ...args),
  )
  // The pool calls back from whatever frees a connection.
  wrap(pool, 'connect', (connect, callback) => connect(callback && AsyncResource.bind(callback)))
  // A transaction's replies are not held, as another statement of the round may wait for its locks.
  wrap(pool, 'query', (query, ...args) => (recording.getStore() ? holdReply(query(...args)) : query(...args)))
  pool.on('acquire', watch)
  try {
    await recording.run(true, work, () => void sent.splice(0))
    return sent
  } finally {
    pool.off('acquire', watch)
    for (const spy of spies.keys()) spy.mockRestore()
    // On Node 20 and 22 it would slow every later promise.
    recording.disable()
  }
}
