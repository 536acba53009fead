// Connections through an HTTP proxy, whose failures are told apart from those of the host behind it.
import { once } from 'node:events'
import http, { type IncomingHttpHeaders } from 'node:http'
import net from 'node:net'
import { systemErrorCode, errorMessage } from '../errors.ts'
import { describeCertificateError } from './certificates.ts'
import { urlHost, urlPort, type ProxyConfig } from './proxy-rules.ts'

const CONNECT_TIMEOUT_MS = 10_000

/** UNREACHABLE is the proxy itself, and TARGET the host behind it. Only a REFUSAL would end the same way again. */
type FailureKind = 'UNREACHABLE' | 'REFUSAL' | 'TARGET'

export class ProxyFailure extends Error {
  readonly kind: FailureKind

  constructor(proxy: ProxyConfig, kind: FailureKind, problem: string) {
    super(`The proxy at ${proxy.origin} ${problem}`)
    this.kind = kind
  }
}

export function proxyRefusal(proxy: ProxyConfig, url: URL, status: number) {
  const problem =
    status === 407 || status === 401
      ? `asks for a valid user name and password (HTTP ${status}). Put them in the proxy's URL (\`FORGE_PROXY_URL\`).`
      : status >= 500
        ? `could not reach ${url.origin} (HTTP ${status}). If it is up, and is to be called directly, add it to the hosts that skip the proxy (\`FORGE_NO_PROXY\`).`
        : `refused the call to ${url.origin} (HTTP ${status}). Have the proxy allow it, or add it to the hosts that skip the proxy (\`FORGE_NO_PROXY\`).`
  const isBusy = status === 408 || status === 429
  return new ProxyFailure(proxy, status >= 500 ? 'TARGET' : isBusy ? 'UNREACHABLE' : 'REFUSAL', problem)
}

/** A reply to plain HTTP may be the proxy's own. Squid and Tinyproxy each say so in their way, and others by RFC 9209. */
export const isProxyReply = (status: number, headers: IncomingHttpHeaders) =>
  status === 407 ||
  (status >= 400 &&
    ('x-squid-error' in headers ||
      /^tinyproxy/i.test(String(headers.server)) ||
      /;\s*error=[^,]*$/.test(String(headers['proxy-status']))))

function connectTls(url: URL, socket?: net.Socket) {
  const host = urlHost(url)
  // Loaded on first use, since every command imports this file and few have a proxy.
  const tls = process.getBuiltinModule('node:tls')
  return tls.connect({ host, port: urlPort(url), socket, servername: net.isIP(host) ? undefined : host })
}

/** Waits for one event of a connection that is being made, and ends the connection if the event does not come. */
async function awaitEvent(source: net.Socket | http.ClientRequest, event: string, signal?: AbortSignal) {
  const timer = setTimeout(() => source.destroy(new Error('no answer in 10 seconds')), CONNECT_TIMEOUT_MS)
  try {
    return await once(source, event, { signal })
  } catch (error) {
    source.on('error', () => {}).destroy()
    throw error
  } finally {
    clearTimeout(timer)
  }
}

interface Options {
  signal?: AbortSignal | undefined
  /** The advice for a proxy whose own certificate is not trusted. */
  howToTrust?: string
}

export async function connectToProxy(proxy: ProxyConfig, { signal, howToTrust }: Options) {
  const url = new URL(proxy.origin)
  const isTls = url.protocol === 'https:'
  const socket = isTls
    ? connectTls(url)
    : net.connect({ host: urlHost(url), port: urlPort(url), autoSelectFamily: true })
  await awaitEvent(socket, isTls ? 'secureConnect' : 'connect', signal).catch((error: unknown) => {
    const problem = describeCertificateError(error, howToTrust)
    const unreachable = `cannot be reached (${systemErrorCode(error) ?? errorMessage(error)}). Check the proxy's URL (\`FORGE_PROXY_URL\`).`
    throw new ProxyFailure(proxy, problem ? 'REFUSAL' : 'UNREACHABLE', problem ?? unreachable)
  })
  return socket.setNoDelay(true).setKeepAlive(true, 60_000)
}

/** TLS with `url`'s own host, so the proxy sees nothing that is sent. */
export async function openTunnel(proxy: ProxyConfig, url: URL, options: Options) {
  const socket = await connectToProxy(proxy, options)
  const path = `${url.hostname}:${urlPort(url)}`
  const headers = { ...proxy.headers, host: path, connection: 'keep-alive' }
  const request = http.request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end()
  const [{ statusCode }] = await awaitEvent(request, 'connect', options.signal).catch((error: unknown) => {
    const problem = `opened no tunnel to ${url.origin} (${systemErrorCode(error) ?? errorMessage(error)}). Check the proxy's URL (\`FORGE_PROXY_URL\`).`
    throw new ProxyFailure(proxy, 'UNREACHABLE', problem)
  })
  if (statusCode >= 300) {
    socket.destroy()
    throw proxyRefusal(proxy, url, statusCode)
  }
  const secure = connectTls(url, socket)
  await awaitEvent(secure, 'secureConnect', options.signal)
  return secure
}
