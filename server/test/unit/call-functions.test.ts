import { EventEmitter } from 'node:events'
import { connectFunctions } from '@broks-forge/sdk/code/call-functions'
import { serveFunctions } from '@broks-forge/sdk/code/serve-functions'
import { expect, onTestFinished, test, vi } from 'vitest'

test("the time behind a call that blocks counts towards no other call's timeout", async () => {
  // Only the caller's clock is fake. It passes as if the function were in another process.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  onTestFinished(() => void vi.useRealTimers())
  const [caller, server] = [new EventEmitter(), new EventEmitter()]
  const link = (from, to) => ({ send: (message) => to.emit('message', message), on: from.on.bind(from) })
  function run() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 61)
    vi.advanceTimersByTime(60)
    return 'done'
  }
  const functions = { run: { role: 'scorer', run }, hang: { role: 'scorer', run: () => new Promise(() => {}) } }
  const served = serveFunctions(link(server, caller), functions, { folder: '.' })
  onTestFinished(served.close)
  const { call } = connectFunctions(link(caller, server))
  const ask = (name) => call(name, '{}', { timeoutMs: 100, signal: new AbortController().signal })

  const hung = ask('hang')
  const results = await Promise.all(['run', 'run', 'run'].map(ask))
  expect(results.map(({ json }) => json)).toEqual(['"done"', '"done"', '"done"'])
  vi.advanceTimersByTime(101)
  expect(await hung).toMatchObject({ timedOut: true })
})
