import { once } from 'node:events'
import type http from 'node:http'
import type { AddressInfo } from 'node:net'
import { systemErrorCode, ForgeError, errorMessage } from '@broks-forge/sdk/errors'

/** Gives the server's URL. `setBy` names what a user would change. */
export async function listen(
  server: http.Server,
  { host, port }: { host: string; port: number },
  setBy = { port: '--port', both: '--host and --port' },
) {
  try {
    await once(server.listen({ port, host, backlog: 1024 }), 'listening')
  } catch (error) {
    throw new ForgeError(
      'UNAVAILABLE',
      systemErrorCode(error) === 'EADDRINUSE'
        ? `Port ${port} is in use. Stop what is using it, or choose another with ${setBy.port}.`
        : `Cannot listen on ${host}:${port} (${errorMessage(error)}). Check ${setBy.both}.`,
    )
  }
  const bound = server.address() as AddressInfo
  const address = { '0.0.0.0': '127.0.0.1', '::': '::1' }[bound.address] ?? bound.address
  return `http://${address.includes(':') ? `[${address}]` : address}:${bound.port}`
}
