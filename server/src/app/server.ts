import { randomBytes } from 'node:crypto'
import { once, setMaxListeners } from 'node:events'
import http, { type IncomingMessage, type ServerResponse } from 'node:http'
import { ForgeError } from '@broks-forge/sdk/errors'
import { RUNNER_HEADER } from '@broks-forge/sdk/runner'
import { authenticate, ensureMachineOwner, type LocalAccess } from '../access/authentication/authenticate.ts'
import type { Config } from '../platform/config.ts'
import type { Context } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { acquireSubscriberSlot } from '../platform/concurrency/request-queues.ts'
import { describeError } from './http/api-errors.ts'
import { allowCrossOrigin, setSecurityHeaders } from './http/security-headers.ts'
import { createGraphqlHandler } from './http/graphql-handler.ts'
import { listen } from './http/listen.ts'
import { INSTANCE_HEADER } from './local-servers.ts'
import { recordRequest } from './http/request-record.ts'
import { routeRequest, sendJson } from './http/routes.ts'
import { openStack, type Stack, type StackOptions } from './stack.ts'
import { resolveClientAddress, createVisitor, readToken } from './http/visitor.ts'

/** How long requests that are under way may take to finish at shutdown. */
const DRAIN_MS = 3000
/** Node checks for progress this often, so a reply that its client has stopped reading ends within twice this time. */
const STALLED_REPLY_MS = 30_000

/** An id from outside goes into logs and into calls to agents, so only a plain one is kept. */
const parseRequestId = (value: unknown) =>
  typeof value === 'string' && /^[\w.:-]{1,128}$/.test(value) ? value : undefined

/** Subscriptions arrive in bursts, as after a restart, so they queue to be parsed and authenticated. */
async function waitForSubscriptionSlot(request: IncomingMessage, ctx: Context): Promise<Context> {
  const endTurn = await acquireSubscriberSlot(ctx, `token ${readToken(request)}`)
  if (ctx.signal.aborted) endTurn()
  ctx.signal.addEventListener('abort', endTurn)
  return { ...ctx, reauthenticate: () => ctx.reauthenticate().finally(endTurn) }
}

function createHandler(
  { services, telemetry }: Stack,
  local: LocalAccess,
  baseUrl: string,
  open: Set<AbortController>,
) {
  const graphql = createGraphqlHandler()
  return async (request: IncomingMessage, response: ServerResponse) => {
    const leaving = new AbortController()
    setMaxListeners(0, leaving.signal)
    open.add(leaving)
    response.once('close', () => {
      open.delete(leaving)
      leaving.abort()
    })
    const requestId = parseRequestId(request.headers['x-request-id']) ?? newUuid()
    const correlationId = parseRequestId(request.headers['x-correlation-id']) ?? requestId
    const receivedAt = new Date()
    const peer = resolveClientAddress(request.socket.remoteAddress, request.headers, services.config.trustedProxies)
    const isSecure = peer.isHttps || baseUrl.startsWith('https:')
    const ctx: Context = {
      ...services,
      log: services.log.child({ requestId, correlationId }),
      requestId,
      correlationId,
      baseUrl,
      visitor: createVisitor(request, response, peer.address, isSecure),
      runnerToken: request.headers[RUNNER_HEADER] as string | undefined,
      principal: null,
      reauthenticate: () => authenticate(services, local, readToken(request), receivedAt),
      signal: leaving.signal,
      loaders: new Map(),
    }
    const record = recordRequest(request, response, ctx, telemetry)
    response.setHeader('x-request-id', requestId).setHeader('x-correlation-id', correlationId)
    try {
      const url = new URL(`http://forge${request.url?.startsWith('/') ? request.url : '/'}`)
      setSecurityHeaders(request, response, url, isSecure)
      if (allowCrossOrigin(request, response, services.config.corsOrigins) === 'answered') return
      if (url.pathname !== '/graphql') return await routeRequest({ request, response, url, ctx })
      const subscribes = request.headers.accept?.startsWith('text/event-stream')
      const forge = subscribes ? await waitForSubscriptionSlot(request, ctx) : ctx
      if (!request.socket.destroyed) await graphql(request, response, { forge, record })
    } catch (error) {
      if (request.socket.destroyed) return
      const { status, ...described } = describeError(error, ctx)
      const retryAfter = error instanceof ForgeError ? error.details.retryAfterSeconds : undefined
      // A download that breaks off must not look complete.
      if (response.headersSent) response.destroy()
      else
        sendJson(retryAfter ? response.setHeader('retry-after', retryAfter) : response, status, { errors: [described] })
      request.resume()
    }
  }
}

/** The port is taken first, so that one in use is reported before anything else has been started. */
export async function startServer(
  config: Config,
  options: StackOptions & { port: number; host: string; baseUrl?: string; setBy?: Parameters<typeof listen>[2] },
) {
  const instance = newUuid()
  const open = new Set<AbortController>()
  let handle: ReturnType<typeof createHandler> | undefined
  const server = http.createServer({ requestTimeout: 30 * 60_000, keepAliveTimeout: 65_000 }, (request, response) => {
    response.setHeader(INSTANCE_HEADER, instance)
    response.setTimeout(options.tuning?.stalledReplyMs ?? STALLED_REPLY_MS, () => {
      if (response.writableLength > 0) response.destroy()
    })
    if (handle) void handle(request, response)
    else if (request.url === '/healthz') sendJson(response, 200, { status: 'alive' })
    else
      sendJson(response, 503, {
        errors: [{ message: 'The server is starting or stopping.', extensions: { code: 'UNAVAILABLE' } }],
      })
  })
  const url = await listen(server, options, options.setBy)

  async function stopListening() {
    handle = undefined
    const closed = once(server.close(), 'close')
    for (const request of open) request.abort()
    const sweeping = setInterval(() => server.closeIdleConnections(), 10)
    const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS)
    await closed
    clearInterval(sweeping)
    clearTimeout(deadline)
  }

  let stack: Stack | undefined
  try {
    stack = await openStack(config, options)
    const local = {
      token: `local_${randomBytes(32).toString('base64url')}`,
      owner: await ensureMachineOwner(stack.services),
    }
    const handler = createHandler(stack, local, config.publicUrl ?? options.baseUrl ?? url, open)
    const { close: closeStack, ...parts } = stack
    return {
      ...parts,
      url,
      instance,
      token: local.token,
      /** Until this is called, every request but liveness is answered with 503. */
      accept: () => void (handle = handler),
      close: () => stopListening().then(closeStack),
    }
  } catch (error) {
    await stopListening()
    await stack?.close()
    throw error
  }
}
