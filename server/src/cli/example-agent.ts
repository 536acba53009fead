import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { createCalculator, USUAL_PORT } from '../../examples/calculator/server.mjs'

/** Runs the bundled agent on its usual port if that is free, so that another run finds the same URL and version. */
export async function startExampleAgent() {
  const server = createCalculator()
  await once(server.listen(USUAL_PORT, '127.0.0.1'), 'listening').catch(() =>
    once(server.listen(0, '127.0.0.1'), 'listening'),
  )
  server.unref()
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
}
