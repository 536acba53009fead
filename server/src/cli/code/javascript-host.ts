// The process that runs a JavaScript or TypeScript file's functions. It is an entry point of the build.
import { AsyncLocalStorage } from 'node:async_hooks'
import { EventEmitter } from 'node:events'
import fs from 'node:fs'
import { Socket } from 'node:net'
import { describeThrown } from '@broks-forge/sdk/code/describe-thrown'
import { serveFunctions } from '@broks-forge/sdk/code/serve-functions'
import { readLines, type HostNotice, type HostOptions } from './host-messages.ts'
import { describeLoadError, loadFunctions } from './javascript-loader.ts'

// Taken out, so that a file that reads its arguments finds none.
const options = JSON.parse(process.argv.pop() ?? '') as HostOptions
const { role, folder } = options
const exit = process.exit.bind(process)

/** It blocks, so that it also works while the process exits. */
function send(message: HostNotice | object) {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`)
  try {
    for (let sent = 0; sent < bytes.length;) sent += fs.writeSync(4, bytes, sent)
  } catch {
    exit(1)
  }
}

function failToLoad(thrown: unknown): never {
  send({ loadError: describeLoadError(thrown, folder) })
  return exit(1)
}

// Enough to reach the user's code from deep inside a library.
Error.stackTraceLimit = 50
// What is printed just before an exit or a crash must not be lost.
for (const stream of [process.stdout, process.stderr]) {
  const { _handle: handle } = stream.on('error', () => {}) as { _handle?: { setBlocking?(isBlocking: boolean): void } }
  handle?.setBlocking?.(true)
}

const failToFinish = () => failToLoad('Its top-level await never finished.')
process.on('uncaughtException', failToLoad).on('beforeExit', failToFinish)
const functions = await loadFunctions(options).catch(failToLoad)
process.off('uncaughtException', failToLoad).off('beforeExit', failToFinish)

const currentCall = new AsyncLocalStorage<number>()
const received = new EventEmitter()
const served = serveFunctions(
  { send, on: (event, listener) => received.on(event, listener) },
  Object.fromEntries(functions.map((run, index) => [index, { role, run }])),
  { folder, runInContext: (id, start) => currentCall.run(id, start) },
)

// A throw from a callback, or a rejection that nothing handles, fails the call that set it up and no other.
function failCurrentCall(thrown: unknown) {
  const id = currentCall.getStore()
  if (id !== undefined && served.fail(id, thrown)) return
  process.stderr.write(`${options.written} threw outside a run: ${describeThrown(thrown, folder).error}\n`)
}
process.on('uncaughtException', failCurrentCall).on('unhandledRejection', failCurrentCall)

process.prependListener('exit', (code) => {
  const id = currentCall.getStore()
  if (id !== undefined) served.fail(id, new Error(`The code called process.exit(${code})`))
  served.flush()
  if (id !== undefined) send({ isExitExplained: true })
})

const requests = new Socket({ fd: 3, readable: true, writable: false })
readLines(requests, (line) => received.emit('message', JSON.parse(line)))
requests
  .on('error', () => {})
  .on('close', () => {
    served.close()
    exit(0)
  })
send({ isReady: true })
