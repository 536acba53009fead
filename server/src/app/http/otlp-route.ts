// `POST /v1/traces`. It answers in OTLP's own shapes, failures too, and in the encoding of the request.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { ForgeError } from '@broks-forge/sdk/errors'
import { requireRole, requirePrincipal } from '../../access/authorize.ts'
import { visibleJobs } from '../../evaluations/jobs/jobs.ts'
import { storeRunSpans } from '../../evaluations/spans/intake.ts'
import type { Context } from '../../platform/context.ts'
import { decodeBatch } from '../../traces/decode-batch.ts'
import { JSON_ENCODING, PROTOBUF_ENCODING } from '../../traces/otlp-encodings.ts'
import { readOtlpBody } from '../../traces/read-body.ts'
import { describeError } from './api-errors.ts'

/** The codes of `google.rpc.Status`, by HTTP status. */
const RPC_CODES: Record<number, number> = { 400: 3, 401: 16, 403: 7, 413: 8, 415: 3, 429: 8, 503: 14 }

async function requireMemberKey(request: Context) {
  const ctx = { ...request, principal: await request.reauthenticate() }
  const { projectId, roles } = requirePrincipal(ctx)
  if (!projectId) throw new ForgeError('FORBIDDEN', "Send traces with an API key of the jobs' project.")
  for (const organizationId of roles.keys()) requireRole(ctx, { organizationId }, 'MEMBER')
  return ctx
}

export async function receiveTraces(request: IncomingMessage, response: ServerResponse, unchecked: Context) {
  const header = (name: string) => String(request.headers[name] ?? '').toLowerCase()
  const given = [PROTOBUF_ENCODING, JSON_ENCODING].find(
    ({ type }) => type === header('content-type').split(';')[0]?.trim(),
  )
  const { type, encode } = given ?? JSON_ENCODING
  const compression = header('content-encoding') || 'identity'
  function fail(status: number, message: string) {
    response.writeHead(status, { 'content-type': type }).end(encode('Failure', { code: RPC_CODES[status], message }))
    request.resume()
  }
  try {
    const ctx = await requireMemberKey(unchecked)
    if (!given) return fail(415, `Send ${PROTOBUF_ENCODING.type} or ${JSON_ENCODING.type}.`)
    if (compression !== 'gzip' && compression !== 'identity') return fail(415, 'Compress with gzip, or not at all.')
    const body = await readOtlpBody(request, compression === 'gzip')
    const reply = await decodeBatch(ctx, given, body, (groups) => storeRunSpans(ctx, visibleJobs(ctx), groups))
    response.writeHead(200, { 'content-type': type }).end(encode('Response', reply))
  } catch (error) {
    if (request.socket.destroyed) return
    const { status, message } = describeError(error, unchecked)
    // An exporter sends its batch again after a 503, and drops it after a 500 or a 507.
    fail(status >= 500 ? 503 : status, message)
  }
}
