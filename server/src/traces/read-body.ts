import type { IncomingMessage } from 'node:http'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { badInput, systemErrorCode, ForgeError } from '@broks-forge/sdk/errors'
import { TRACE_LIMITS } from './limits.ts'

const tooLarge = () =>
  new ForgeError('TOO_LARGE', `The request is over ${TRACE_LIMITS.bytes / 2 ** 20} MiB. Export smaller batches.`)

/** Stops at the limit, both in reading and in inflating. */
export async function readOtlpBody(request: IncomingMessage, isGzipped: boolean) {
  if (Number(request.headers['content-length']) > TRACE_LIMITS.bytes) throw tooLarge()
  const pieces: Buffer[] = []
  let bytes = 0
  // A refusal must leave the socket open for its reply.
  for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += piece.length
    if (bytes > TRACE_LIMITS.bytes) throw tooLarge()
    pieces.push(piece)
  }
  const body = Buffer.concat(pieces)
  if (!isGzipped || bytes === 0) return body
  return promisify(gunzip)(body, { maxOutputLength: TRACE_LIMITS.bytes, chunkSize: 2 ** 18 }).catch(
    (error: unknown) => {
      throw systemErrorCode(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : badInput('The body is not valid gzip.')
    },
  )
}
