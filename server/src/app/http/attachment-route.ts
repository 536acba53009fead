// `GET /attachments/PROJECT/SHA256`. Whatever the file holds, a browser saves it and never runs it.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { requireAttachment } from '../../datasets/attachments/attachments.ts'
import { readContent } from '../../datasets/attachments/content.ts'
import { inBulkQueue } from '../../platform/concurrency/request-queues.ts'
import type { Context } from '../../platform/context.ts'

export async function sendAttachment(
  request: IncomingMessage,
  response: ServerResponse,
  ctx: Context,
  reference: string,
  sha256: string,
) {
  const { project, file } = await requireAttachment(ctx, reference, sha256)
  response.writeHead(200, {
    'content-type': file.mediaType,
    'content-length': file.bytes,
    'content-disposition': 'attachment',
    'content-security-policy': "default-src 'none'; sandbox",
  })
  const slices = readContent(ctx.pool, project.id, file, (read) => inBulkQueue(ctx, project.id, read))
  await pipeline(request.method === 'HEAD' ? [] : slices, response)
}
