// The client's transport. It uses `node:http`, because loading `fetch` would double the time a small command takes.
import http, { type IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { describeCertificateError, trustAdvice } from '../network/certificates.ts'
import { ForgeError, errorMessage, type ErrorCode } from '../errors.ts'
import { selectProxy, type ProxyConfig } from '../network/proxy-rules.ts'
import { connectToProxy, isProxyReply, openTunnel, ProxyFailure, proxyRefusal } from '../network/proxy.ts'

export interface ApiEndpoint {
  url: string
  token?: string | undefined
  proxy?: ProxyConfig | undefined
}

export interface RequestOptions {
  /** GET by default, or POST with a body. */
  method?: string
  headers?: Record<string, string | number>
  body?: string | Readable
  /** Gives up after this long without data. */
  idleMs?: number
  signal?: AbortSignal
}

const howToTrust = trustAdvice('for this command')

/** A command waits for a server that is UNAVAILABLE, and not for a setting to be corrected. */
export function unreachableError(url: string, error: unknown) {
  if (error instanceof ProxyFailure)
    return new ForgeError(error.kind === 'REFUSAL' ? 'BAD_INPUT' : 'UNAVAILABLE', error.message)
  const problem = describeCertificateError(error, howToTrust)
  if (problem) return new ForgeError('BAD_INPUT', `${url} ${problem}`)
  return new ForgeError(
    'UNAVAILABLE',
    `Cannot reach Forge at ${url} (${errorMessage(error)}). Check that it is running, and FORGE_URL.`,
  )
}

async function routeThroughProxy(proxy: ProxyConfig, target: URL, signal?: AbortSignal) {
  const options = { signal, howToTrust }
  const isTls = target.protocol === 'https:'
  const socket = await (isTls ? openTunnel(proxy, target, options) : connectToProxy(proxy, options))
  const headers = { host: target.host, ...(!isTls && proxy.headers) }
  return { createConnection: () => socket, headers, ...(!isTls && { path: target.href }) }
}

export async function sendRequest(
  endpoint: ApiEndpoint,
  path: string,
  { method, headers, body, idleMs, signal }: RequestOptions = {},
) {
  const { url, token } = endpoint
  const target = new URL(url + path)
  const transport = target.protocol === 'https:' ? await import('node:https') : http
  const proxy = selectProxy(target, endpoint.proxy)
  const route =
    proxy &&
    (await routeThroughProxy(proxy, target, signal).catch((error: unknown) =>
      Promise.reject(unreachableError(url, error)),
    ))
  return new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = transport.request(target, {
      ...route,
      method: method ?? (body === undefined ? 'GET' : 'POST'),
      headers: { ...route?.headers, ...(token && { authorization: `Bearer ${token}` }), ...headers },
      signal,
    })
    outgoing.on('error', (error) => reject(unreachableError(url, error)))
    outgoing.on('response', (response) => {
      const { statusCode = 0 } = response
      if (!proxy || !route?.path || !isProxyReply(statusCode, response.headers)) resolve(response)
      else outgoing.destroy(proxyRefusal(proxy, target, statusCode))
    })
    if (idleMs) outgoing.setTimeout(idleMs, () => outgoing.destroy(new Error('no answer')))
    if (body instanceof Readable) body.on('error', reject).pipe(outgoing)
    else outgoing.end(body)
  })
}

export interface ApiReply<Data> {
  data?: Data | null
  errors?: { message: string; extensions?: { code?: ErrorCode } }[]
}

export async function readApiReply<Data>(url: string, response: IncomingMessage) {
  const body = await text(response).catch((error: unknown) => {
    throw unreachableError(url, error)
  })
  try {
    return JSON.parse(body) as ApiReply<Data> & Record<string, unknown>
  } catch {
    throw new ForgeError(
      'UNAVAILABLE',
      `${url} answered HTTP ${response.statusCode}, and not as Forge would. Check FORGE_URL.`,
    )
  }
}

export function throwErrors({ errors: [first, ...others] = [] }: ApiReply<unknown>) {
  if (!first) return
  const messages = new Set([first, ...others].map(({ message }) => message))
  throw new ForgeError(first.extensions?.code ?? 'BAD_INPUT', [...messages].join('\n'))
}
