// The CLI's HTTP client. It uses `node:http`, because loading `fetch` would double the time a small command takes.
import http, { type IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { ForgeError, messageOf, type ErrorCode } from '../platform/errors.ts'

export interface Endpoint {
  url: string
  token?: string | undefined
}

export interface RequestOptions {
  headers?: Record<string, string | number>
  body?: string | Readable
  /** The longest silence. */
  idleMs?: number
  signal?: AbortSignal
}

export const unreachable = (url: string, error: unknown) =>
  new ForgeError(
    'UNAVAILABLE',
    `Cannot reach Forge at ${url} (${messageOf(error)}). Check that it is running, and FORGE_URL.`,
  )

export async function request(
  { url, token }: Endpoint,
  path: string,
  { headers, body, idleMs, signal }: RequestOptions = {},
) {
  const transport = url.startsWith('https:') ? await import('node:https') : http
  return new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = transport.request(url + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      signal,
    })
    outgoing.on('response', resolve).on('error', (error) => reject(unreachable(url, error)))
    if (idleMs) outgoing.setTimeout(idleMs, () => outgoing.destroy(new Error('no answer')))
    if (body instanceof Readable) body.on('error', reject).pipe(outgoing)
    else outgoing.end(body)
  })
}

export interface ApiReply<Data> {
  data?: Data | null
  errors?: { message: string; extensions?: { code?: ErrorCode } }[]
}

export async function readReply<Data>(url: string, response: IncomingMessage) {
  const body = await text(response).catch((error: unknown) => {
    throw unreachable(url, error)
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
