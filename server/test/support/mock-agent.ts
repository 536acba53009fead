import { once } from 'node:events'
import http from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

export const echo = ({ input }) => ({ output: input })

/**
 * A real server on loopback. `answer` returns a JSON reply, or writes its own through `response`. A concurrent test
 * passes its own `onTestFinished`.
 */
export async function mockAgent(answer: (body, exchange) => unknown = echo, atEnd = onTestFinished, port = 0) {
  const agent = { url: '', requests: [], inFlight: 0, peak: 0, answer }
  const server = http.createServer(async (request, response) => {
    const raw = await text(request).catch(() => null)
    if (raw === null) return
    const body = raw ? JSON.parse(raw) : undefined
    const call = agent.requests.push({ raw, body, headers: request.headers, url: request.url, at: performance.now() })
    agent.peak = Math.max(agent.peak, ++agent.inFlight)
    let isCounted = true
    const uncount = () => void (isCounted && ((isCounted = false), agent.inFlight--))
    response.on('close', uncount)
    const reply = await agent.answer(body, { request, response, call })
    if (response.headersSent || response.destroyed) return
    uncount()
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply))
  })
  await once(server.listen({ port, host: '127.0.0.1', backlog: 1024 }), 'listening')
  agent.url = `http://127.0.0.1:${server.address().port}/`
  atEnd(() => void server.close().closeAllConnections())
  return agent
}

export const never = () => new Promise(() => {})

export const tooMany = (response) => response.writeHead(429, { 'retry-after': '0' }).end()

/** Echoes, except that the first call with each chosen input is left to `fail`. */
export function failingOnce(fail, isChosen = (_input) => true) {
  const seen = new Set()
  return (body, { response }) => {
    if (seen.has(body.input) || !isChosen(body.input)) return echo(body)
    seen.add(body.input)
    return fail(response)
  }
}

/** Holds calls until the test lets them go. */
export function barrier() {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return { open, opened }
}

export const echoItems = (count) =>
  Array.from({ length: count }, (_, i) => ({ input: `item-${i}`, expected: `item-${i}` }))

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')

export const parseJsonl = (lines) =>
  lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
