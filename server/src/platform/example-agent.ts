// The example agent lives at a name that no DNS has. Whichever process calls it serves it too, so it works in every run mode.
import { once } from 'node:events'
import net, { type AddressInfo } from 'node:net'
import { createCalculator } from '../../examples/calculator/server.mjs'

export const EXAMPLE_ORIGIN = 'http://calculator.forge.example'

let listening: Promise<number> | undefined

async function listen() {
  const server = createCalculator().listen({ port: 0, host: '127.0.0.1', backlog: 1024 }).unref()
  await once(server, 'listening')
  return (server.address() as AddressInfo).port
}

export async function connectToExample() {
  const socket = net.connect({ port: await (listening ??= listen()), host: '127.0.0.1', noDelay: true })
  await once(socket, 'connect')
  return socket
}
