// The one HTTP client for everything that the server calls.
import { setMaxListeners } from 'node:events'
import type { IncomingHttpHeaders } from 'node:http'
import { Readable } from 'node:stream'
import { brotliDecompressSync, unzipSync } from 'node:zlib'
import { isProxyReply, proxyRefusal } from '@broks-forge/sdk/network/proxy'
import type { ProxyConfig } from '@broks-forge/sdk/network/proxy-rules'
import { Agent, Pool, type Dispatcher } from 'undici'
import type { AllowedTarget } from './address-rules.ts'
import { createGuardedConnector, createProxyConnector, findProxyForUrl } from './address-guard.ts'
import { BadReply, ReplyTimeout, THROUGH_PROXY } from './failures.ts'
import { awakeMs } from '../concurrency/pauses.ts'
import { createLastEventFilter } from './last-event.ts'
import { createProxyCallPreparer } from './proxied-calls.ts'
import { createBase64Cutter, type StreamedBody } from './streamed-body.ts'
import { createRedactor } from '../secrets/redact.ts'

const MAX_REPLY_BYTES = 10_000_000
const MAX_REDIRECTS = 3
/** How long a finished stream has to close by itself, which keeps its connection for the next call. */
const LINGER_MS = 50

export const JSON_REQUEST = {
  'content-type': 'application/json',
  'accept-encoding': 'identity',
  'user-agent': 'broks-forge',
}

/** Room for a reply's bytes. The reply is not read while there is none. */
export interface ReplyMemory {
  reserve(bytes: number): boolean
  reserveLater(bytes: number, then: () => void): void
}

export interface OutboundRequest {
  url: URL
  method?: 'GET' | 'POST'
  headers: Record<string, string>
  body?: string
  /** Sent in place of a body that has slots for files. */
  streamed?: StreamedBody
  /** The reply repeats the files that were sent, and none of them is wanted. */
  cutsBase64?: boolean
  /** The reply is a stream whose events of this name each replace the one before. */
  keepsLastEvent?: string
  /** For the whole exchange, so a reply that drips bytes for ever still ends. */
  timeoutMs: number
  signal?: AbortSignal
  memory?: ReplyMemory
}

export interface Reply {
  status: number
  headers: IncomingHttpHeaders
  /** The body as it arrived, each piece with its time since the request began. */
  chunks: { bytes: Buffer; atMs: number }[]
  latencyMs: number
  /** How much of that time it waited for memory. */
  unreadMs?: number
  /** For how much of it other calls may have held a runner's process. */
  heldMs?: number | undefined
  /** How often a runner made the call again by itself. */
  repeats?: number | undefined
}

const utf8 = new TextDecoder()

export const replyText = ({ chunks }: Reply) =>
  utf8.decode(chunks.length === 1 ? chunks[0]?.bytes : Buffer.concat(chunks.map(({ bytes }) => bytes)))

const DONE_LINE = /[\r\n](data: ?)?(\[DONE\]|\{"event":"end","data":"\[DONE\]"\}) ?[\r\n]/

/** Tells, piece by piece, whether a stream has said [DONE]. Null for a reply that is no stream. */
function createDoneDetector(headers: IncomingHttpHeaders) {
  if (!/event-stream|ndjson|jsonl|json-lines/i.test(String(headers['content-type']))) return null
  let tail = '\n'
  return (bytes: Buffer) => {
    const text = tail + bytes.toString('latin1')
    tail = text.slice(-50)
    return DONE_LINE.test(text)
  }
}

type Dispatch = (options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler) => unknown

/** Uses undici's handler interface, which costs about half as much per call as its streams do. */
function exchange(dispatch: Dispatch, request: OutboundRequest) {
  const { url, method = 'POST', streamed, timeoutMs, signal, memory } = request
  const headers = streamed ? { ...request.headers, 'content-length': String(streamed.length) } : request.headers
  const body = streamed ? Readable.from(streamed.read(), { objectMode: false }) : request.body
  return new Promise<Reply>((resolve, reject) => {
    signal?.throwIfAborted()
    let began = 0
    const reply: Reply = { status: 0, headers: {}, chunks: [], latencyMs: 0 }
    let size = 0
    let received = 0
    let wire: Dispatcher.DispatchController | undefined
    let failure: Error | undefined
    let saysDone: ReturnType<typeof createDoneDetector> = null
    let cut: ReturnType<typeof createBase64Cutter> | undefined
    let filter: ReturnType<typeof createLastEventFilter> | undefined
    let keptBytes = 0
    let lingering: NodeJS.Timeout | undefined
    let isUnread = false
    // Time in which Forge was not reading is not the far side's.
    const clock = () => awakeMs() - (reply.unreadMs ?? 0)
    const deadline = clock() + timeoutMs

    const finish = () => {
      clearTimeout(timer)
      clearTimeout(lingering)
      signal?.removeEventListener('abort', abort)
    }
    const fail = (error: Error) => {
      if (failure) return
      failure = error
      finish()
      reject(error)
      wire?.abort(error)
    }
    const succeed = () => {
      finish()
      reply.latencyMs ||= performance.now() - began
      if (filter) reply.chunks.push({ bytes: filter.end(), atMs: reply.latencyMs })
      filter = undefined
      resolve(reply)
    }
    const abort = () => fail(signal?.reason)
    const expire = () => {
      const leftMs = isUnread ? timeoutMs : deadline - clock()
      if (leftMs > 1) timer = setTimeout(expire, leftMs)
      else fail(new ReplyTimeout())
    }
    const waitForMemory = (controller: Dispatcher.DispatchController) => {
      const since = performance.now()
      isUnread = true
      controller.pause()
      memory?.reserveLater(size, () => {
        reply.unreadMs = (reply.unreadMs ?? 0) + performance.now() - since
        isUnread = false
        // Resuming reads synchronously, and the caller that freed the memory has not finished yet.
        setImmediate(() => controller.resume())
      })
    }
    let timer = setTimeout(expire, timeoutMs)
    signal?.addEventListener('abort', abort)

    dispatch(
      { origin: url.origin, path: url.pathname + url.search, method, headers, body },
      {
        onRequestStart(controller) {
          // The clock starts once there is a connection, so a call's latency does not depend on whether it got a new one.
          began = performance.now()
          wire = controller
          if (failure) controller.abort(failure)
        },
        onResponseStart(_controller, status, replyHeaders) {
          reply.status = status
          reply.headers = replyHeaders
          saysDone = createDoneDetector(replyHeaders)
          if ((replyHeaders['content-encoding'] ?? 'identity') !== 'identity') return
          if (request.cutsBase64) cut = createBase64Cutter()
          if (request.keepsLastEvent && status < 300 && /event-stream/i.test(String(replyHeaders['content-type'])))
            filter = createLastEventFilter(request.keepsLastEvent)
        },
        onResponseData(controller, piece) {
          if (lingering) return
          received += piece.length
          const shortened = cut ? cut(piece) : piece
          const bytes = filter ? filter.take(shortened) : shortened
          keptBytes += bytes.length
          size = Math.max(size, keptBytes + (filter?.measure() ?? 0))
          if (size > MAX_REPLY_BYTES) return fail(new BadReply('The reply is over the limit of 10 MB.'))
          reply.chunks.push({ bytes, atMs: performance.now() - began })
          if (saysDone?.(bytes)) {
            succeed()
            lingering = setTimeout(() => wire?.abort(new ReplyTimeout()), LINGER_MS)
          } else if (memory?.reserve(size) === false) {
            // After its last byte, a pause would only let the connection close before the reply counts as whole.
            if (received !== Number(reply.headers['content-length'])) waitForMemory(controller)
          }
        },
        onResponseEnd: succeed,
        onResponseError: (_controller, error) => fail(error),
      },
    )
  })
}

function inflate({ headers, chunks }: Reply) {
  const encoding = headers['content-encoding']
  try {
    const packed = Buffer.concat(chunks.map(({ bytes }) => bytes))
    return (encoding === 'br' ? brotliDecompressSync : unzipSync)(packed, { maxOutputLength: MAX_REPLY_BYTES })
  } catch {
    throw new BadReply(`The reply is encoded as "${encoding}", and does not unpack to 10 MB or less.`)
  }
}

/** Resolves once the bytes are reserved. */
export const reserveMemory = (memory: ReplyMemory, bytes: number) =>
  new Promise<void>((resolve) => (memory.reserve(bytes) ? resolve() : memory.reserveLater(bytes, resolve)))

/** Some servers compress a reply although they were asked not to. */
function decompressReply(reply: Reply, memory: ReplyMemory | undefined): Reply | Promise<Reply> {
  const encoding = reply.headers['content-encoding']
  if (!encoding || encoding === 'identity' || reply.chunks.length === 0) return reply
  // Only unpacking tells its size. One for which there is no room yet is unpacked again later.
  const bytes = inflate(reply)
  if (memory?.reserve(bytes.length) === false)
    return reserveMemory(memory, bytes.length).then(() => decompressReply(reply, memory))
  return { ...reply, chunks: [{ bytes, atMs: reply.latencyMs }] }
}

/** Only 307 and 308 repeat a POST, and only the same origin may see its headers. */
function findRedirect({ status, headers: { location } }: Reply, from: URL) {
  if ((status !== 307 && status !== 308) || !location || !URL.canParse(location, from.href)) return null
  const to = new URL(location, from)
  return to.origin === from.origin ? to : null
}

/** In plain HTTP an error may be the proxy's own, and may quote the request with the proxy's password. */
function markProxiedReply(reply: Reply, proxy: ProxyConfig, url: URL): Reply {
  if (reply.status < 400) return reply
  if (isProxyReply(reply.status, reply.headers)) throw proxyRefusal(proxy, url, reply.status)
  const bytes = Buffer.from(createRedactor(Object.entries(proxy.headers))(replyText(reply)))
  const headers = { ...reply.headers, [THROUGH_PROXY]: proxy.origin }
  return { ...reply, headers, chunks: [{ bytes, atMs: reply.latencyMs }] }
}

/** A client with up to `connections` to each origin. `allowed` is read for each new one. */
export function createOutboundClient(
  allowed: () => readonly AllowedTarget[],
  proxy: ProxyConfig | undefined,
  connections = 16,
) {
  const closing = new AbortController()
  setMaxListeners(0, closing.signal)
  const dispatcher = new Agent({
    factory(origin) {
      const url = new URL(origin)
      const through = findProxyForUrl(url, proxy)
      const connect = through
        ? createProxyConnector(url, through, closing.signal)
        : createGuardedConnector(url, allowed)
      return new Pool(origin, { connections, connect, headersTimeout: 0, bodyTimeout: 0 })
    },
  })
  const directly: Dispatch = (options, handler) => dispatcher.dispatch(options, handler)
  const prepare = createProxyCallPreparer(allowed)

  async function sendThrough(through: ProxyConfig, request: OutboundRequest) {
    const { url } = request
    const dispatch: Dispatch = (options, handler) =>
      prepare(through, url, options)
        .then((prepared) => directly(prepared, handler))
        .catch((error: Error) => handler.onResponseError?.(undefined as never, error))
    const reply = await decompressReply(await exchange(dispatch, request), request.memory)
    return url.protocol === 'https:' ? reply : markProxiedReply(reply, through, url)
  }

  return {
    async send(request: OutboundRequest) {
      const through = proxy && findProxyForUrl(request.url, proxy)
      for (let hops = 0; ; hops++) {
        const reply = await (through ? sendThrough(through, request) : exchange(directly, request))
        const url = hops < MAX_REDIRECTS && findRedirect(reply, request.url)
        if (!url) return through ? reply : decompressReply(reply, request.memory)
        request = { ...request, url, timeoutMs: request.timeoutMs - reply.latencyMs }
      }
    },
    close() {
      closing.abort()
      return dispatcher.destroy()
    },
  }
}

export type OutboundClient = ReturnType<typeof createOutboundClient>
