// `/runner/JOB`. Both directions are plain HTTP that the runner opens, so it works wherever the CLI does.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { ForgeError } from '@broks-forge/sdk/errors'
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import { connectRunner, forwardReplies, requireRunner } from '../../evaluations/runner/connection.ts'
import { MAX_REPLIES_BYTES, RUNNER_HEARTBEAT_MS } from '@broks-forge/sdk/runner'
import type { Context } from '../../platform/context.ts'
import { readToken } from './visitor.ts'

const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' }

export async function streamCalls(response: ServerResponse, ctx: Context, id: string) {
  function write(orders: string) {
    if (!response.headersSent) response.writeHead(200, STREAM_HEADERS)
    response.write(`data: ${orders}\n\n`)
  }
  const disconnect = await connectRunner(ctx, id, write)
  write('[]')
  const heartbeat = setInterval(write, RUNNER_HEARTBEAT_MS, '[]')
  if (!ctx.signal.aborted) await new Promise((left) => ctx.signal.addEventListener('abort', left))
  clearInterval(heartbeat)
  await disconnect().finally(() => response.end())
}

export async function receiveReplies(request: IncomingMessage, response: ServerResponse, ctx: Context, id: string) {
  const jobId = await requireRunner(ctx, id, readToken(request))
  if (!(Number(request.headers['content-length']) <= MAX_REPLIES_BYTES))
    throw new ForgeError('TOO_LARGE', 'A list of replies needs a Content-Length of at most 32 MB.')
  await forwardReplies(ctx, jobId, tryParseJsonFast(await text(request)))
  response.writeHead(204).end()
}
