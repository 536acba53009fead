// A forward proxy and a TLS front for a plain server, both on loopback.
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import tls from 'node:tls'
import { onTestFinished } from 'vitest'

export const PROXY_PASSWORD = 'p@ss/wörd#1'
export const PROXY_TOKEN = Buffer.from(`me:${PROXY_PASSWORD}`).toString('base64')

function join(socket, port) {
  const upstream = net.connect(Number(port), '127.0.0.1')
  for (const side of [socket, upstream]) side.on('error', () => [socket, upstream].forEach((each) => each.destroy()))
  socket.pipe(upstream).pipe(socket)
}

async function listen(server, atEnd) {
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => void (server.close(), sockets.forEach((socket) => socket.destroy()))
  atEnd(stop)
  return { port: server.address().port, stop }
}

/** Takes every name for 127.0.0.1. With `refusal` set, it answers with that status and those headers, and quotes the request. */
export async function startProxy({ certificate = undefined, atEnd = onTestFinished } = {}) {
  const proxy = { asked: [], refusal: undefined }
  function refusalOf({ method, url, headers }) {
    proxy.asked.push(`${method} ${url}`)
    return headers['proxy-authorization'] === `Basic ${PROXY_TOKEN}` ? proxy.refusal : [407]
  }
  const server = certificate ? https.createServer(certificate) : http.createServer()
  server.on('request', (request, response) => {
    const refusal = refusalOf(request)
    if (refusal) return response.writeHead(...refusal).end(JSON.stringify(request.headers))
    const { port, pathname, search } = new URL(request.url)
    const { 'proxy-authorization': _, ...headers } = request.headers
    const onward = http.request({ host: '127.0.0.1', port, path: pathname + search, method: request.method, headers })
    onward.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
    request.pipe(onward.on('error', () => response.destroy()))
  })
  server.on('connect', (request, socket) => {
    const refusal = refusalOf(request)
    if (refusal) return socket.on('error', () => {}).end(`HTTP/1.1 ${refusal[0]} No\r\n\r\n`)
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    join(socket, request.url.split(':').at(-1))
  })
  const { port, stop } = await listen(server, atEnd)
  const origin = certificate ? `https://localhost:${port}` : `http://127.0.0.1:${port}`
  return Object.assign(proxy, {
    origin,
    stop,
    url: origin.replace('//', `//me:${encodeURIComponent(PROXY_PASSWORD)}@`),
  })
}

/** Gives the origin at which `url` is served over TLS. */
export async function tlsFront(url, certificate) {
  const server = tls.createServer(certificate, (socket) => join(socket, new URL(url).port))
  return `https://localhost:${(await listen(server, onTestFinished)).port}`
}
