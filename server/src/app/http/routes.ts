// The few things that are not GraphQL: health, files, streamed export, OTLP and runners.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { deleteUpload, storeUpload } from '../../imports/uploads.ts'
import type { Context } from '../../platform/context.ts'
import { sendAttachment } from './attachment-route.ts'
import { sendExport } from './export-route.ts'
import { checkReadiness } from './readiness.ts'
import { receiveReplies, streamCalls } from './runner-routes.ts'
import { serveWebApp } from './web-app.ts'

export interface HttpExchange {
  request: IncomingMessage
  response: ServerResponse
  url: URL
  /** Its `principal` is not read yet. */
  ctx: Context
}

export function sendJson(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(JSON.stringify(body))
}

const withAuthentication = async (ctx: Context) => ({ ...ctx, principal: await ctx.reauthenticate() })

async function sendReadiness({ response, ctx }: HttpExchange) {
  const [status, body] = await checkReadiness(ctx)
  sendJson(response, status, body)
}

async function receiveUpload({ request, response, url, ctx }: HttpExchange) {
  if (/^multipart\//i.test(request.headers['content-type'] ?? ''))
    throw badInput('Send the file itself as the body, not a form. With curl, that is --data-binary @FILE.')
  const declaredBytes = Number(request.headers['content-length'] ?? 0)
  // A refusal must leave the socket open for its reply.
  const body = request.iterator({ destroyOnReturn: false })
  sendJson(
    response,
    201,
    await storeUpload(await withAuthentication(ctx), url.searchParams.get('name') ?? '', declaredBytes, body),
  )
}

async function discardUpload({ response, ctx }: HttpExchange, id: string) {
  await deleteUpload(await withAuthentication(ctx), id)
  response.writeHead(204).end()
}

export async function routeRequest(exchange: HttpExchange) {
  const { request, response, url } = exchange
  const method = request.method === 'HEAD' ? 'GET' : request.method
  const [, first, rest = '', last = ''] = url.pathname.split('/')
  const id = rest.replace(/%3a/i, ':')
  // Loaded on first use, so that no command's start waits for protobuf.
  if (method === 'POST' && url.pathname === '/v1/traces')
    return (await import('./otlp-route.ts')).receiveTraces(request, response, exchange.ctx)
  switch (`${method} /${first}`) {
    case 'GET /healthz':
      return sendJson(response, 200, { status: 'alive' })
    case 'GET /readyz':
      return sendReadiness(exchange)
    case 'POST /uploads':
      return receiveUpload(exchange)
    case 'DELETE /uploads':
      return discardUpload(exchange, id)
    case 'GET /attachments':
      return sendAttachment(request, response, await withAuthentication(exchange.ctx), id, last)
    case 'GET /exports':
      return sendExport(request, response, await withAuthentication(exchange.ctx), id, url.searchParams)
    case 'GET /runner':
      return streamCalls(response, await withAuthentication(exchange.ctx), id)
    case 'POST /runner':
      return receiveReplies(request, response, exchange.ctx, id)
    default:
      if (method === 'GET') return serveWebApp(request, response)
      throw new ForgeError('NOT_FOUND', 'There is nothing at this address. The API is at /graphql.')
  }
}
