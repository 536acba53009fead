// Repeats one read until it is told to stop, on a thread of its own so that making the load does not delay it.
import { setTimeout as sleep } from 'node:timers/promises'
import { parentPort, workerData } from 'node:worker_threads'

const { origin, authorization, query } = workerData
const request = {
  method: 'POST',
  headers: { authorization, 'content-type': 'application/json' },
  body: JSON.stringify({ query }),
}

async function read() {
  const began = performance.now()
  const { errors } = await (await fetch(`${origin}/graphql`, request)).json()
  return errors ? Infinity : (performance.now() - began) / 1000
}

await read()
const state = { isStopped: false }
parentPort?.once('message', () => (state.isStopped = true))
parentPort?.postMessage('ready', [])
const seconds = []
while (!state.isStopped) {
  seconds.push(await read())
  await sleep(50)
}
parentPort?.postMessage(seconds, [])
