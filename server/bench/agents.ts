// The far side of the benchmarks: agents on loopback that echo their input, each in its own manner.
import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'

/** May hold a call up, or answer it in place of `echo`. */
export type Manner = (echo: () => void, response: http.ServerResponse, input: string) => void

export const sendJson = (response: http.ServerResponse, body: unknown) =>
  void response.setHeader('content-type', 'application/json').end(JSON.stringify(body))

export async function startAgent(manner: Manner) {
  const server = http.createServer((request, response) => {
    let body = ''
    request.on('data', (piece) => (body += piece))
    request.on('end', () => {
      const { input } = JSON.parse(body) as { input: string }
      manner(() => sendJson(response, { output: input }), response, input)
    })
  })
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  }
}

/** Allows 50 calls in each second. */
export function limiter(onRefusal = () => {}): Manner {
  const window = { second: 0, calls: 0 }
  return (echo, response) => {
    const second = Math.floor(performance.now() / 1000)
    if (second !== window.second) Object.assign(window, { second, calls: 0 })
    if (++window.calls <= 50) return echo()
    onRefusal()
    response.writeHead(429, { 'retry-after': '1' }).end()
  }
}

/** By name, so that another process can start the same agent. */
export const MANNERS = {
  instant: (echo) => echo(),
  slow: (echo) => void setTimeout(echo, 200),
  limited: limiter(),
} satisfies Record<string, Manner>
