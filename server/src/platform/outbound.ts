// The one HTTP client for everything that the server calls.
import { lookup } from 'node:dns/promises'
import type { IncomingHttpHeaders } from 'node:http'
import { isIP } from 'node:net'
import { brotliDecompressSync, unzipSync } from 'node:zlib'
import { Agent, buildConnector, Pool, type Dispatcher } from 'undici'
import { judgeAddress, type AllowedTarget } from './address-rules.ts'
import { ForgeError } from './errors.ts'
import { connectToExample, EXAMPLE_ORIGIN } from './example-agent.ts'

const MAX_REPLY_BYTES = 10_000_000
const MAX_REDIRECTS = 3
/** How long a finished stream has to close by itself, which keeps its connection for the next call. */
const LINGER_MS = 50

export const JSON_REQUEST = {
  'content-type': 'application/json',
  'accept-encoding': 'identity',
  'user-agent': 'broks-forge',
}

export interface OutboundRequest {
  url: URL
  method?: 'GET' | 'POST'
  headers: Record<string, string>
  body?: string
  /** For the whole exchange, so a reply that drips bytes for ever still ends. */
  timeoutMs: number
  signal?: AbortSignal
}

export interface Reply {
  status: number
  headers: IncomingHttpHeaders
  /** The body as it arrived, each piece with its time since the request began. */
  chunks: { bytes: Buffer; atMs: number }[]
  latencyMs: number
}

export class ReplyTimeout extends Error {}
export class BadReply extends Error {}

const utf8 = new TextDecoder()

export const replyText = ({ chunks }: Reply) =>
  utf8.decode(chunks.length === 1 ? chunks[0]?.bytes : Buffer.concat(chunks.map(({ bytes }) => bytes)))

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '')

/** The host's addresses, if the server may call every one of them. */
async function resolveAllowed(url: URL, allowed: readonly AllowedTarget[]) {
  const { origin } = url
  const addresses = await lookup(hostOf(url), { all: true })
  const verdicts = addresses.map(({ address }) => judgeAddress(address, origin, allowed))
  if (verdicts.includes('FORBIDDEN')) {
    throw new ForgeError(
      'TARGET_BLOCKED',
      `${origin} is a link-local or cloud metadata address, which Forge never calls.`,
    )
  }
  if (verdicts.includes('PRIVATE')) {
    const advice = 'Ask a platform administrator to approve it, or add it to FORGE_ALLOW_TARGETS on the server.'
    throw new ForgeError('TARGET_BLOCKED', `${origin} is a private address. ${advice}`, { origin })
  }
  return addresses
}

/** An early refusal, for a better message. A name that does not resolve is left for the call to report. */
export async function refuseBlockedTarget(url: string, allowed: readonly AllowedTarget[]) {
  if (new URL(url).origin === EXAMPLE_ORIGIN) return
  await resolveAllowed(new URL(url), allowed).catch((error: unknown) => {
    if (error instanceof ForgeError) throw error
  })
}

/** Sockets connect only to the addresses that were checked, so a name cannot resolve differently for the call. */
function guardedConnector(url: URL, allowed: () => readonly AllowedTarget[]): buildConnector.connector {
  if (url.origin === EXAMPLE_ORIGIN) {
    return (_options, done) =>
      void connectToExample().then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      )
  }
  const connect = buildConnector({
    lookup: (_host, _options, done) => {
      resolveAllowed(url, allowed()).then(
        (addresses) => done(null, addresses),
        (error: Error) => done(error, []),
      )
    },
    autoSelectFamily: true,
  })
  if (!isIP(hostOf(url))) return connect
  // Node skips the lookup for a literal address.
  return (options, done) => {
    resolveAllowed(url, allowed()).then(
      () => connect(options, done),
      (error: Error) => done(error, null),
    )
  }
}

const DONE_LINE = /[\r\n](data: ?)?(\[DONE\]|\{"event":"end","data":"\[DONE\]"\}) ?[\r\n]/

/** Tells, piece by piece, whether a stream has said [DONE]. Null for a reply that is no stream. */
function doneWatcher(headers: IncomingHttpHeaders) {
  if (!/event-stream|ndjson|jsonl|json-lines/i.test(String(headers['content-type']))) return null
  let tail = '\n'
  return (bytes: Buffer) => {
    const text = tail + bytes.toString('latin1')
    tail = text.slice(-50)
    return DONE_LINE.test(text)
  }
}

/** Uses undici's handler interface, which costs about half as much per call as its streams do. */
function exchange(dispatcher: Dispatcher, request: OutboundRequest) {
  const { url, method = 'POST', headers, body, timeoutMs, signal } = request
  return new Promise<Reply>((resolve, reject) => {
    signal?.throwIfAborted()
    let began = 0
    const reply: Reply = { status: 0, headers: {}, chunks: [], latencyMs: 0 }
    let size = 0
    let wire: Dispatcher.DispatchController | undefined
    let failure: Error | undefined
    let saysDone: ReturnType<typeof doneWatcher> = null
    let lingering: NodeJS.Timeout | undefined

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
      resolve(reply)
    }
    const abort = () => fail(signal?.reason)
    const timer = setTimeout(() => fail(new ReplyTimeout()), timeoutMs)
    signal?.addEventListener('abort', abort)

    dispatcher.dispatch(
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
          saysDone = doneWatcher(replyHeaders)
        },
        onResponseData(_controller, bytes) {
          if (lingering) return
          size += bytes.length
          if (size > MAX_REPLY_BYTES) return fail(new BadReply('The reply is over the limit of 10 MB.'))
          reply.chunks.push({ bytes, atMs: performance.now() - began })
          if (!saysDone?.(bytes)) return
          succeed()
          lingering = setTimeout(() => wire?.abort(new ReplyTimeout()), LINGER_MS)
        },
        onResponseEnd: succeed,
        onResponseError: (_controller, error) => fail(error),
      },
    )
  })
}

/** Some servers compress a reply although they were asked not to. */
function inflated(reply: Reply): Reply {
  const encoding = reply.headers['content-encoding']
  if (!encoding || encoding === 'identity' || reply.chunks.length === 0) return reply
  try {
    const packed = Buffer.concat(reply.chunks.map(({ bytes }) => bytes))
    const bytes = (encoding === 'br' ? brotliDecompressSync : unzipSync)(packed, { maxOutputLength: MAX_REPLY_BYTES })
    return { ...reply, chunks: [{ bytes, atMs: reply.latencyMs }] }
  } catch {
    throw new BadReply(`The reply is encoded as "${encoding}", and does not unpack to 10 MB or less.`)
  }
}

/** Only 307 and 308 repeat a POST, and only the same origin may see its headers. */
function redirectOf({ status, headers: { location } }: Reply, from: URL) {
  if ((status !== 307 && status !== 308) || !location || !URL.canParse(location, from.href)) return null
  const to = new URL(location, from)
  return to.origin === from.origin ? to : null
}

/** A client with up to `connections` to each origin. `allowed` is read for each new one. */
export function createOutbound(allowed: () => readonly AllowedTarget[], connections = 16) {
  const dispatcher = new Agent({
    factory: (origin) =>
      new Pool(origin, {
        connections,
        connect: guardedConnector(new URL(origin), allowed),
        headersTimeout: 0,
        bodyTimeout: 0,
      }),
  })
  return {
    async send(request: OutboundRequest) {
      for (let hops = 0; ; hops++) {
        const reply = await exchange(dispatcher, request)
        const url = hops < MAX_REDIRECTS && redirectOf(reply, request.url)
        if (!url) return inflated(reply)
        request = { ...request, url, timeoutMs: request.timeoutMs - reply.latencyMs }
      }
    },
    close: () => dispatcher.destroy(),
  }
}

export type Outbound = ReturnType<typeof createOutbound>
